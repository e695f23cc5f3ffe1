//! The unrolled circuit in a solver, with word-level helpers.

use std::sync::Arc;

use latchproof::aig::{Circuit, Reset, Signal};
use latchproof::engine::{Trace, Work};
use latchproof_btor::Lowered;
use latchproof_cnf::{Encoding, InitialState, Unroller};
use latchproof_sat::{
    ClauseGroup, CnfSolverAdapter, GateDefinitions, Literal, Query, SolveResult, Solver, VariableOrigin,
};
use rustc_hash::FxHashMap;

use crate::run::TimedNode;

/// The work that is counted for creating and loading one variable.
const WORK_PER_VARIABLE: Work = 100;

/// A bit-vector, least significant bit first.
pub type Word = Vec<Literal>;

pub struct Formula {
    pub lowered: Arc<Lowered>,
    encoding: Arc<Encoding>,
    unroller: Unroller,
    definitions: GateDefinitions,
    solver: CnfSolverAdapter,
    /// For each step: whether the constraints hold up to it.
    constraint_prefixes: Vec<Literal>,
    comparators: FxHashMap<[Word; 2], Literal>,
    /// The last satisfying assignment, by variable index.
    assignment: Vec<bool>,
    evaluation_work: Work,
}

impl Formula {
    pub fn new(lowered: Arc<Lowered>, solver: CnfSolverAdapter) -> Formula {
        let mut circuit = Circuit { symbols: Vec::new(), ..(**lowered.circuit()).clone() };
        // The encoding keeps its outputs. They are the operands and results of array operators, and reset functions.
        let model = lowered.simplified();
        let is_abstracted = lowered.abstraction().mark_abstracted_nodes(model);
        let list_nodes = |(id, node): (_, &latchproof_btor::Node)| [node.operands(), &[id]].concat();
        let operators = model.nodes().map(list_nodes).filter(|ids| ids.iter().any(|id| is_abstracted[id.index()]));
        circuit.outputs = operators.flatten().flat_map(|id| lowered.get_bits(id)).copied().collect();
        let mut reset_functions = Vec::new();
        for (node, latch) in circuit.graph.latches().zip(&mut circuit.latches) {
            if let Some(function) = latch.reset.signal().filter(|signal| !signal.is_constant()) {
                reset_functions.push((node.signal(), function));
                circuit.outputs.push(function);
                latch.reset = Reset::Free;
            }
        }
        let encoding = Arc::new(Encoding::new(Arc::new(circuit)));
        let mut formula = Formula {
            unroller: Unroller::new(encoding.clone(), InitialState::Reset),
            definitions: GateDefinitions::default(),
            constraint_prefixes: Vec::new(),
            comparators: FxHashMap::default(),
            assignment: Vec::new(),
            evaluation_work: 0,
            lowered,
            encoding,
            solver,
        };
        for (latch, function) in reset_functions {
            let (latch, function) = (formula.encode_signal(latch, 0), formula.encode_signal(function, 0));
            formula.require_equal(Literal::TRUE, &[latch], &[function]);
        }
        formula
    }

    fn encode_signal(&mut self, signal: Signal, step: usize) -> Literal {
        let literal = self.encoding.literal(signal).expect("the encoding keeps its outputs");
        self.unroller.literal(literal, step, &mut self.definitions)
    }

    /// The value of an operand or a result of an array operator.
    pub fn encode_word(&mut self, at: TimedNode) -> Word {
        let lowered = self.lowered.clone();
        lowered.get_bits(at.node).iter().map(|&signal| self.encode_signal(signal, at.step)).collect()
    }

    /// The literals that say that `property` fails in `step`.
    pub fn encode_failure(&mut self, property: usize, step: usize) -> [Literal; 2] {
        while self.constraint_prefixes.len() <= step {
            let next_step = self.constraint_prefixes.len();
            let mut conjuncts = self.unroller.literals(&self.encoding.constraints, next_step, &mut self.definitions);
            conjuncts.extend(self.constraint_prefixes.last());
            self.constraint_prefixes.push(self.definitions.add_and(conjuncts));
        }
        [
            self.constraint_prefixes[step],
            self.unroller.literal(self.encoding.bad[property], step, &mut self.definitions),
        ]
    }

