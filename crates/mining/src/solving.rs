//! SAT queries about the signals of a combinational graph.

use latchproof_aig::{Graph, Signal};
use latchproof_cnf::LazyEncoder;
use latchproof_engine::Work;
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver, VariableOrigin};

const WORK_PER_ENCODED_GATE: Work = 60;

pub(crate) enum Decision {
    /// The indices of the premises that the refutation uses.
    Unsatisfiable(Vec<usize>),
    /// The value of each input.
    Satisfiable(Vec<bool>),
    Unknown,
}

pub(crate) struct GraphSolver<S> {
    solver: S,
    encoder: LazyEncoder,
    definitions: GateDefinitions,
    /// The value of each input where the solver has no reason for another. Random values make diverse samples.
    default_values: Vec<bool>,
}

impl<S: Solver> GraphSolver<S> {
    /// A solver for `graph`, which may grow between queries.
    pub fn new(solver: S, graph: &Graph, random: &mut fastrand::Rng) -> GraphSolver<S> {
        let (mut encoder, mut definitions) = (LazyEncoder::default(), GateDefinitions::default());
        let default_values = Vec::from_iter(graph.inputs().map(|_| random.bool()));
        for (input, &value) in graph.inputs().zip(&default_values) {
            encoder.set(input, definitions.add_free(value, VariableOrigin::default()));
        }
        GraphSolver { solver, encoder, definitions, default_values }
    }

    pub fn work(&self) -> Work {
        self.solver.work() + WORK_PER_ENCODED_GATE * self.definitions.variable_count() as Work
    }

    pub fn assert_all(&mut self, graph: &Graph, signals: &[Signal]) {
        for &signal in signals {
            let literal = self.encoder.literal(graph, signal, &mut self.definitions);
            self.solver.add_clause(&self.definitions, &[literal], ClauseGroup::PERMANENT);
        }
    }

    /// Whether `goal` and all `premises` can be true together.
    pub fn decide(&mut self, graph: &Graph, goal: Signal, premises: &[Signal], budget: Work) -> Decision {
        let signals = [goal].into_iter().chain(premises.iter().copied());
        let assumptions: Vec<Literal> =
            signals.map(|signal| self.encoder.literal(graph, signal, &mut self.definitions)).collect();
        match self.solver.solve(&self.definitions, &Query { budget, ..Query::new("mine", &assumptions) }) {
            SolveResult::Satisfiable => Decision::Satisfiable(self.read_model(graph)),
            SolveResult::Unsatisfiable => Decision::Unsatisfiable(
                (0..premises.len()).filter(|index| self.solver.in_core(assumptions[1 + index])).collect(),
            ),
            SolveResult::Unknown => Decision::Unknown,
        }
    }

    /// The value of each input in the model of the last query.
    fn read_model(&self, graph: &Graph) -> Vec<bool> {
        let values =
            graph.inputs().map(|input| self.encoder.get(input.signal()).and_then(|literal| self.solver.value(literal)));
        values.zip(&self.default_values).map(|(value, &default)| value.unwrap_or(default)).collect()
    }
}
