//! Multiplexer extraction: one multiplexer takes fewer variables and clauses than its three AND gates.

use latchproof_aig::{Graph, Node, Signal};

/// How a gate is encoded.
#[derive(Clone, Copy)]
pub(crate) enum GateKind {
    And([Signal; 2]),
    /// Select, then, otherwise. An exclusive or is a multiplexer between a signal and its inverse.
    Multiplexer([Signal; 3]),
}

impl GateKind {
    /// Returns `None` for a leaf or the constant.
    pub fn classify(graph: &Graph, node: Node) -> Option<GateKind> {
        graph.as_multiplexer(node).map(GateKind::Multiplexer).or_else(|| graph.operands(node).map(GateKind::And))
    }

    pub fn operands(&self) -> &[Signal] {
        match self {
            GateKind::And(operands) => operands,
            GateKind::Multiplexer(operands) => operands,
        }
    }
}
