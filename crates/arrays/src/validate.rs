//! Whether a verdict about a circuit holds for the word-level model.

use std::sync::{Arc, OnceLock};

use latchproof::aig::{Circuit, PropertyId, Signal};
use latchproof::verify::{self, Rejection, Resources};
use latchproof::{Failure, Proof, PropertyResult, Verdict};
use latchproof_btor::{Lowered, TrackedAddress};

use crate::concretise::{Counterexample, concretise};
use crate::evidence::extract_witness;
use crate::refine::choose_addresses;
use crate::results::Solution;
use crate::run::AbstractRun;

/// What a verdict about a circuit turns out to be.
pub enum Validation {
    Valid(Solution),
    /// A failure of the abstraction only, with the addresses that would exclude it; none if none is known.
    Spurious(Vec<TrackedAddress>),
    Rejected(String),
    Stopped,
}

/// Validates the verdicts about one circuit.
pub struct Validator {
    lowered: Arc<Lowered>,
    /// `None` if proofs are not verified.
    resources: Option<Resources>,
    checker_circuit: OnceLock<Result<Arc<Circuit>, Rejection>>,
    is_same_circuit: OnceLock<bool>,
}

impl Validator {
    pub fn new(lowered: Arc<Lowered>, resources: Option<Resources>) -> Validator {
        Validator { lowered, resources, checker_circuit: OnceLock::new(), is_same_circuit: OnceLock::new() }
    }

    /// Validates each of `results`, which come from one piece of evidence.
    pub fn validate(&self, results: &[PropertyResult]) -> Vec<Validation> {
        let proof_check = self.verify_proof(results);
        let validate_result = |result: &PropertyResult| match (&result.verdict, &proof_check) {
            (Verdict::Failed(failure), _) => self.validate_failure(result, failure),
            (Verdict::Unknown(_), _) | (_, Err(Rejection::Stopped)) => Validation::Stopped,
            (_, Err(rejection)) => Validation::Rejected(rejection.to_string()),
            (_, Ok(())) => Validation::Valid(Solution {
                result: result.clone(),
                source: self.lowered.clone(),
                counterexample: None,
            }),
        };
        results.iter().map(validate_result).collect()
    }

    /// Verifies the proofs on the abstraction as the checker builds it.
    fn verify_proof(&self, results: &[PropertyResult]) -> Result<(), Rejection> {
        let Some(resources) = self.resources.as_ref().filter(|_| !self.lowered.is_exact()) else { return Ok(()) };
        let proofs = results.iter().filter_map(|result| match &result.verdict {
            Verdict::Proved(proof) => Some((result.id, proof)),
            _ => None,
        });
        let proofs: Vec<(PropertyId, &Proof)> = proofs.collect();
        for group in proofs.chunk_by(|left, right| std::ptr::eq(left.1.invariant(), right.1.invariant())) {
            let rebuild = || verify::rebuild_abstraction(self.lowered.simplified(), self.lowered.abstraction());
            let circuit = self.checker_circuit.get_or_init(rebuild).as_ref().map_err(Rejection::clone)?;
            // The round's check has verified the proof on its own circuit.
            if *self.is_same_circuit.get_or_init(|| verify::are_structurally_equal(circuit, self.lowered.circuit())) {
                return Ok(());
            }
            let mut bad: Vec<Signal> = Vec::new();
            for &(property, proof) in group {
                match (property, proof) {
                    (PropertyId::Bad(index), Proof::Safety(_)) => bad.push(circuit.bad[index]),
                    (PropertyId::Justice(index), Proof::Liveness(proof)) => {
                        verify::check_liveness(circuit, index, proof, resources)?;
                    }
                    _ => return Err(Rejection::Mismatch(format!("the proof of {property} is of the wrong kind"))),
                }
            }
            if !bad.is_empty() {
                verify::check_invariant(circuit, group[0].1.invariant(), &bad, resources)?;
            }
        }
        Ok(())
    }

    fn validate_failure(&self, result: &PropertyResult, failure: &Failure) -> Validation {
        let (lowered, trace, property) = (&self.lowered, failure.trace(), result.id);
        if lowered.is_exact() {
            return match Counterexample::validate(extract_witness(lowered, &trace, property), &lowered.model, property)
            {
                Some(counterexample) => {
                    Validation::Valid(Solution::from_counterexample(result, lowered, counterexample))
                }
                None => Validation::Rejected(format!("its trace does not violate {property} in the word-level model")),
            };
        }
        let Some(run) = AbstractRun::new(lowered, &trace, property) else { return Validation::Spurious(Vec::new()) };
        match concretise(&run, property, failure.loop_start, &[]) {
            Ok(counterexample) => Validation::Valid(Solution::from_counterexample(result, lowered, counterexample)),
            Err(conflicts) => Validation::Spurious(choose_addresses(&run, property, &conflicts)),
        }
    }
}
