//! Which attempt of a concurrent assertion a trace shows.

use latchproof_aig::Signal;
use latchproof_sva::{Explainer, Sample};

/// With the index of a [`Statement`](crate::Statement), the name of the model's wire that its [`AttemptTracker`] reads.
/// From bit 0 it has the tick, the enable, the disable condition, the start of a liveness attempt, and the operands.
pub const ATTEMPT_PREFIX: &str = "$attempt";
const CONTROL_BIT_COUNT: usize = 4;

/// Finds the attempt of one concurrent assertion or cover in a trace.
#[derive(Clone, Debug)]
pub struct AttemptTracker {
    explainer: Explainer,
    operands: Vec<String>,
    pub(crate) signals: Vec<Signal>,
}

/// The failing attempt of an assertion, or the successful one of a cover.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AttemptSummary {
    /// The step in which it starts.
    pub start_step: usize,
    /// The step in which it ends; `None` for a liveness property.
    pub end_step: Option<usize>,
    /// The text of the operands that end it by being false in its last step.
    pub false_operands: Vec<String>,
    /// The text of the operands that end it by being true in its last step.
    pub true_operands: Vec<String>,
}

impl AttemptTracker {
    /// `operands` has the text of each Boolean operand.
    pub fn new(explainer: Explainer, operands: Vec<String>) -> AttemptTracker {
        AttemptTracker { explainer, signals: vec![Signal::FALSE; CONTROL_BIT_COUNT + operands.len()], operands }
    }

    /// The signals whose values [`Self::find_attempt`] takes.
    pub fn signals(&self) -> &[Signal] {
        &self.signals
    }

    /// `steps` has the values of [`Self::signals`] in each step of a trace or lasso.
    pub fn find_attempt(&self, steps: &[Vec<bool>]) -> Option<AttemptSummary> {
        if let Some(start_step) = steps.iter().position(|values| values[CONTROL_BIT_COUNT - 1]) {
            return Some(AttemptSummary { start_step, ..AttemptSummary::default() });
        }
        let to_sample = |values: &Vec<bool>| {
            let operands = values[CONTROL_BIT_COUNT..].iter().rfold(0, |set, &value| set << 1 | u128::from(value));
            Sample { tick: values[0], enable: values[1], disable: values[2], operands }
        };
        let attempt = self.explainer.find_attempt(&steps.iter().map(to_sample).collect::<Vec<_>>())?;
        let [false_operands, true_operands] = [attempt.false_operands, attempt.true_operands]
            .map(|indices| indices.into_iter().map(|index| self.operands[index].clone()).collect());
        Some(AttemptSummary {
            start_step: attempt.start_step,
            end_step: Some(attempt.end_step),
            false_operands,
            true_operands,
        })
    }
}
