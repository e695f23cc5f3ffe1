//! Symbolic reachability on BDDs.

use latchproof_bdd::{Reachability, ReachabilityOptions};

use crate::options::Options;
use crate::portfolio::problem::SafetyProblem;
use crate::portfolio::task::{EngineContext, EngineResult};

/// Whether BDDs are likely enough to succeed that they should start early.
pub(crate) fn has_few_latches(options: &Options, problem: &SafetyProblem) -> bool {
    problem.get_circuit().circuit.latches.len() as u64 <= options.parameters.max_early_bdd_latches
}

pub(crate) fn create_reachability(context: &EngineContext) -> EngineResult {
    let parameters = &context.options().parameters;
    let options = ReachabilityOptions {
        max_leaf_count: parameters.max_bdd_leaves as usize,
        max_node_count: parameters.max_bdd_nodes as usize,
        max_depth: context.max_depth(),
    };
    Ok(Box::new(Reachability::new(context.circuit.circuit.clone(), options)?))
}
