//! The formulas A (the prefix) and B (the suffix) in one solver, with the partition of each clause.
//!
//! They are unrolled separately, so they share no gate. The only shared variables are the latches in the first step of
//! B, the *cut*. Clauses of A equate them with the last state of A.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Graph, Signal};
use latchproof_cnf::{Encoding, InitialState, LazyEncoder, Unroller};
use latchproof_engine::{Clause, Trace, Work};
use latchproof_sat::{
    ClauseGroup, GateDefinitions, Literal, PerVariable, ProofProducingSolver, Query, SolveResult, VariableOrigin,
};

use crate::labelling::Cut;

pub(crate) struct PartitionedFormula<R> {
    pub solver: R,
    pub definitions: GateDefinitions,
    /// True if a bad state is reached from the cut within the bound.
    pub target: Literal,
    /// The latch's signal for each variable of the cut, and for the constant.
    shared: PerVariable<Option<Signal>>,
    /// The suffix's variables and clauses come first, and these count them.
    suffix_variables: usize,
    suffix_clauses: usize,
    prefix: Unroller,
    suffix: Unroller,
    /// For each length of the prefix from 1, the literal that says that it has this length.
    lengths: Vec<Literal>,
    /// True if an unsolved property fails in the first step of the prefix.
    initial_failure: Literal,
    start_sets: LazyEncoder,
    /// The start set of the last query.
    start: Literal,
    bound: usize,
}

impl<R: ProofProducingSolver> PartitionedFormula<R> {
    pub fn new(
        encoding: &Arc<Encoding>,
        unsolved_properties: &BTreeSet<usize>,
        lemmas: &[Clause],
        prefix: usize,
        bound: usize,
        solver: R,
    ) -> PartitionedFormula<R> {
        let mut formula = PartitionedFormula {
            solver,
            definitions: GateDefinitions::default(),
            target: Literal::FALSE,
            shared: PerVariable::new(1, Some(Signal::FALSE)),
            suffix_variables: 0,
            suffix_clauses: lemmas.len(),
            prefix: Unroller::new(encoding.clone(), InitialState::Unconstrained),
            suffix: Unroller::new(encoding.clone(), InitialState::AfterSteps(prefix)),
            lengths: Vec::new(),
            initial_failure: Literal::FALSE,
            start_sets: LazyEncoder::default(),
            start: Literal::TRUE,
            bound,
        };
        let bad: Vec<Literal> = unsolved_properties.iter().map(|&property| encoding.bad[property]).collect();
        let lemmas: Vec<Vec<Literal>> = lemmas.iter().map(|lemma| encoding.clause(lemma)).collect();
        formula.build_suffix(encoding, &bad, &lemmas);
        formula.build_prefix(encoding, &bad, &lemmas, prefix);
        formula
    }

    fn add_clause(&mut self, clause: &[Literal]) {
        self.solver.add_clause(&self.definitions, clause, ClauseGroup::PERMANENT);
    }

    /// A bad state counts if the constraints hold up to its step. Later steps are unconstrained.
    fn build_suffix(&mut self, encoding: &Encoding, bad: &[Literal], lemmas: &[Vec<Literal>]) {
        // A lemma may be false in a state that violates the constraints, so it is conditional on them.
        let mut constraints_hold =
            if lemmas.is_empty() { Literal::TRUE } else { self.definitions.add_free(false, VariableOrigin::default()) };
        for lemma in lemmas {
            let clause = self.suffix.literals(lemma, 0, &mut self.definitions);
            self.add_clause(&[clause, vec![!constraints_hold]].concat());
        }
        let mut failures = Vec::new();
        for step in 0..=self.bound {
            let constraints = self.suffix.literals(&encoding.constraints, step, &mut self.definitions);
            constraints_hold = self.definitions.add_and(constraints.into_iter().chain([constraints_hold]));
            let bad = self.suffix.literals(bad, step, &mut self.definitions);
            let is_bad = self.definitions.add_or(bad);
            failures.push(self.definitions.add_and([constraints_hold, is_bad]));
        }
        self.target = self.definitions.add_or(failures);
        self.suffix_variables = self.definitions.variable_count();
    }

