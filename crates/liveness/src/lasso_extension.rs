//! From lassos of cones to lassos of the model.
//!
//! The inputs of a cone's loop are repeated until every latch of the model repeats its value. Each such simulation, and
//! the check of its result, costs as much as the model, so lassos of disjoint cones are merged into one.

use std::collections::HashSet;
use std::sync::Arc;

use latchproof_aig::{Circuit, Simulator};
use latchproof_engine::Trace;

use crate::cone::JusticeCone;

/// Lassos are merged only while the least common multiple of their periods is at most this, or the longest period.
const MAX_MERGED_PERIOD: usize = 60;

/// A lasso of [`JusticeCone::circuit`].
pub struct ConeLasso {
    /// The cone.
    pub cone: Arc<JusticeCone>,
    /// Its steps.
    pub trace: Trace,
    /// The step whose state follows the last one again.
    pub loop_start: usize,
}

impl ConeLasso {
    fn period(&self) -> usize {
        self.trace.inputs.len() - self.loop_start
    }

    fn get_inputs(&self, step: usize) -> &[bool] {
        &self.trace.inputs[step.min(self.loop_start) + step.saturating_sub(self.loop_start) % self.period()]
    }
}

/// The result of extending some lassos.
pub struct ExtendedLasso {
    /// The indices of the lassos in the argument of [`extend_lassos`].
    pub members: Vec<usize>,
    /// A lasso of the model in which all their properties fail, or `None` if the limit was reached.
    pub trace: Option<Trace>,
}

/// Extends each lasso to the model, by at most `max_extra_steps` steps. Inputs outside the cones are 0.
pub fn extend_lassos(model: &Circuit, lassos: &[ConeLasso], max_extra_steps: usize) -> Vec<ExtendedLasso> {
    let (mut remaining, mut results) = (Vec::from_iter(0..lassos.len()), Vec::new());
    while !remaining.is_empty() {
        let (members, period) = take_disjoint_lassos(lassos, &mut remaining);
        let group = Vec::from_iter(members.iter().map(|&index| &lassos[index]));
        match simulate_until_repetition(model, &group, period, max_extra_steps) {
            None if members.len() > 1 => results.extend(members.into_iter().map(|index| {
                let trace =
                    simulate_until_repetition(model, &[&lassos[index]], lassos[index].period(), max_extra_steps);
                ExtendedLasso { members: vec![index], trace }
            })),
            trace => results.push(ExtendedLasso { members, trace }),
        }
    }
    results
}

/// Removes from `remaining` lassos whose cones share no input or latch, and returns them with their common period.
fn take_disjoint_lassos(lassos: &[ConeLasso], remaining: &mut Vec<usize>) -> (Vec<usize>, usize) {
    let (mut used_inputs, mut used_latches, mut period) = (HashSet::<usize>::new(), HashSet::<usize>::new(), 1);
    let try_merge = |&mut index: &mut usize| {
        let (cone, own_period) = (&lassos[index].cone, lassos[index].period());
        let max_period = MAX_MERGED_PERIOD.max(period).max(own_period);
        let Some(common_period) = (period..=max_period).step_by(period).find(|multiple| multiple % own_period == 0)
        else {
            return false;
        };
        let is_disjoint = !cone.input_indices.iter().any(|index| used_inputs.contains(index))
            && !cone.latch_indices.iter().any(|index| used_latches.contains(index));
        if is_disjoint {
            used_inputs.extend(&cone.input_indices);
            used_latches.extend(&cone.latch_indices);
            period = common_period;
        }
        is_disjoint
    };
    (remaining.extract_if(.., try_merge).collect(), period)
}

fn simulate_until_repetition(
    model: &Circuit,
    group: &[&ConeLasso],
    period: usize,
    max_extra_steps: usize,
) -> Option<Trace> {
    let (graph, mut trace) = (&model.graph, Trace::idle(model, 0));
    for lasso in group {
        lasso
            .cone
            .latch_indices
            .iter()
            .zip(&lasso.trace.initial)
            .for_each(|(&index, &value)| trace.initial[index] = value);
    }
    let prefix_length = group.iter().map(|lasso| lasso.loop_start).max()?;
    let (mut simulator, mut visited_states) = (Simulator::new(graph), HashSet::new());
    simulator.set_all(graph.latches(), &trace.initial);
    for step in 0..=prefix_length + period + max_extra_steps {
        let get_state = || Vec::from_iter(graph.latches().map(|latch| simulator.bit(latch.signal())));
        if step >= prefix_length && (step - prefix_length).is_multiple_of(period) && !visited_states.insert(get_state())
        {
            return Some(trace);
        }
        let mut inputs = vec![false; graph.input_count()];
        for lasso in group {
            lasso
                .cone
                .input_indices
                .iter()
                .zip(lasso.get_inputs(step))
                .for_each(|(&index, &value)| inputs[index] = value);
        }
        simulator.set_all(graph.inputs(), &inputs);
        simulator.evaluate(graph);
        simulator.advance(model);
        trace.inputs.push(inputs);
    }
    None
}