    pub fn add_free_word(&mut self, width: u32) -> Word {
        (0..width).map(|_| self.definitions.add_free(false, VariableOrigin::default())).collect()
    }

    pub fn add_conjunction(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        self.definitions.add_and(literals)
    }

    pub fn add_multiplexer(&mut self, condition: Literal, then: Literal, otherwise: Literal) -> Literal {
        if then == otherwise {
            return then;
        }
        let is_degenerate = |branch: Literal| branch.is_constant() || branch.variable() == condition.variable();
        if condition.is_constant() || is_degenerate(then) || is_degenerate(otherwise) {
            let branches = [[condition, then], [!condition, otherwise]].map(|term| self.definitions.add_and(term));
            return self.definitions.add_or(branches);
        }
        let (when_true, when_false) =
            ([&[!condition, then][..], &[condition, otherwise]], [&[!condition, !then][..], &[condition, !otherwise]]);
        self.definitions.add_gate(when_true, when_false, VariableOrigin::default())
    }

    pub fn add_comparator(&mut self, left: &Word, right: &Word) -> Literal {
        if left.iter().zip(right).any(|(&left, &right)| left == !right) {
            return Literal::FALSE;
        }
        let key = [left.min(right).clone(), left.max(right).clone()];
        if let Some(&is_equal) = self.comparators.get(&key) {
            return is_equal;
        }
        let pairs = left.iter().zip(right).filter(|(left, right)| left != right);
        let bits: Word = pairs.map(|(&left, &right)| self.add_multiplexer(left, right, !right)).collect();
        let is_equal = self.definitions.add_and(bits);
        self.comparators.insert(key, is_equal);
        is_equal
    }

    pub fn add_clause(&mut self, literals: &[Literal]) {
        if !literals.contains(&Literal::TRUE) {
            self.solver.add_clause(&self.definitions, literals, ClauseGroup::PERMANENT);
        }
    }

    /// Adds `condition -> left == right`.
    pub fn require_equal(&mut self, condition: Literal, left: &[Literal], right: &[Literal]) {
        for (&left, &right) in left.iter().zip(right).filter(|(left, right)| left != right) {
            self.add_clause(&[!condition, left, !right]);
            self.add_clause(&[!condition, !left, right]);
        }
    }

    pub fn solve(&mut self, assumptions: &[Literal], budget: Work) -> SolveResult {
        if assumptions.contains(&Literal::FALSE) {
            return SolveResult::Unsatisfiable;
        }
        let result = self.solver.solve(&self.definitions, &Query { budget, ..Query::new("array bad", assumptions) });
        if result == SolveResult::Satisfiable {
            // The solver has values only for the cones that it has loaded.
            self.assignment.clear();
            for variable in self.definitions.variables() {
                let literal = variable.is(true);
                self.assignment.push(match self.definitions.default_literal(variable) {
                    Some(default) => self.solver.value(literal).unwrap_or(default == literal),
                    None => (self.definitions.definition_clauses(literal))
                        .all(|clause| clause.iter().any(|&fan_in| self.is_true(fan_in))),
                });
            }
            self.evaluation_work += 10 * self.assignment.len() as Work;
        }
        result
    }

    /// The value in the last satisfying assignment of a literal that existed then.
    pub fn is_true(&self, literal: Literal) -> bool {
        self.assignment[literal.variable().index()] != literal.is_negated()
    }

    pub fn extract_trace(&self, step_count: usize) -> Trace {
        self.unroller.trace(step_count, |literal| Some(self.is_true(literal)))
    }

    pub fn work(&self) -> Work {
        let encoding_work =
            WORK_PER_VARIABLE * (self.definitions.variable_count() + self.constraint_prefixes.len()) as Work;
        self.solver.work() + self.unroller.work() + self.evaluation_work + encoding_work
    }

    pub fn memory(&self) -> usize {
        self.solver.memory() + self.unroller.memory() + self.definitions.memory()
    }
}
