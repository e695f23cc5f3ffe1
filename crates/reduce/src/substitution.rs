//! Building a reduced circuit: substitute equivalent signals, rewrite locally, and keep the cone of influence.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Latch, Node, NodeKind, Signal, Translation};
use latchproof_engine::{Clause, Invariant, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::{Reduction, WitnessMap};

/// The witness map of a pass that keeps some inputs and latches, and may rely on equivalences.
pub(crate) struct Substitution {
    original: Arc<Circuit>,
    /// The inputs, then the latches, of the original that are kept, in ascending order.
    pub kept_leaves: Vec<Node>,
    kept_input_count: usize,
    /// Nodes of the original, in ascending order, each with the earlier signal that it equals in every step.
    /// The conjunction of these equivalences is inductive.
    equivalences: Vec<(Node, Signal)>,
}

/// Keeps the cone of influence of the constraints and of `bad`, which become the properties. Every reset must be 0, 1
/// or free. For a small cone, the time does not depend on the size of `original`.
pub fn extract_cone(original: &Arc<Circuit>, bad: &[Signal]) -> Reduction {
    let (circuit, witness_map) = substitute_in_cone(original, original, bad, Vec::new());
    Reduction::new(circuit, witness_map)
}

/// The circuit of [`extract_cone`], and the node of `original` for each of its inputs and latches.
pub fn extract_cone_with_leaves(original: &Arc<Circuit>, bad: &[Signal]) -> (Circuit, Vec<Node>) {
    let (circuit, witness_map) = substitute_in_cone(original, original, bad, Vec::new());
    (circuit, witness_map.kept_leaves)
}

/// Replaces each node of `equivalences`, which is in ascending order, with its earlier signal.
pub(crate) fn substitute(original: &Arc<Circuit>, equivalences: Vec<(Node, Signal)>) -> (Circuit, Substitution) {
    let graph = &original.graph;
    let mut builder = Builder::with_leaves_of(graph);
    let mut translation = Translation::by_position(graph, graph);
    let mut and = |left, right| builder.and_simplified(left, right);
    for &(node, representative) in &equivalences {
        let image = translation.copy_with(graph, representative, &mut and);
        translation.set(node, image);
    }
    let mut copy = |signal: &Signal| translation.copy_with(graph, *signal, &mut and);
    let bad: Vec<Signal> = original.bad_signals().iter().map(&mut copy).collect();
    let constraints = original.constraints.iter().map(&mut copy).collect();
    let latches = original.latches.iter().map(|latch| Latch { next: copy(&latch.next), ..*latch }).collect();
    let merged = Circuit { graph: builder.finish(), latches, constraints, ..Circuit::default() };
    substitute_in_cone(original, &merged, &bad, equivalences)
}

/// The image of each node of a cone. A hash table serves cones that are a small part of their circuit.
enum Images {
    Dense(Vec<Option<Signal>>),
    Sparse(FxHashMap<Node, Signal>),
}

impl Images {
    fn get(&self, signal: Signal) -> Option<Signal> {
        let image = match self {
            Images::Dense(images) => images[signal.node().index()],
            Images::Sparse(images) => images.get(&signal.node()).copied(),
        };
        image.map(|image| image ^ signal.is_inverted())
    }

    fn set(&mut self, node: Node, image: Signal) {
        match self {
            Images::Dense(images) => images[node.index()] = Some(image),
            Images::Sparse(images) => drop(images.insert(node, image)),
        }
    }
}

/// The inputs and latches in the cone of influence of `roots`, in ascending order, and an empty table for the cone.
fn find_cone_leaves(circuit: &Circuit, roots: &[Signal]) -> (Vec<Node>, Images) {
    let graph = &circuit.graph;
    let (mut visited, mut worklist, mut leaves) = (FxHashSet::default(), roots.to_vec(), Vec::new());
    while let Some(node) = worklist.pop().map(Signal::node) {
        if visited.len() > graph.node_count() / 32 {
            let in_cone = circuit.cone_of_influence(roots.iter().copied());
            let leaves = graph.leaves().filter(|&leaf| in_cone[leaf]).collect();
            return (leaves, Images::Dense(vec![None; graph.node_count()]));
        }
        match graph.kind(node) {
            _ if !visited.insert(node) => {}
            NodeKind::Constant => {}
            NodeKind::Gate(operands) => worklist.extend(operands),
            NodeKind::Input(_) => leaves.push(node),
            NodeKind::Latch(index) => {
                leaves.push(node);
                worklist.push(circuit.latches[index].next);
            }
        }
    }
    leaves.sort_unstable();
    (leaves, Images::Sparse(FxHashMap::default()))
}

/// Copies the cone of `bad` from `merged`, which is `original` with `equivalences` applied.
pub(crate) fn substitute_in_cone(
    original: &Arc<Circuit>,
    merged: &Circuit,
    bad: &[Signal],
    equivalences: Vec<(Node, Signal)>,
) -> (Circuit, Substitution) {
    let graph = &merged.graph;
    let (kept_leaves, mut images) = find_cone_leaves(merged, &[bad, &merged.constraints].concat());
    let kept_input_count = kept_leaves.partition_point(|leaf| leaf.index() <= graph.input_count());
    let mut builder = Builder::new(kept_input_count, kept_leaves.len() - kept_input_count);
    images.set(Node::CONSTANT, Signal::FALSE);
    kept_leaves.iter().zip(builder.graph().leaves()).for_each(|(&old, new)| images.set(old, new.signal()));

    let mut stack = Vec::new();
    let mut copy = |signal: &Signal| loop {
        if let Some(image) = images.get(*signal) {
            return image;
        }
        let node = stack.pop().unwrap_or(signal.node());
        let [left, right] = graph.operands(node).expect("every leaf of the cone has an image");
        match (images.get(left), images.get(right)) {
            (Some(left), Some(right)) => images.set(node, builder.and_unshared(left, right)),
            (_, None) => stack.extend([node, right.node()]),
            (None, _) => stack.extend([node, left.node()]),
        }
    };
    let mut constraints = Vec::from_iter(merged.constraints.iter().map(&mut copy));
    constraints.retain(|&constraint| constraint != Signal::TRUE);
    constraints.sort_unstable();
    constraints.dedup();
    let bad = bad.iter().map(&mut copy).collect();
    let witness_map = Substitution { original: original.clone(), kept_leaves, kept_input_count, equivalences };
    let latches = witness_map.kept_latch_indices().map(|index| merged.latches[index]);
    let latches = latches.map(|latch| Latch { next: copy(&latch.next), ..latch }).collect();
    (Circuit { graph: builder.finish(), latches, bad, constraints, ..Circuit::default() }, witness_map)
}

impl Substitution {
    fn kept_latch_indices(&self) -> impl Iterator<Item = usize> {
        let first_latch = 1 + self.original.graph.input_count();
        self.kept_leaves[self.kept_input_count..].iter().map(move |latch| latch.index() - first_latch)
    }
}

impl WitnessMap for Substitution {
    fn reconstruct_trace(&self, reduced: Trace) -> Trace {
        let mut trace = Trace::idle(&self.original, reduced.inputs.len());
        self.kept_latch_indices().zip(reduced.initial).for_each(|(index, value)| trace.initial[index] = value);
        for (values, inputs) in reduced.inputs.into_iter().zip(&mut trace.inputs) {
            self.kept_leaves.iter().zip(values).for_each(|(input, value)| inputs[input.index() - 1] = value);
        }
        trace
    }

    fn reconstruct_invariant(&self, reduced: &Invariant) -> Invariant {
        let graph = &self.original.graph;
        let mut builder = Builder::with_leaves_of(graph);
        let mut clauses: Vec<Clause> = Vec::new();
        if !self.equivalences.is_empty() {
            let mut translation = Translation::by_position(graph, graph);
            for &(node, representative) in &self.equivalences {
                match [node.signal(), representative].map(|signal| translation.copy(graph, signal, &mut builder)) {
                    [left, right] if left == right => {}
                    [left, right] if right.is_constant() => clauses.push(vec![left ^ (right == Signal::FALSE)]),
                    [left, right] => clauses.extend([vec![left, !right], vec![!left, right]]),
                }
            }
        }
        let leaves = self.kept_leaves.iter().map(|leaf| leaf.signal());
        clauses.extend(reduced.copy(&mut Translation::with_leaves(&reduced.graph, leaves), &mut builder));
        Invariant { graph: builder.finish(), clauses, induction: reduced.induction }
    }

    fn original_latch_index(&self, index: usize) -> Option<usize> {
        Some(self.kept_leaves[self.kept_input_count + index].index() - 1 - self.original.graph.input_count())
    }

    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        let merged = match self.equivalences.binary_search_by_key(&leaf.node(), |&(node, _)| node) {
            Ok(index) => self.equivalences[index].1 ^ leaf.is_inverted(),
            Err(_) => leaf,
        };
        if merged.is_constant() {
            return Some(merged);
        }
        let index = self.kept_leaves.binary_search(&merged.node()).ok()?;
        Some(Node::new(1 + index).signal() ^ merged.is_inverted())
    }
}
