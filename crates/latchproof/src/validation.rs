//! From evidence to verdicts. This module is the only constructor of [`Validated`], and the result store accepts
//! nothing else, so no verdict can bypass the checker.

use std::sync::Arc;

use latchproof_aig::{Circuit, PropertyId, Signal};
use latchproof_engine::{Invariant, LivenessProof, Trace};
use latchproof_verify::{Rejection, Resources, check_invariant, check_lassos, check_liveness, check_trace};

use crate::result::{Failure, Proof, Verdict};

pub(crate) struct PropertyVerdict {
    pub id: PropertyId,
    pub verdict: Verdict,
    /// The failing step, or the frame or bound of the proof.
    pub depth: usize,
}

/// A value whose evidence the checker has accepted, unless the user has disabled verification.
pub(crate) struct Validated<T>(T);

impl<T> Validated<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

pub(crate) type Validation = Result<Validated<Vec<PropertyVerdict>>, Rejection>;

/// Checks evidence against the model as it was read.
pub(crate) struct ResultValidator<'a> {
    pub model: &'a Circuit,
    /// [`Options::verify`](crate::Options::verify)
    pub is_enabled: bool,
    pub resources: Resources,
}

impl ResultValidator<'_> {
    /// `indices` are the bad-state properties that `invariant` is claimed to prove.
    pub fn validate_invariant(&self, indices: &[usize], invariant: Arc<Invariant>, depth: usize) -> Validation {
        if self.is_enabled {
            let bad: Vec<Signal> = indices.iter().map(|&index| self.model.bad_signals()[index]).collect();
            check_invariant(self.model, &invariant, &bad, &self.resources)?;
        }
        let verdict = Verdict::Proved(Proof::Safety(invariant));
        let create_verdict = |&index| PropertyVerdict { id: PropertyId::Bad(index), verdict: verdict.clone(), depth };
        Ok(Validated(indices.iter().map(create_verdict).collect()))
    }

    /// `indices` are the bad-state properties that are claimed to fail in `trace`. `claimed_steps`, one for each, are
    /// used only if verification is disabled; without them the trace is always replayed.
    pub fn validate_trace(
        &self,
        indices: &[usize],
        trace: Arc<Trace>,
        claimed_steps: Option<Vec<usize>>,
    ) -> Validation {
        let steps = match claimed_steps {
            Some(steps) if !self.is_enabled => steps,
            _ => check_trace(self.model, &trace, indices)?,
        };
        let create_verdict = |(&index, depth): (&usize, usize)| {
            let verdict = Verdict::Failed(Failure::new(trace.clone(), depth + 1, None));
            PropertyVerdict { id: PropertyId::Bad(index), verdict, depth }
        };
        Ok(Validated(indices.iter().zip(steps).map(create_verdict).collect()))
    }

    pub fn validate_liveness_proof(&self, index: usize, proof: LivenessProof, depth: usize) -> Validation {
        if self.is_enabled {
            check_liveness(self.model, index, &proof, &self.resources)?;
        }
        let verdict = Verdict::Proved(Proof::Liveness(Arc::new(proof)));
        Ok(Validated(vec![PropertyVerdict { id: PropertyId::Justice(index), verdict, depth }]))
    }

    /// A lasso is replayed even if verification is disabled, since that finds the start of its loop.
    pub fn validate_lasso(&self, indices: &[usize], lasso: Trace) -> Validation {
        let (loop_start, step_count) = (check_lassos(self.model, &lasso, indices)?, lasso.inputs.len());
        let (verdict, depth) = (Verdict::Failed(Failure::from_trace(lasso, Some(loop_start))), step_count - 1);
        let create_verdict =
            |&index| PropertyVerdict { id: PropertyId::Justice(index), verdict: verdict.clone(), depth };
        Ok(Validated(indices.iter().map(create_verdict).collect()))
    }
}
