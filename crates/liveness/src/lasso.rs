//! Lassos of the model from traces of its safety encodings.

use std::collections::HashMap;

use latchproof_aig::Circuit;
use latchproof_engine::Trace;

use crate::encoding::get_acceptance_signals;
use crate::search::JusticeProperty;

/// The first `step_count` steps of a trace of an encoding, without the input and latches that the encoding adds.
pub(crate) fn project_trace(model: &Circuit, encoded: &Trace, step_count: usize) -> Trace {
    let inputs = encoded.inputs[..step_count].iter().map(|inputs| inputs[..model.graph.input_count()].to_vec());
    Trace { initial: encoded.initial[..model.graph.latch_count()].to_vec(), inputs: inputs.collect() }
}

/// The shortest prefix of `encoded` that returns to a state of the model by `last_step`, with every acceptance signal
/// true in between.
pub(crate) fn find_lasso_in_trace(property: &JusticeProperty, encoded: &Trace, last_step: usize) -> Option<Trace> {
    let model = &property.model;
    let acceptance_signals = get_acceptance_signals(model, property.index);
    let mut last_accepting_steps = vec![None; acceptance_signals.len()];
    let (mut first_visits, mut lasso_length) = (HashMap::new(), None);
    project_trace(model, encoded, last_step + 1).replay(model, |step, values| {
        let state: Vec<bool> = model.graph.latches().map(|latch| values.bit(latch.signal())).collect();
        let loop_start = *first_visits.entry(state).or_insert(step);
        if last_accepting_steps.iter().all(|&accepting_step| accepting_step >= Some(loop_start)) {
            lasso_length.get_or_insert(step);
        }
        for (accepting_step, &signal) in last_accepting_steps.iter_mut().zip(&acceptance_signals) {
            if values.bit(signal) {
                *accepting_step = Some(step);
            }
        }
    });
    lasso_length.map(|step_count| project_trace(model, encoded, step_count))
}
