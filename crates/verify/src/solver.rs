//! CaDiCaL over the Tseitin encoding of a combinational graph.

use cadical_sys::{CaDiCal, Status, Terminator};
use latchproof_aig::{Graph, Node, Signal};
use latchproof_engine::Stop;
use rustc_hash::FxHashMap;

struct StopTerminator(Stop);

impl Terminator for StopTerminator {
    fn terminated(&mut self) -> bool {
        self.0.is_requested()
    }
}

/// The result of [`GraphSolver::check_goal`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GoalStatus {
    Implied,
    Refuted,
    /// The conflict limit was reached, or a stop was requested.
    Unknown,
}

/// Gates are encoded when a clause first reads them.
pub(crate) struct GraphSolver<'graph> {
    graph: &'graph Graph,
    solver: CaDiCal,
    variables: FxHashMap<Node, i32>,
    /// The inputs that have been encoded, in that order.
    pub encoded_inputs: Vec<Node>,
}

impl<'graph> GraphSolver<'graph> {
    pub fn new(graph: &'graph Graph, stop: &Stop) -> GraphSolver<'graph> {
        let mut solver = CaDiCal::new();
        // The search for lucky assignments runs in every call, and every call should be unsatisfiable.
        solver.set("lucky", 0);
        // Most calls are easy, so inprocessing starts late.
        solver.set("elimint", 50_000);
        solver.set("inprobeint", 2_000);
        solver.set("phase", 0);
        // `CADICAL_*` environment variables can enable these, and both reject undeclared variables.
        solver.set("factor", 0);
        solver.set("factorcheck", 0);
        solver.connect_terminator(StopTerminator(stop.clone()));
        solver.clause1(-1);
        GraphSolver {
            graph,
            solver,
            variables: FxHashMap::from_iter([(Node::CONSTANT, 1)]),
            encoded_inputs: Vec::new(),
        }
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn is_encoded(&self, node: Node) -> bool {
        self.variables.contains_key(&node)
    }

    pub fn add_clause(&mut self, clause: &[Signal]) {
        for literal in self.encode(clause).into_iter().chain([0]) {
            self.solver.add(literal);
        }
    }

    /// Whether the clauses so far imply `goal`. If so, it is added to them.
    pub fn check_goal(&mut self, goal: &[Signal], conflict_limit: Option<i32>) -> GoalStatus {
        for literal in self.encode(goal) {
            self.solver.assume(-literal);
        }
        if let Some(limit) = conflict_limit {
            self.solver.limit("conflicts", limit);
        }
        match self.solver.solve() {
            Status::UNSATISFIABLE => {
                self.add_clause(goal);
                GoalStatus::Implied
            }
            Status::SATISFIABLE => GoalStatus::Refuted,
            Status::UNKNOWN => GoalStatus::Unknown,
        }
    }

    /// The value of each input of the graph, after [`GoalStatus::Refuted`].
    pub fn get_input_values(&mut self) -> Vec<bool> {
        self.graph
            .inputs()
            .map(|input| self.variables.get(&input).is_some_and(|&variable| self.solver.val(variable) > 0))
            .collect()
    }

    fn find_literal(&self, signal: Signal) -> Option<i32> {
        self.variables.get(&signal.node()).map(|&variable| if signal.is_inverted() { -variable } else { variable })
    }

    /// Encodes the cones of `signals`, and returns their literals.
    pub fn encode(&mut self, signals: &[Signal]) -> Vec<i32> {
        let mut pending: Vec<Node> = signals.iter().map(|signal| signal.node()).collect();
        while let Some(node) = pending.pop() {
            if self.is_encoded(node) {
                continue;
            }
            let variable = self.variables.len() as i32 + 1;
            if let Some(operands) = self.graph.operands(node) {
                let literals = operands.map(|operand| self.find_literal(operand));
                let [Some(left), Some(right)] = literals else {
                    pending.extend([node, operands[usize::from(literals[0].is_some())].node()]);
                    continue;
                };
                self.solver.clause2(-variable, left);
                self.solver.clause2(-variable, right);
                self.solver.clause3(variable, -left, -right);
            } else {
                self.encoded_inputs.push(node);
            }
            self.variables.insert(node, variable);
        }
        signals.iter().map(|&signal| self.find_literal(signal).expect("it has been encoded")).collect()
    }
}
