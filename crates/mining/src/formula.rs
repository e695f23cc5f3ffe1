//! One transition of a circuit as combinational logic, in which facts can be asked about in either step.

use latchproof_aig::{Builder, Circuit, Graph, Node, Signal, Simulator, Translation};

/// A condition of an inductive invariant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Initiation,
    Consecution,
}

/// Its inputs are the circuit's inputs and latches in the first step, and the inputs in the second.
pub(crate) struct Formula<'a> {
    /// The circuit's graph, extended with the logic of the facts.
    source: &'a Graph,
    circuit: &'a Circuit,
    pub condition: Condition,
    builder: Builder,
    premise_step: Translation,
    /// The second step for consecution, and an initial state for initiation.
    goal_step: Translation,
    /// The constraints of both steps.
    pub constraints: Vec<Signal>,
}

impl<'a> Formula<'a> {
    pub fn new(circuit: &'a Circuit, source: &'a Graph, condition: Condition) -> Formula<'a> {
        let leaf_count = source.leaves().len();
        let mut builder = Builder::new(leaf_count + source.input_count(), 0);
        let inputs = Vec::from_iter(builder.graph().inputs().map(Node::signal));
        let mut premise_step = Translation::with_leaves(source, inputs[..leaf_count].iter().copied());
        let latches =
            circuit.latches.iter().zip(&inputs[source.input_count()..]).map(|(latch, &free)| match condition {
                Condition::Initiation => latch.reset.constant().map_or(free, Signal::from),
                Condition::Consecution => premise_step.copy(source, latch.next, &mut builder),
            });
        let goal_step = Translation::with_leaves(source, inputs[leaf_count..].iter().copied().chain(latches));
        let mut formula =
            Formula { source, circuit, condition, builder, premise_step, goal_step, constraints: Vec::new() };
        for &constraint in &circuit.constraints {
            let premise = (condition == Condition::Consecution).then(|| formula.copy_premise(constraint));
            let goal = formula.copy_goal(constraint);
            formula.constraints.extend(premise.into_iter().chain([goal]));
        }
        formula
    }

    pub fn graph(&self) -> &Graph {
        self.builder.graph()
    }

    pub fn copy_premise(&mut self, signal: Signal) -> Signal {
        self.premise_step.copy(self.source, signal, &mut self.builder)
    }

    pub fn copy_goal(&mut self, signal: Signal) -> Signal {
        self.goal_step.copy(self.source, signal, &mut self.builder)
    }

    /// The circuit's inputs and latches in the goal step of 64 variations of `model`, which is itself the first.
    /// Each keeps `premises` and the constraints, so each is a counterexample to whatever it violates.
    pub fn vary_model(&self, model: &[bool], premises: &[Signal], random: &mut fastrand::Rng) -> Vec<u64> {
        let graph = self.graph();
        let mut simulator = Simulator::new(graph);
        let mut flips = vec![0; model.len()];
        // Most runs flip one or two inputs, which seldom breaks a premise. The last ones flip many.
        for run in (1..56).chain(32..56).filter(|_| !model.is_empty()) {
            flips[random.usize(..model.len())] |= 1 << run;
        }
        flips.iter_mut().for_each(|flips| *flips |= (random.u64(..) & random.u64(..) & random.u64(..)) << 56);
        for ((input, &value), flips) in graph.inputs().zip(model).zip(flips) {
            simulator.set(input, latchproof_aig::broadcast(value) ^ flips);
        }
        simulator.evaluate(graph);
        let valid_runs = simulator.all(premises) & simulator.all(&self.constraints);
        debug_assert_eq!(valid_runs & 1, 1, "the model satisfies the premises");
        let read = |leaf: Node| {
            let values = simulator.word(self.goal_step.get(leaf.signal()).expect("every leaf has an image"));
            values & valid_runs | (values & 1).wrapping_neg() & !valid_runs
        };
        self.circuit.graph.leaves().map(read).collect()
    }
}
