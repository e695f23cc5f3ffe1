//! A solver on two consecutive steps of a circuit, from any state.

use latchproof_aig::{Builder, Circuit, Node, Signal, Translation};
use latchproof_cnf::LazyEncoder;
use latchproof_engine::Work;
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver};

const WORK_PER_GATE: Work = 20;

/// One of the two steps of a [`TransitionSolver`].
#[derive(Clone, Copy)]
pub enum Step {
    /// The current state, which is unconstrained.
    First,
    /// Its successor.
    Second,
}

/// A SAT solver on one transition of a circuit. Gates are encoded on demand.
pub struct TransitionSolver<'circuit, S> {
    circuit: &'circuit Circuit,
    builder: Builder,
    steps: [Translation; 2],
    encoder: LazyEncoder,
    definitions: GateDefinitions,
    solver: S,
}

impl<S: Solver> TransitionSolver<'_, S> {
    /// A solver without clauses; the circuit's constraints are not added.
    pub fn new(circuit: &Circuit, solver: S) -> TransitionSolver<'_, S> {
        let graph = &circuit.graph;
        let mut builder = Builder::new(graph.leaves().len() + graph.input_count(), 0);
        let mut fresh = builder.graph().inputs().map(Node::signal);
        // The solver's defaults are then the reset state.
        let resets = circuit.latches.iter().map(|latch| latch.reset.constant() == Some(true));
        let leaves =
            graph.inputs().map(|_| false).chain(resets).zip(fresh.by_ref()).map(|(is_one, input)| input ^ is_one);
        let mut first = Translation::with_leaves(graph, leaves);
        let next_state = circuit.latches.iter().map(|latch| first.copy(graph, latch.next, &mut builder));
        let second = Translation::with_leaves(graph, fresh.chain(next_state));
        TransitionSolver {
            circuit,
            builder,
            steps: [first, second],
            encoder: LazyEncoder::default(),
            definitions: GateDefinitions::default(),
            solver,
        }
    }

    /// The literals of `signals` in `step`.
    pub fn encode_signals(&mut self, signals: &[Signal], step: Step) -> Vec<Literal> {
        let literal = |&signal: &Signal| {
            let image = self.steps[step as usize].copy(&self.circuit.graph, signal, &mut self.builder);
            self.encoder.literal(self.builder.graph(), image, &mut self.definitions)
        };
        signals.iter().map(literal).collect()
    }

    /// Adds `clause`, read in `step`, to `group`.
    pub fn add_clause(&mut self, clause: &[Signal], step: Step, group: ClauseGroup) {
        let clause = self.encode_signals(clause, step);
        self.solver.add_clause(&self.definitions, &clause, group);
    }

    /// Answers a query over literals from [`Self::encode_signals`].
    pub fn solve(&mut self, query: &Query) -> SolveResult {
        self.solver.solve(&self.definitions, query)
    }

    /// The value that the model gives to an input or latch in the first step.
    pub fn value(&self, leaf: Node) -> bool {
        let image = self.steps[0].get(leaf.signal()).expect("every leaf has an image");
        self.encoder.get(image).and_then(|literal| self.solver.value(literal)).unwrap_or(image.is_inverted())
    }

    /// The total work of encoding and solving.
    pub fn work(&self) -> Work {
        self.solver.work() + WORK_PER_GATE * self.definitions.variable_count() as Work
    }
}
