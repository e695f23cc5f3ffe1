//! Evaluating the invariant of a liveness proof's safety problem in a state of our choice.

use latchproof::aig::{Builder, Graph, Node, NodeKind, Signal};
use latchproof::engine::{Clause, Invariant};

/// Values for the input and the latches that the safety problem adds to the model.
#[derive(Clone, Copy, Default)]
pub(super) struct ProblemState<'a> {
    pub start: bool,
    pub started: bool,
    pub seen: &'a [Signal],
    /// The indices of some `count` or `copy` latches, counted from 0 and sorted.
    pub method_indices: &'a [usize],
    /// The value of each of those.
    pub method_values: &'a [Signal],
}

/// The inputs and latches that `invariant` reads, with repetitions.
pub(super) fn list_support(invariant: &Invariant) -> impl Iterator<Item = NodeKind> {
    let operands = invariant.graph.gates().flat_map(|(_, operands)| operands);
    invariant.clauses.iter().flatten().copied().chain(operands).map(|signal| invariant.graph.kind(signal.node()))
}

impl ProblemState<'_> {
    /// The clauses of `invariant` in this state. The leaves of `builder` start with those of `model`. The
    /// time is proportional to the invariant's size, and independent of the model's.
    pub fn evaluate(&self, invariant: &Invariant, model: &Graph, builder: &mut Builder) -> Vec<Clause> {
        let first_gate_index = invariant.graph.node_count() - invariant.graph.gate_count();
        let map_node = |node: Node, target: &Graph, gate_images: &[Signal]| match invariant.graph.kind(node) {
            NodeKind::Constant => Signal::FALSE,
            NodeKind::Gate(_) => gate_images[node.index() - first_gate_index],
            NodeKind::Input(index) if index < model.input_count() => target.input(index),
            NodeKind::Input(_) => self.start.into(),
            NodeKind::Latch(index) => match index.checked_sub(model.latch_count()) {
                None => target.latch(index),
                Some(0) => self.started.into(),
                Some(offset) if offset <= self.seen.len() => self.seen[offset - 1],
                Some(offset) => {
                    let slot = self.method_indices.binary_search(&(offset - 1 - self.seen.len()));
                    self.method_values[slot.expect("every latch that is read has a value")]
                }
            },
        };
        let mut gate_images = Vec::new();
        for (_, operands) in invariant.graph.gates() {
            let [left, right] =
                operands.map(|signal| map_node(signal.node(), builder.graph(), &gate_images) ^ signal.is_inverted());
            gate_images.push(builder.and(left, right));
        }
        let map_signal =
            |signal: &Signal| map_node(signal.node(), builder.graph(), &gate_images) ^ signal.is_inverted();
        invariant.clauses.iter().map(|clause| clause.iter().map(map_signal).collect()).collect()
    }

    /// [`evaluate`](Self::evaluate) as one signal.
    pub fn evaluate_as_signal(&self, invariant: &Invariant, model: &Graph, builder: &mut Builder) -> Signal {
        let clauses: Vec<Signal> =
            self.evaluate(invariant, model, builder).into_iter().map(|clause| builder.any(clause)).collect();
        builder.all(clauses)
    }
}
