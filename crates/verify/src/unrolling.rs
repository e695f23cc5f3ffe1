//! Consecutive steps of a circuit as one combinational formula, with an invariant's clauses in each step.
//!
//! Many clauses of an invariant state that two nodes are equal. These are checked by speculative reduction:
//! in each step the later node is replaced by its representative, and the remaining obligation is that the
//! later node's own function, over replaced operands, equals the representative. By induction over the node
//! order, these obligations all hold exactly when the equalities do. Structural hashing discharges most.

use latchproof_aig::{Builder, Circuit, Graph, Latch, Node, NodeKind, PerNode, Signal, Simulator, Translation};
use latchproof_engine::{Clause, Invariant, Trace};

use crate::clauses::extract_equalities;
use crate::cone::{Cone, list_support, rename_leaves};

/// An invariant and the cone of influence of it and of the bad signals, in one graph.
pub(crate) struct CheckInstance {
    circuit: Circuit,
    cone: Cone,
    /// The earlier signal that the invariant equates each node with.
    representatives: PerNode<Option<Signal>>,
    /// The invariant's other clauses. If there are lemmas, these and `representatives` are those of the lemmas.
    clauses: Vec<Clause>,
    /// If there are lemmas, the clauses that are not among them.
    unproved_clauses: Option<Vec<Clause>>,
}

impl CheckInstance {
    /// The first `lemma_count` clauses of `invariant` are lemmas: they are known to hold in every step.
    pub fn new(model: &Circuit, invariant: &Invariant, lemma_count: usize, bad: &[Signal]) -> CheckInstance {
        let cone = Cone::new(model, list_support(invariant).map(Node::signal).chain(bad.iter().copied()));
        let source = &cone.circuit;
        let invariant = rename_leaves(invariant, &source.graph, |leaf| cone.map_signal(leaf.signal()));

        // The invariant's gates come first, so that its choice of representatives is kept.
        let mut builder = Builder::extending(invariant.graph);
        let mut translation = Translation::by_position(&source.graph, &source.graph);
        let mut copy = |signal: Signal| translation.copy(&source.graph, signal, &mut builder);
        let circuit = Circuit {
            latches: source
                .latches
                .iter()
                .map(|latch| Latch { next: copy(latch.next), reset: latch.reset.map(&mut copy) })
                .collect(),
            bad: bad.iter().map(|&signal| copy(cone.map_signal(signal))).collect(),
            constraints: source.constraints.iter().map(|&signal| copy(signal)).collect(),
            graph: builder.finish(),
            ..Circuit::default()
        };
        let mut clauses = invariant.clauses;
        let unproved_clauses = (lemma_count > 0).then(|| clauses.split_off(lemma_count));
        let (representatives, clauses) = extract_equalities(&circuit.graph, &clauses);
        CheckInstance { circuit, cone, representatives, clauses, unproved_clauses }
    }

    pub fn node_count(&self) -> usize {
        self.circuit.graph.node_count()
    }
}

/// The clauses and signals of one step of an [`Unrolling`].
pub(crate) struct UnrolledStep {
    /// Clauses that hold exactly when the invariant does, given that it held in the earlier steps.
    pub invariant: Vec<Clause>,
    /// The clauses of the lemmas, which are not part of `invariant`.
    pub lemmas: Vec<Clause>,
    /// The constraints as unit clauses. They are exact whether or not the invariant holds in this step.
    pub constraints: Vec<Clause>,
    /// The bad signals, given that the invariant holds.
    pub bad: Vec<Signal>,
}

/// A formula whose inputs are the latches of step 0 and the inputs of each step.
pub(crate) struct Unrolling<'instance> {
    instance: &'instance CheckInstance,
    builder: Builder,
    /// The formula's signal for each node in the last step.
    images: PerNode<Signal>,
    initial_state: Vec<Signal>,
    step_count: usize,
}

