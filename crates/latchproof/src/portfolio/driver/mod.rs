//! Drivers pose the problems, and turn an engine's answer into verdicts or into the next problem.

mod liveness;
mod safety;
mod submission;

use latchproof_aig::Signal;
use latchproof_engine::{Invariant, Trace};
use latchproof_verify::Rejection;

pub(super) use self::liveness::{submit_lasso, submit_pending_lassos};
pub(super) use self::submission::Submission;
use super::problem::ProblemKind;
use super::problem_queue::PropertyGroup;
use super::session::Session;
use crate::preprocess::PreprocessedCircuit;
use crate::replay::find_first_true_steps;

/// Divides the unsolved properties into groups, which wait in the queue.
pub(super) fn enqueue_groups(session: &Session, proved_invariant: Option<&Invariant>) {
    safety::enqueue_groups(session, proved_invariant);
    liveness::enqueue_groups(session);
}

/// Builds and enqueues the problems of a group.
pub(super) fn admit_group(session: &Session, group: PropertyGroup) {
    match group {
        PropertyGroup::Safety { circuit, indices } => safety::enqueue_problem(session, &circuit, indices),
        PropertyGroup::Justice { index, use_cone } => liveness::start_searches(session, index, use_cone),
    }
}

/// Submits an invariant of `circuit` that proves its bad signals with these indices.
pub(super) fn submit_proof(
    submission: &Submission,
    circuit: &PreprocessedCircuit,
    mut indices: Vec<usize>,
    invariant: Invariant,
    depth: usize,
) -> Result<(), Rejection> {
    indices.sort_unstable();
    indices.dedup();
    indices.retain(|&index| !submission.objective.is_solved(index));
    if indices.is_empty() {
        return Ok(());
    }
    let invariant = submission.reconstruct(|| circuit.reconstruct_invariant(invariant));
    match &submission.objective.kind {
        ProblemKind::Safety => safety::submit_invariant(submission, &indices, invariant, depth),
        ProblemKind::Liveness { search, .. } => {
            liveness::apply_step(submission, search.apply_invariant(invariant), depth)
        }
    }
}

/// Submits the properties whose bad signal preprocessing has made constant 0.
pub(super) fn submit_trivial_proofs(submission: &Submission, circuit: &PreprocessedCircuit) -> Result<(), Rejection> {
    let bad = &circuit.circuit.bad;
    let indices = (0..bad.len()).filter(|&index| bad[index] == Signal::FALSE).collect();
    submit_proof(submission, circuit, indices, Invariant::trivial(&circuit.circuit.graph), 0)
}

/// Submits a trace of `circuit` for every unsolved property that fails in it.
pub(super) fn submit_counterexample(
    submission: &Submission,
    circuit: &PreprocessedCircuit,
    trace: Trace,
) -> Result<(), Rejection> {
    let mut failures = find_first_true_steps(&circuit.circuit, &trace, &circuit.circuit.bad);
    let Some(&(_, step)) = failures.first() else {
        return Err(submission.reject(Rejection::Mismatch("the trace reaches no bad state".into())));
    };
    failures.retain(|&(index, _)| !submission.objective.is_solved(index));
    if failures.is_empty() {
        return Ok(());
    }
    failures.iter_mut().for_each(|(_, step)| *step += circuit.depth_offset());
    let trace = submission.reconstruct(|| circuit.reconstruct_trace(trace));
    match &submission.objective.kind {
        ProblemKind::Safety => safety::submit_trace(submission, &failures, trace),
        ProblemKind::Liveness { search, .. } => {
            liveness::apply_step(submission, search.apply_counterexample(trace, step), step)
        }
    }
}
