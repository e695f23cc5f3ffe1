//! Resolution proofs of unsatisfiability, for interpolation.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{ClauseId, Literal, Solver, Variable};

/// A clause of a [`ResolutionProof`]. Its antecedents have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProofStep(pub u32);

/// The origin of a clause in a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseSource {
    /// It is part of the definition of this gate, or of the constant.
    Gate(Variable),
    /// It was added to the solver.
    Original(ClauseId),
    /// It follows by reverse unit propagation: with its literals false, its antecedents become unit in order, and the
    /// last is falsified.
    Derived,
}

/// An append-only log of a solver's original and derived clauses.
#[derive(Debug, Default)]
pub struct ResolutionProof {
    /// Each step's source, and where its literals and antecedents end.
    steps: Vec<(ClauseSource, usize, usize)>,
    literals: Vec<Literal>,
    antecedents: Vec<ProofStep>,
    conclusion: Option<ProofStep>,
}

impl ResolutionProof {
    /// The number of steps.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The origin of the clause of `step`.
    pub fn source(&self, step: ProofStep) -> ClauseSource {
        self.steps[step.0 as usize].0
    }

    fn get_start_offsets(&self, step: ProofStep) -> (usize, usize) {
        (step.0 as usize).checked_sub(1).map_or((0, 0), |before| (self.steps[before].1, self.steps[before].2))
    }

    /// A step's clause.
    pub fn literals(&self, step: ProofStep) -> &[Literal] {
        &self.literals[self.get_start_offsets(step).0..self.steps[step.0 as usize].1]
    }

    /// The steps that a derived clause follows from. Some may be superfluous.
    pub fn antecedents(&self, step: ProofStep) -> &[ProofStep] {
        &self.antecedents[self.get_start_offsets(step).1..self.steps[step.0 as usize].2]
    }

    /// After an unsatisfiable query, a clause of negated assumptions, which may be empty.
    pub fn conclusion(&self) -> Option<ProofStep> {
        self.conclusion
    }

    /// The estimated memory usage in bytes.
    pub fn memory(&self) -> usize {
        50 * self.steps.len() + 4 * (self.literals.len() + self.antecedents.len())
    }
}

/// A solver that logs a [`ResolutionProof`]. All its clauses must be permanent, and its queries must have neither a
/// temporary clause nor two complementary assumptions.
pub trait ProofProducingSolver: Solver {
    /// Calls `action` with the proof logged so far.
    fn with_proof<T>(&self, action: impl FnOnce(&ResolutionProof) -> T) -> T;
}

pub(crate) type SharedRecorder = Rc<RefCell<Recorder>>;

/// Builds a [`ResolutionProof`] from a backend's callbacks, which use the backend's variables and clause IDs.
#[derive(Debug)]
pub(crate) struct Recorder {
    pub(crate) proof: ResolutionProof,
    /// Maps a backend variable's index to the variable of the definitions.
    pub(crate) variables: Vec<Variable>,
    /// The source of the clauses that are being added.
    pub(crate) source: ClauseSource,
    steps_by_id: FxHashMap<u64, ProofStep>,
}

impl Default for Recorder {
    fn default() -> Recorder {
        let constant = Literal::FALSE.variable();
        Recorder {
            proof: ResolutionProof::default(),
            variables: vec![constant],
            source: ClauseSource::Gate(constant),
            steps_by_id: FxHashMap::default(),
        }
    }
}

impl Recorder {
    fn push(&mut self, id: Option<u64>, source: ClauseSource, clause: impl Iterator<Item = Literal>) -> ProofStep {
        let proof = &mut self.proof;
        let (step, start) = (ProofStep(proof.steps.len() as u32), proof.literals.len());
        proof
            .literals
            .extend(clause.map(|literal| self.variables[literal.variable().index()].is(!literal.is_negated())));
        proof.steps.push((source, proof.literals.len(), proof.antecedents.len()));
        self.steps_by_id.extend(id.map(|id| (id, step)));
        if proof.literals.len() == start {
            proof.conclusion = Some(step);
        }
        step
    }

    /// Records an original clause. A clause that the backend restores under its old `id` is not recorded again.
    pub(crate) fn record_original(&mut self, id: u64, clause: impl Iterator<Item = Literal>) {
        if !self.steps_by_id.contains_key(&id) {
            self.push(Some(id), self.source, clause);
        }
    }

    pub(crate) fn record_derived(
        &mut self,
        id: Option<u64>,
        clause: impl Iterator<Item = Literal>,
        antecedents: impl Iterator<Item = u64>,
    ) -> ProofStep {
        // An unknown ID is skipped. If the derivation needs it, replaying the step panics.
        self.proof.antecedents.extend(antecedents.filter_map(|id| self.steps_by_id.get(&id)));
        self.push(id, ClauseSource::Derived, clause)
    }

    /// Records the clause that refutes the assumptions, unless the empty clause has been derived.
    pub(crate) fn record_conclusion(
        &mut self,
        clause: impl Iterator<Item = Literal>,
        antecedents: impl Iterator<Item = u64>,
    ) {
        if !self.proof.conclusion.is_some_and(|step| self.proof.literals(step).is_empty()) {
            self.proof.conclusion = Some(self.record_derived(None, clause, antecedents));
        }
    }
}
