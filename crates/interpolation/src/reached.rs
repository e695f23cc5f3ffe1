//! `R`: the union of the initial states and the interpolants so far.

use latchproof_aig::{Builder, Circuit, Graph, Signal, Translation};
use latchproof_cnf::LazyEncoder;
use latchproof_engine::{Invariant, Work};
use latchproof_sat::{GateDefinitions, Query, SolveResult, Solver, VariableOrigin};

pub(crate) struct ReachedStates<S> {
    builder: Builder,
    sets: Vec<Signal>,
    solver: S,
    encoder: LazyEncoder,
    definitions: GateDefinitions,
}

impl<S: Solver> ReachedStates<S> {
    pub fn new(circuit: &Circuit, solver: S) -> ReachedStates<S> {
        let mut builder = Builder::with_leaves_of(&circuit.graph);
        let (mut encoder, mut definitions, mut initial_cube) =
            (LazyEncoder::default(), GateDefinitions::default(), Vec::new());
        for (node, latch) in circuit.graph.latches().zip(&circuit.latches) {
            encoder.set(node, definitions.add_free(false, VariableOrigin { node: node.index() as u32, step: 0 }));
            initial_cube.extend(latch.reset.constant().map(|value| node.signal() ^ !value));
        }
        ReachedStates { sets: vec![builder.all(initial_cube)], builder, solver, encoder, definitions }
    }

    /// The graph that all sets are signals of.
    pub fn graph(&self) -> &Graph {
        self.builder.graph()
    }

    pub fn initial_states(&self) -> Signal {
        self.sets[0]
    }

    pub fn import(&mut self, graph: &Graph, set: Signal) -> Signal {
        Translation::by_position(graph, graph).copy(graph, set, &mut self.builder)
    }

    /// Adds `set`, and returns whether it contains a new state; `None` if `budget` is exhausted.
    pub fn add(&mut self, set: Signal, budget: Work) -> Option<bool> {
        let difference = [set].into_iter().chain(self.sets.iter().rev().map(|&earlier| !earlier));
        let literal = |signal| self.encoder.literal(self.builder.graph(), signal, &mut self.definitions);
        let assumptions: Vec<_> = difference.map(literal).collect();
        match self.solver.solve(&self.definitions, &Query { budget, ..Query::new("new state", &assumptions) }) {
            SolveResult::Satisfiable => self.sets.push(set),
            SolveResult::Unsatisfiable => return Some(false),
            SolveResult::Unknown => return None,
        }
        Some(true)
    }

    pub fn as_invariant(&self) -> Invariant {
        Invariant::new(self.graph(), std::slice::from_ref(&self.sets))
    }

    pub fn work(&self) -> Work {
        self.solver.work() + 30 * self.graph().gate_count() as Work
    }

    pub fn memory(&self) -> usize {
        self.solver.memory() + self.definitions.memory() + 40 * self.graph().gate_count()
    }
}
