//! The local pass: proving batches of goals in small solvers.
//!
//! The cost of a query grows with the solver's size, so thousands of easy queries in one solver take
//! quadratic time. Each batch gets a new solver that has only the premises within the batch's cone.

use latchproof_aig::{Graph, Node, Signal};
use latchproof_engine::{Clause, Stop};
use rustc_hash::{FxHashMap, FxHashSet};

use super::thresholds::Thresholds;
use crate::solver::{GoalStatus, GraphSolver};

/// The inputs that `clause` reads, unless its cone has more than `max_size` nodes.
fn find_support(graph: &Graph, clause: &[Signal], max_size: usize) -> Option<Vec<Node>> {
    let (mut pending, mut visited, mut inputs) = (clause.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop().map(Signal::node) {
        if visited.len() > max_size {
            return None;
        } else if visited.insert(node) {
            match graph.operands(node) {
                Some(operands) => pending.extend(operands),
                None => inputs.push(node),
            }
        }
    }
    Some(inputs)
}

/// Returns the goals that it has not proved.
pub(super) fn discharge_locally(
    graph: &Graph,
    premises: &[Clause],
    goals: Vec<Clause>,
    stop: &Stop,
    thresholds: Thresholds,
) -> Vec<Clause> {
    if goals.len() < thresholds.min_batch_count * thresholds.batch_size {
        return goals;
    }
    // Each premise with its support, by the last input of that.
    let premises_by_input = std::cell::LazyCell::new(|| {
        let mut premises_by_input = FxHashMap::<Node, Vec<(&Clause, Vec<Node>)>>::default();
        for premise in premises {
            let support = find_support(graph, premise, thresholds.max_local_premise_size).unwrap_or_default();
            if let Some(&last_input) = support.iter().max() {
                premises_by_input.entry(last_input).or_default().push((premise, support));
            }
        }
        premises_by_input
    });
    let (mut remaining_goals, mut batches) = (Vec::new(), goals.chunks(thresholds.batch_size));
    for batch in batches.by_ref() {
        let mut solver = GraphSolver::new(graph, stop);
        batch.iter().for_each(|goal| drop(solver.encode(goal)));
        if solver.variable_count() > graph.node_count() / thresholds.min_batch_count || stop.is_requested() {
            remaining_goals.extend_from_slice(batch);
            break;
        }
        for input in solver.encoded_inputs.clone() {
            for (premise, support) in premises_by_input.get(&input).into_iter().flatten() {
                if support.iter().all(|&input| solver.is_encoded(input)) {
                    solver.add_clause(premise);
                }
            }
        }
        let previous_count = remaining_goals.len();
        let is_unproved =
            |goal: &&Clause| solver.check_goal(goal, Some(thresholds.conflict_limit)) != GoalStatus::Implied;
        remaining_goals.extend(batch.iter().filter(is_unproved).cloned());
        if 2 * (remaining_goals.len() - previous_count) > batch.len() {
            break;
        }
    }
    remaining_goals.extend(batches.flatten().cloned());
    remaining_goals
}
