//! A solver on an unrolled circuit, with the constraints and the known lemmas in each step.

use std::sync::Arc;

use latchproof_cnf::{Encoding, InitialState, Unroller};
use latchproof_engine::{Clause, Trace, Work};
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver};

pub(crate) struct Unrolling<S> {
    pub encoding: Arc<Encoding>,
    pub solver: S,
    unroller: Unroller,
    pub definitions: GateDefinitions,
    /// The number of steps whose constraints have been added. No query reads a later step.
    steps: usize,
    /// The work that neither the solver nor the unroller counts.
    pub work: Work,
    /// The targets of the last query, and their disjunction.
    targets: (Vec<Literal>, Literal),
}

impl<S: Solver> Unrolling<S> {
    pub fn new(encoding: Arc<Encoding>, initial_state: InitialState, solver: S) -> Unrolling<S> {
        Unrolling {
            unroller: Unroller::new(encoding.clone(), initial_state),
            definitions: GateDefinitions::default(),
            encoding,
            solver,
            steps: 0,
            work: 0,
            targets: (Vec::new(), Literal::FALSE),
        }
    }

    /// Adds the constraints up to and including `step`.
    pub fn extend_to(&mut self, step: usize) {
        while self.steps <= step {
            for constraint in self.unroller.literals(&self.encoding.constraints, self.steps, &mut self.definitions) {
                self.add_clause(&[constraint]);
            }
            self.steps += 1;
        }
    }

    pub fn add_clause(&mut self, clause: &[Literal]) {
        self.solver.add_clause(&self.definitions, clause, ClauseGroup::PERMANENT);
    }

    pub fn add_lemma(&mut self, lemma: &Clause, step: usize) {
        let clause = self.unroller.literals(&self.encoding.clause(lemma), step, &mut self.definitions);
        self.add_clause(&clause);
    }

    /// Adds `condition => (left == right)`.
    pub fn add_equality(&mut self, condition: Literal, left: Literal, right: Literal) {
        self.add_clause(&[!condition, left, !right]);
        self.add_clause(&[!condition, !left, right]);
    }

    pub fn literal(&mut self, literal: Literal, step: usize) -> Literal {
        self.work += 10;
        self.unroller.literal(literal, step, &mut self.definitions)
    }

    pub fn encode_bad(&mut self, property: usize, step: usize) -> Literal {
        self.literal(self.encoding.bad[property], step)
    }

    /// Returns a literal that is true if one of `properties` fails in `step`, and adds the constraints up to `step`.
    pub fn encode_failure(&mut self, properties: impl IntoIterator<Item = usize>, step: usize) -> Literal {
        self.extend_to(step);
        let bad: Vec<Literal> = properties.into_iter().map(|property| self.encode_bad(property, step)).collect();
        self.definitions.add_or(bad)
    }

    /// Adds the constraints up to `step`, and asserts that `properties` hold in it.
    pub fn assert_step_safe(&mut self, properties: impl IntoIterator<Item = usize>, step: usize) {
        self.extend_to(step);
        for property in properties {
            let bad = self.encode_bad(property, step);
            self.add_clause(&[!bad]);
        }
    }

    /// Solves the disjunction of `targets` under `assumptions`.
    pub fn solve(
        &mut self,
        purpose: &'static str,
        assumptions: &[Literal],
        targets: &[Literal],
        budget: Work,
    ) -> SolveResult {
        self.work += 20 * (assumptions.len() + targets.len()) as Work;
        // A gate instead of a temporary clause, so that learnt clauses survive a pause.
        if self.targets.0 != targets {
            self.targets = (targets.to_vec(), self.definitions.add_or(targets.iter().copied()));
        }
        if self.targets.1 == Literal::FALSE {
            return SolveResult::Unsatisfiable;
        }
        self.solver.solve(
            &self.definitions,
            &Query { budget, ..Query::new(purpose, &[assumptions, &[self.targets.1]].concat()) },
        )
    }

    /// Extracts a trace of `steps` steps from the model.
    pub fn trace(&self, steps: usize) -> Trace {
        self.unroller.trace(steps, |literal| self.solver.value(literal))
    }

    pub fn work(&self) -> Work {
        // A step that simplifies to constants must still consume budget.
        self.work + self.solver.work() + self.unroller.work() + 100 * self.steps as Work
    }

    pub fn memory(&self) -> usize {
        self.solver.memory() + self.unroller.memory() + self.definitions.memory()
    }
}
