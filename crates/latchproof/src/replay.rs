//! Replaying a trace under the constraints. The checker has its own implementation.

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::Trace;

/// For each of `signals` that is true in some step of `trace`, its index and the first such step. Steps from the first
/// violation of a constraint on are ignored.
pub(crate) fn find_first_true_steps(circuit: &Circuit, trace: &Trace, signals: &[Signal]) -> Vec<(usize, usize)> {
    let (mut first_steps, mut constraints_hold) = (vec![None; signals.len()], true);
    trace.replay(circuit, |step, values| {
        constraints_hold &= circuit.constraints.iter().all(|&constraint| values.bit(constraint));
        for (first_step, &signal) in first_steps.iter_mut().zip(signals) {
            if constraints_hold && values.bit(signal) {
                first_step.get_or_insert(step);
            }
        }
    });
    first_steps.into_iter().enumerate().filter_map(|(index, step)| Some((index, step?))).collect()
}
