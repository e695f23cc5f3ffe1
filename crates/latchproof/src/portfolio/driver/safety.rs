//! The driver for bad-state properties.

use std::sync::Arc;

use latchproof_aig::{Circuit, PropertyId};
use latchproof_engine::{Invariant, Trace};
use latchproof_reduce::{partition_properties, remove_delay_chain};
use latchproof_verify::Rejection;

use super::submission::Submission;
use crate::options::EngineKind;
use crate::portfolio::problem::{Objective, ProblemKind, SafetyProblem};
use crate::portfolio::problem_queue::PropertyGroup;
use crate::portfolio::session::{Session, get_property_index};
use crate::preprocess::{PreprocessedCircuit, apply_linear_passes};
use crate::sync::lock;

pub(super) fn enqueue_groups(session: &Session, proved_invariant: Option<&Invariant>) {
    let (options, indices) = (&session.options, session.get_unsolved_bad_indices());
    if indices.is_empty() {
        return;
    }
    let mut circuit = PreprocessedCircuit::new(session.model.clone());
    if options.engine == EngineKind::Explicit {
        return session.queue.push_group(PropertyGroup::Safety { circuit: Arc::new(circuit), indices });
    }
    if let Some(invariant) = proved_invariant {
        circuit = circuit.add_proved_invariant(invariant, options.parameters.max_helper_constraints as usize);
    }
    let circuit = Arc::new(circuit.remove_reset_functions());
    // Assertions in different clusters could not be each other's induction hypotheses.
    let is_joint = options.joint_induction && indices.len() as u64 <= options.parameters.max_joint_induction_properties;
    let min_node_count = if is_joint { usize::MAX } else { options.parameters.min_cluster_nodes as usize };
    for indices in partition_properties(&circuit.circuit, &indices, min_node_count) {
        session.queue.push_group(PropertyGroup::Safety { circuit: circuit.clone(), indices });
    }
}

pub(super) fn enqueue_problem(session: &Session, whole: &PreprocessedCircuit, indices: Vec<usize>) {
    let options = &session.options;
    let circuit = if options.engine == EngineKind::Explicit {
        // The reference engine relies on no preprocessing.
        let bad = indices.iter().map(|&index| whole.circuit.bad_signals()[index]).collect();
        PreprocessedCircuit::new(Arc::new(Circuit { bad, ..Circuit::clone(&whole.circuit) }))
    } else {
        let cone = apply_linear_passes(whole.extract_cone(&indices), options);
        // Retiming would let an engine find a failure beyond the depth limit.
        let min_length =
            if options.max_depth.is_none() { options.parameters.min_delay_chain as usize } else { usize::MAX };
        match remove_delay_chain(&cone.circuit, min_length) {
            Some(reduction) => cone.apply_reduction(reduction).extract_cone(&[0]),
            None => cone,
        }
    };
    let properties = indices.into_iter().map(PropertyId::Bad).collect();
    let objective = Arc::new(Objective::new(ProblemKind::Safety, properties, session.stop.child()));
    lock(&session.safety_objectives).push((objective.clone(), circuit.depth_offset()));
    session.queue.push(SafetyProblem::new(objective, circuit));
}

fn to_model_indices(submission: &Submission, indices: &[usize]) -> Vec<usize> {
    indices.iter().map(|&index| get_property_index(submission.objective.properties[index])).collect()
}

/// `invariant` is over the model.
pub(super) fn submit_invariant(
    submission: &Submission,
    indices: &[usize],
    invariant: Invariant,
    depth: usize,
) -> Result<(), Rejection> {
    let model_indices = to_model_indices(submission, indices);
    submission.validate(indices, |validator| validator.validate_invariant(&model_indices, Arc::new(invariant), depth))
}

/// `trace` is over the model. `failures` has the index and the first failing step of each bad signal.
pub(super) fn submit_trace(
    submission: &Submission,
    failures: &[(usize, usize)],
    trace: Trace,
) -> Result<(), Rejection> {
    let (indices, steps): (Vec<usize>, Vec<usize>) = failures.iter().copied().unzip();
    let model_indices = to_model_indices(submission, &indices);
    submission.validate(&indices, |validator| validator.validate_trace(&model_indices, Arc::new(trace), Some(steps)))
}
