//! Replaying traces.

use latchproof_aig::{Circuit, PropertyId, Signal, Simulator};
use latchproof_engine::Trace;

use crate::cone::Cone;
use crate::rejection::Rejection;

fn check_dimensions(circuit: &Circuit, trace: &Trace) -> Result<(), Rejection> {
    let graph = &circuit.graph;
    if trace.initial.len() != graph.latch_count() || trace.inputs.iter().any(|step| step.len() != graph.input_count()) {
        let (latches, inputs) = (graph.latch_count(), graph.input_count());
        return Err(Rejection::Mismatch(format!(
            "the trace has a line of the wrong length; expected {latches} latches and {inputs} inputs"
        )));
    }
    Ok(())
}

/// Calls `visit` with each step of `trace`, up to the first violation of a reset or a constraint.
fn replay(circuit: &Circuit, trace: &Trace, mut visit: impl FnMut(usize, &Simulator)) -> Result<(), Rejection> {
    let mut violation = None;
    trace.replay(circuit, |step, values| {
        if step == 0 {
            let differs_from_reset = |latch: &usize| {
                circuit.latches[*latch].reset.signal().is_some_and(|reset| values.bit(reset) != trace.initial[*latch])
            };
            violation = (0..circuit.latches.len()).find(differs_from_reset).map(|latch| Rejection::NotReset { latch });
        }
        if violation.is_none() {
            let violated_index = circuit.constraints.iter().position(|&constraint| !values.bit(constraint));
            violation = violated_index.map(|constraint| Rejection::Constraint { constraint, step });
        }
        if violation.is_none() {
            visit(step, values);
        }
    });
    violation.map_or(Ok(()), Err)
}

/// Checks that each of these bad-state properties fails in the trace, and returns the first step in
/// which each does. Later steps may violate the constraints.
pub fn check_trace(circuit: &Circuit, trace: &Trace, properties: &[usize]) -> Result<Vec<usize>, Rejection> {
    check_dimensions(circuit, trace)?;
    // The cone also has the reset functions, which the replay checks.
    let mut bad: Vec<Signal> = properties.iter().map(|&property| circuit.bad_signals()[property]).collect();
    let mut roots = bad.clone();
    for (index, (latch, &value)) in circuit.latches.iter().zip(&trace.initial).enumerate() {
        match latch.reset.signal() {
            Some(reset) if !reset.is_constant() => roots.push(circuit.graph.latch(index)),
            Some(reset) if reset != value.into() => return Err(Rejection::NotReset { latch: index }),
            _ => {}
        }
    }
    let cone = Cone::new(circuit, roots);
    bad.iter_mut().for_each(|signal| *signal = cone.map_signal(*signal));

    let mut failure_steps = vec![None; properties.len()];
    let replay_result = replay(&cone.circuit, &cone.project_trace(trace), |step, values| {
        for (failure_step, &signal) in failure_steps.iter_mut().zip(&bad) {
            if failure_step.is_none() && values.bit(signal) {
                *failure_step = Some(step);
            }
        }
    });
    let replay_result = replay_result.map_err(|rejection| match rejection {
        Rejection::NotReset { latch } => Rejection::NotReset { latch: cone.latch_indices[latch] },
        other => other,
    });
    let build_rejection =
        |property: usize| replay_result.clone().err().unwrap_or(Rejection::NotViolated(PropertyId::Bad(property)));
    failure_steps
        .into_iter()
        .zip(properties)
        .map(|(failure_step, &property)| failure_step.ok_or_else(|| build_rejection(property)))
        .collect()
}

/// Checks that the trace is a lasso that violates a justice property, and returns the step at which its
/// loop starts.
pub fn check_lasso(circuit: &Circuit, trace: &Trace, property: usize) -> Result<usize, Rejection> {
    check_lassos(circuit, trace, &[property])
}

/// [`check_lasso`] for several justice properties, which must all be violated.
pub fn check_lassos(circuit: &Circuit, trace: &Trace, properties: &[usize]) -> Result<usize, Rejection> {
    check_dimensions(circuit, trace)?;
    let mut final_state = Vec::new();
    replay(circuit, trace, |step, values| {
        if step + 1 == trace.inputs.len() {
            final_state = circuit.latches.iter().map(|latch| values.bit(latch.next)).collect();
        }
    })?;
    let mut loop_start = None;
    // The acceptance signals that have not yet been true in the loop, each with its property.
    let justice =
        properties.iter().flat_map(|&index| circuit.justice[index].iter().map(move |&signal| (index, signal)));
    let fairness =
        properties.iter().take(1).flat_map(|&index| circuit.fairness.iter().map(move |&signal| (index, signal)));
    let mut unseen_signals: Vec<(usize, Signal)> = justice.chain(fairness).collect();
    replay(circuit, trace, |step, values| {
        let state = circuit.graph.latches().map(|latch| values.bit(latch.signal()));
        if loop_start.is_none() && state.eq(final_state.iter().copied()) {
            loop_start = Some(step);
        }
        if loop_start.is_some() {
            unseen_signals.retain(|&(_, signal)| !values.bit(signal));
        }
    })?;
    let loop_start = loop_start.ok_or(Rejection::NoLoop)?;
    unseen_signals.first().map_or(Ok(loop_start), |&(index, _)| Err(Rejection::NotViolated(PropertyId::Justice(index))))
}
