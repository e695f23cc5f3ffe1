//! The steps that every driver takes with an engine's answer.

use latchproof_verify::Rejection;

use crate::portfolio::problem::Objective;
use crate::portfolio::result_store::ResultSource;
use crate::portfolio::session::Context;
use crate::portfolio::statistics::PhaseKind;
use crate::sync::lock;
use crate::validation::{ResultValidator, Validation};

/// The origin of an answer: which engine, for which objective.
pub(crate) struct Submission<'a> {
    pub context: Context<'a>,
    pub objective: &'a Objective,
    pub source: ResultSource,
}

impl Submission<'_> {
    /// Runs witness reconstruction, whose time counts as preprocessing.
    pub(super) fn reconstruct<T>(&self, action: impl FnOnce() -> T) -> T {
        self.context.session.statistics.measure(PhaseKind::Preprocess, action)
    }

    pub(super) fn reject(&self, rejection: Rejection) -> Rejection {
        self.context.record_rejection(self.source.engine, &rejection);
        rejection
    }

    /// Validates evidence for the bad signals with these distinct indices, and records the verdicts. If they are all that
    /// is unsolved, the other tasks are suspended meanwhile; they resume if the evidence is rejected.
    pub(super) fn validate(
        &self,
        indices: &[usize],
        validate: impl FnOnce(&ResultValidator) -> Validation,
    ) -> Result<(), Rejection> {
        let objective = self.objective;
        let _suspension = (indices.len() >= objective.unsolved_count()).then(|| lock(&objective.validation_lock));
        if !indices.iter().all(|&index| objective.is_solved(index)) {
            self.context.try_submit(&self.source, validate).map_err(|rejection| self.reject(rejection))?;
            objective.mark_solved(indices);
        }
        if objective.unsolved_count() == 0 {
            objective.stop.request();
            self.context.stop_if_all_solved();
        }
        Ok(())
    }
}