impl<'instance> Unrolling<'instance> {
    /// An unrolling from an unconstrained state, to which `max_step_count` steps can be appended.
    pub fn new(instance: &'instance CheckInstance, max_step_count: usize) -> Unrolling<'instance> {
        let graph = &instance.circuit.graph;
        let builder = Builder::new(graph.latch_count() + max_step_count * graph.input_count(), 0);
        let initial_state = (0..graph.latch_count()).map(|index| builder.graph().input(index)).collect();
        Unrolling { instance, builder, images: graph.table(Signal::FALSE), initial_state, step_count: 0 }
    }

    /// The same from a reset state.
    pub fn from_reset(instance: &'instance CheckInstance, max_step_count: usize) -> Unrolling<'instance> {
        let (mut unrolling, circuit) = (Unrolling::new(instance, max_step_count), &instance.circuit);
        let mut images = circuit.graph.table(Signal::FALSE);
        let order = match circuit.has_reset_functions() {
            true => circuit.reset_order().expect("resets are acyclic"),
            false => circuit.graph.latches().collect(),
        };
        for node in order {
            let get_image = |signal: Signal| images[signal.node()] ^ signal.is_inverted();
            images[node] = match circuit.graph.kind(node) {
                NodeKind::Constant => Signal::FALSE,
                NodeKind::Input(index) => unrolling.get_input(0, index),
                NodeKind::Gate([left, right]) => unrolling.builder.and(get_image(left), get_image(right)),
                NodeKind::Latch(index) => {
                    let value = &mut unrolling.initial_state[index];
                    *value = circuit.latches[index].reset.signal().map_or(*value, get_image);
                    *value
                }
            };
        }
        unrolling
    }

    pub fn graph(&self) -> &Graph {
        self.builder.graph()
    }

    fn get_input(&self, step: usize, index: usize) -> Signal {
        let graph = &self.instance.circuit.graph;
        self.graph().input(graph.latch_count() + step * graph.input_count() + index)
    }

    /// The conjunction of `signal` and the `unit_clauses`.
    pub fn conjoin(&mut self, signal: Signal, unit_clauses: &[Clause]) -> Signal {
        self.builder.all([signal].into_iter().chain(unit_clauses.iter().flatten().copied()))
    }

    pub fn append_step(&mut self) -> UnrolledStep {
        let CheckInstance { circuit, representatives, clauses, unproved_clauses, .. } = self.instance;
        let get_image = |images: &PerNode<Signal>, signal: Signal| images[signal.node()] ^ signal.is_inverted();
        let state = match self.step_count {
            0 => self.initial_state.clone(),
            _ => circuit.latches.iter().map(|latch| get_image(&self.images, latch.next)).collect(),
        };
        let inputs: Vec<Signal> =
            (0..circuit.graph.input_count()).map(|index| self.get_input(self.step_count, index)).collect();
        self.step_count += 1;

        let mut unreduced = Translation::with_leaves(&circuit.graph, inputs.iter().chain(&state).copied());
        let constraints = circuit
            .constraints
            .iter()
            .map(|&signal| vec![unreduced.copy(&circuit.graph, signal, &mut self.builder)])
            .collect();

        let mut invariant = Vec::new();
        for node in circuit.graph.nodes() {
            let function = match circuit.graph.kind(node) {
                NodeKind::Constant => Signal::FALSE,
                NodeKind::Input(index) => inputs[index],
                NodeKind::Latch(index) => state[index],
                NodeKind::Gate([left, right]) => {
                    self.builder.and(get_image(&self.images, left), get_image(&self.images, right))
                }
            };
            let image = representatives[node].map_or(function, |earlier| get_image(&self.images, earlier));
            self.images[node] = image;
            if function != image {
                invariant.extend([vec![function, !image], vec![!function, image]]);
            }
        }
        invariant.extend(
            clauses.iter().map(|clause| clause.iter().map(|&signal| get_image(&self.images, signal)).collect()),
        );
        invariant.retain(|clause: &Clause| !clause.contains(&Signal::TRUE));
        invariant.iter_mut().for_each(|clause| clause.retain(|&signal| signal != Signal::FALSE));
        let mut lemmas = Vec::new();
        if let Some(clauses) = unproved_clauses {
            let map_clause = |clause: &Clause| clause.iter().map(|&signal| get_image(&self.images, signal)).collect();
            lemmas = std::mem::replace(&mut invariant, clauses.iter().map(map_clause).collect());
        }
        let bad = circuit.bad.iter().map(|&signal| get_image(&self.images, signal)).collect();
        UnrolledStep { invariant, lemmas, constraints, bad }
    }

    /// The steps of `model` that these `values` of the formula's inputs stand for.
    pub fn extract_trace(&self, model: &Graph, values: &[bool]) -> Trace {
        let mut simulator = Simulator::new(self.graph());
        simulator.set_all(self.graph().inputs(), values);
        simulator.evaluate(self.graph());
        let input_count = self.instance.circuit.graph.input_count();
        let get_inputs =
            |step: usize| (0..input_count).map(|index| simulator.bit(self.get_input(step, index))).collect();
        let trace = Trace {
            initial: self.initial_state.iter().map(|&signal| simulator.bit(signal)).collect(),
            inputs: (0..self.step_count).map(get_inputs).collect(),
        };
        self.instance.cone.expand_trace(model, &trace)
    }
}