    /// A longer prefix may stop early, so that an interpolant still holds the image of one step.
    fn build_prefix(&mut self, encoding: &Encoding, bad: &[Literal], lemmas: &[Vec<Literal>], max_length: usize) {
        for lemma in lemmas {
            let clause = self.prefix.literals(lemma, 0, &mut self.definitions);
            self.add_clause(&clause);
        }
        self.shared.grow(self.suffix_variables, None);
        let mut is_active = Literal::TRUE;
        for length in 1..=max_length {
            for constraint in self.prefix.literals(&encoding.constraints, length - 1, &mut self.definitions) {
                self.add_clause(&[!is_active, constraint]);
            }
            let stops = if length == max_length {
                Literal::TRUE
            } else {
                self.definitions.add_free(false, VariableOrigin::default())
            };
            let has_length = self.definitions.add_and([is_active, stops]);
            is_active = self.definitions.add_and([is_active, !stops]);
            self.lengths.push(has_length);
            for latch in &encoding.latches {
                let Some(at_cut) = self.suffix.get(latch.current, 0) else { continue };
                self.shared[at_cut.variable()] = Some(encoding.signal(latch.current));
                let at_end = self.prefix.literal(latch.current, length, &mut self.definitions);
                self.add_clause(&[!has_length, at_cut, !at_end]);
                self.add_clause(&[!has_length, !at_cut, at_end]);
            }
        }
        let bad = self.prefix.literals(bad, 0, &mut self.definitions);
        self.initial_failure = self.definitions.add_or(bad);
        for (node, latch) in encoding.circuit.graph.latches().zip(&encoding.latches) {
            self.start_sets.set(node, self.prefix.literal(latch.current, 0, &mut self.definitions));
        }
    }

    fn solve_from(
        &mut self,
        purpose: &'static str,
        graph: &Graph,
        start: Signal,
        goal: Literal,
        budget: Work,
    ) -> SolveResult {
        self.start = self.start_sets.literal(graph, start, &mut self.definitions);
        self.solver.solve(&self.definitions, &Query { budget, ..Query::new(purpose, &[self.start, goal]) })
    }

    /// Solves `start && !P`.
    pub fn check_initial_states(&mut self, graph: &Graph, start: Signal, budget: Work) -> SolveResult {
        self.solve_from("bad", graph, start, self.initial_failure, budget)
    }

    /// Solves `A && B`, with the prefix starting in `start`.
    pub fn solve_partitions(&mut self, graph: &Graph, start: Signal, budget: Work) -> SolveResult {
        self.solve_from("join", graph, start, self.target, budget)
    }

    /// The model of [`Self::check_initial_states`].
    pub fn extract_initial_trace(&self) -> Trace {
        self.prefix.trace(1, |literal| self.solver.value(literal))
    }

    /// Extracts the model of [`Self::solve_partitions`]. The trace may continue past the bad state.
    pub fn trace(&self) -> Trace {
        let value = |literal: Literal| self.solver.value(literal);
        let length = 1 + self.lengths.iter().position(|&length| value(length) == Some(true)).unwrap_or_default();
        let mut trace = self.prefix.trace(length, value);
        trace.inputs.extend(self.suffix.trace(self.bound + 1, value).inputs);
        trace
    }

    /// The cut between the prefix and the suffix, for the last query.
    pub fn get_cut(&self) -> Cut<'_> {
        Cut {
            latches: &self.shared,
            shared_variables: 0..self.suffix_variables,
            b_clause_count: self.suffix_clauses,
            a_assumption: Some(self.start),
            variable_count: self.definitions.variable_count(),
        }
    }

    pub fn work(&self) -> Work {
        self.solver.work() + self.prefix.work() + self.suffix.work()
    }

    pub fn memory(&self) -> usize {
        self.solver.memory() + self.definitions.memory() + self.prefix.memory() + self.suffix.memory()
    }
}
