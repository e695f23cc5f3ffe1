//! Latches that never leave their reset value, by ternary simulation.
//!
//! Every latch starts at its reset value and every input is unknown. Whatever may change becomes
//! unknown and stays so. The latches that are left keep each other constant, so their values are
//! inductive together.

use std::sync::Arc;

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Signal};

use crate::fanouts::Fanouts;
use crate::pass::Reduction;
use crate::substitution::substitute;

/// Replaces constant latches with their values, and rewrites the logic locally.
pub fn remove_constants(original: &Arc<Circuit>) -> Reduction {
    let (circuit, witness_map) = substitute(original, find_constant_latches(original));
    Reduction::new(circuit, witness_map)
}

/// The latches that are constant, in order, with their values.
pub(crate) fn find_constant_latches(original: &Circuit) -> Vec<(Node, Signal)> {
    let graph = &original.graph;
    let fanouts = Fanouts::new(original);
    let mut values: PerNode<Option<bool>> = graph.table(None);
    let read = |values: &PerNode<Option<bool>>, signal: Signal| {
        values[signal.node()].map(|value| value ^ signal.is_inverted())
    };
    let conjunction =
        |values: &PerNode<Option<bool>>, [left, right]: [Signal; 2]| match (read(values, left), read(values, right)) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (left, right) => left.and(right),
        };
    for node in graph.nodes() {
        values[node] = match graph.kind(node) {
            NodeKind::Constant => Some(false),
            NodeKind::Input(_) => None,
            NodeKind::Latch(index) => original.latches[index].reset.constant(),
            NodeKind::Gate(operands) => conjunction(&values, operands),
        };
    }

    // A node becomes unknown once, so this is linear however long the chains of latches are.
    let mut worklist: Vec<Node> = graph.latches().collect();
    while let Some(node) = worklist.pop() {
        let value = match graph.kind(node) {
            NodeKind::Latch(index) => read(&values, original.latches[index].next),
            NodeKind::Gate(operands) => conjunction(&values, operands),
            NodeKind::Constant | NodeKind::Input(_) => continue,
        };
        if values[node].is_some() && values[node] != value {
            values[node] = None;
            worklist.extend(fanouts.get(node));
        }
    }
    graph.latches().filter_map(|latch| Some((latch, values[latch]?.into()))).collect()
}
