//! Restricting a circuit to a cone of influence, in time proportional to the cone.

use latchproof_aig::{Builder, Circuit, Graph, Latch, Node, NodeKind, Signal};
use latchproof_engine::{Invariant, Trace};
use rustc_hash::FxHashMap;

/// The part of a model that some roots and the constraints depend on.
pub(crate) struct Cone {
    /// It has the constraints and no properties. Its nodes are in the same order as in the model.
    pub circuit: Circuit,
    images: FxHashMap<Node, Signal>,
    /// The model's index of each input of `circuit`.
    pub input_indices: Vec<usize>,
    /// The model's index of each latch of `circuit`.
    pub latch_indices: Vec<usize>,
}

impl Cone {
    pub fn new(model: &Circuit, roots: impl IntoIterator<Item = Signal>) -> Cone {
        let mut images = FxHashMap::from_iter([(Node::CONSTANT, Signal::FALSE)]);
        let mut pending: Vec<Signal> = roots.into_iter().chain(model.constraints.iter().copied()).collect();
        let (mut input_indices, mut latch_indices, mut gates) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(node) = pending.pop().map(Signal::node) {
            if images.contains_key(&node) {
                continue;
            }
            images.insert(node, Signal::FALSE);
            match model.graph.kind(node) {
                NodeKind::Constant => {}
                NodeKind::Input(index) => input_indices.push(index),
                NodeKind::Latch(index) => {
                    latch_indices.push(index);
                    pending.push(model.latches[index].next);
                    pending.extend(model.latches[index].reset.signal());
                }
                NodeKind::Gate(operands) => {
                    gates.push((node, operands));
                    pending.extend(operands);
                }
            }
        }
        input_indices.sort_unstable();
        latch_indices.sort_unstable();
        gates.sort_unstable_by_key(|&(gate, _)| gate);

        let mut builder = Builder::new(input_indices.len(), latch_indices.len());
        let inputs = input_indices.iter().map(|&index| model.graph.input(index).node());
        let leaves = inputs.chain(latch_indices.iter().map(|&index| model.graph.latch(index).node()));
        images.extend(leaves.zip(builder.graph().leaves().map(Node::signal)));
        let mut cone = Cone { circuit: Circuit::default(), images, input_indices, latch_indices };
        for (gate, [left, right]) in gates {
            let image = builder.and(cone.map_signal(left), cone.map_signal(right));
            cone.images.insert(gate, image);
        }
        let map_latch = |&index: &usize| {
            let Latch { next, reset } = model.latches[index];
            Latch { next: cone.map_signal(next), reset: reset.map(|signal| cone.map_signal(signal)) }
        };
        cone.circuit = Circuit {
            graph: builder.finish(),
            latches: cone.latch_indices.iter().map(map_latch).collect(),
            constraints: model.constraints.iter().map(|&signal| cone.map_signal(signal)).collect(),
            ..Circuit::default()
        };
        cone
    }

    /// The image of a signal of the model, which must be in the cone.
    pub fn map_signal(&self, signal: Signal) -> Signal {
        self.images[&signal.node()] ^ signal.is_inverted()
    }

    /// The values of the cone's inputs and latches in a trace of the model.
    pub fn project_trace(&self, trace: &Trace) -> Trace {
        let project = |values: &[bool], indices: &[usize]| indices.iter().map(|&index| values[index]).collect();
        Trace {
            initial: project(&trace.initial, &self.latch_indices),
            inputs: trace.inputs.iter().map(|values| project(values, &self.input_indices)).collect(),
        }
    }

    /// Converts a trace of the cone to one of `model`, in which all other inputs and latches are 0.
    pub fn expand_trace(&self, model: &Graph, trace: &Trace) -> Trace {
        let expand = |values: &[bool], indices: &[usize], length: usize| {
            let mut expanded = vec![false; length];
            indices.iter().zip(values).for_each(|(&index, &value)| expanded[index] = value);
            expanded
        };
        Trace {
            initial: expand(&trace.initial, &self.latch_indices, model.latch_count()),
            inputs: trace
                .inputs
                .iter()
                .map(|values| expand(values, &self.input_indices, model.input_count()))
                .collect(),
        }
    }
}

/// The inputs and latches that the gates and clauses of `invariant` read, with repetitions.
pub(crate) fn list_support(invariant: &Invariant) -> impl Iterator<Item = Node> {
    let operands = invariant.graph.gates().flat_map(|(_, operands)| operands);
    let nodes = invariant.clauses.iter().flatten().copied().chain(operands).map(Signal::node);
    nodes.filter(|&node| matches!(invariant.graph.kind(node), NodeKind::Input(_) | NodeKind::Latch(_)))
}

/// Copies `invariant` to a graph with the leaves of `target`. `map_leaf` is called only for its support.
pub(crate) fn rename_leaves(invariant: &Invariant, target: &Graph, map_leaf: impl Fn(Node) -> Signal) -> Invariant {
    let (mut builder, mut gate_images) = (Builder::with_leaves_of(target), Vec::new());
    let first_gate_index = invariant.graph.node_count() - invariant.graph.gate_count();
    let map_signal = |gate_images: &[Signal], signal: Signal| match signal.node().index().checked_sub(first_gate_index)
    {
        Some(offset) => gate_images[offset] ^ signal.is_inverted(),
        None if signal.is_constant() => signal,
        None => map_leaf(signal.node()) ^ signal.is_inverted(),
    };
    for (_, [left, right]) in invariant.graph.gates() {
        gate_images.push(builder.and(map_signal(&gate_images, left), map_signal(&gate_images, right)));
    }
    let clauses =
        invariant.clauses.iter().map(|clause| clause.iter().map(|&signal| map_signal(&gate_images, signal)).collect());
    Invariant { clauses: clauses.collect(), graph: builder.finish(), induction: invariant.induction }
}
