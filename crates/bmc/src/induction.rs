//! k-induction: a property is invariant if it holds in the first k steps (the base case), and in every step that
//! follows k steps in which it holds (the inductive step).
//!
//! There is no simple-path constraint, since a proof that relied on it would have no certificate. Lemmas from other
//! engines strengthen the inductive step instead.

use std::sync::Arc;

use latchproof_cnf::{Encoding, InitialState};
use latchproof_engine::{Clause, Engine, Event, Invariant, Outcome, Statistics, Work, run_in_steps};
use latchproof_sat::{Literal, SolveResult, Solver, SolverFactory};

use crate::Bmc;
use crate::unrolling::Unrolling;

/// The k-induction engine. Its base case also finds counterexamples.
pub struct Induction<S> {
    base: Bmc<S>,
    step: Unrolling<S>,
    /// The current k.
    length: usize,
    /// The properties that may still be jointly k-inductive.
    candidates: Vec<usize>,
    lemmas: Vec<Clause>,
}

impl<S: Solver> Induction<S> {
    /// Creates an engine for each k whose base case ends at step `max_depth` or earlier.
    pub fn new(encoding: Arc<Encoding>, max_depth: usize, new_solver: &SolverFactory<S>) -> Induction<S> {
        Induction {
            base: Bmc::new(encoding.clone(), max_depth, new_solver()),
            candidates: (0..encoding.bad.len()).collect(),
            step: Unrolling::new(encoding, InitialState::Unconstrained, new_solver()),
            length: 1,
            lemmas: Vec::new(),
        }
    }

    fn advance(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        if self.base.safe_depth() < Some(self.length - 1) {
            return self.base.advance(budget, events);
        }
        self.candidates.retain(|property| self.base.unsolved_properties().contains(property));
        if self.candidates.is_empty() {
            self.length += 1;
            self.candidates = self.base.unsolved_properties().iter().copied().collect();
            return None;
        }

        self.step.extend_to(self.length);
        let mut bad_in =
            |step| self.candidates.iter().map(|&property| self.step.encode_bad(property, step)).collect::<Vec<_>>();
        let hypotheses: Vec<Literal> = (0..self.length).flat_map(&mut bad_in).map(|bad| !bad).collect();
        let bad = bad_in(self.length);
        match self.step.solve("step", &hypotheses, &bad, budget) {
            SolveResult::Unsatisfiable => {
                let outcome = self.conclude_proof();
                // Proved properties that are not retired stay hypotheses for the next k.
                self.candidates.clear();
                Some(outcome)
            }
            SolveResult::Unknown => Some(Outcome::Paused),
            SolveResult::Satisfiable => {
                // The model may be partial. If it assigns no bad literal true, two unassigned ones are complementary.
                let value = |bad: Literal| self.step.solver.value(bad);
                let is_undetermined = bad.iter().all(|&bad| value(bad) != Some(true));
                let mut fails = bad.iter().map(|&bad| value(bad).unwrap_or(is_undetermined));
                self.candidates.retain(|_| fails.next() == Some(false));
                None
            }
        }
    }

    fn conclude_proof(&self) -> Outcome {
        let circuit = &self.step.encoding.circuit;
        let mut clauses = self.lemmas.clone();
        clauses.extend(self.candidates.iter().map(|&property| vec![!circuit.bad_signals()[property]]));
        let invariant = Invariant { induction: self.length, ..Invariant::new(&circuit.graph, &clauses) };
        Outcome::Proved { properties: self.candidates.clone(), invariant, depth: self.length }
    }
}

impl<S: Solver> Engine for Induction<S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, |engine, remaining| engine.advance(remaining, events))
    }

    fn retire(&mut self, property: usize) {
        self.base.retire(property);
    }

    fn work(&self) -> Work {
        self.base.work() + self.step.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.base.safe_depth()
    }

    fn learn_lemmas(&mut self, lemmas: &[Clause]) {
        // They are inductive, so they hold in every step once they hold in the first.
        lemmas.iter().for_each(|lemma| self.step.add_lemma(lemma, 0));
        self.lemmas.extend_from_slice(lemmas);
    }

    fn learn_safe_depth(&mut self, depth: usize) {
        self.base.learn_safe_depth(depth);
    }

    fn memory(&self) -> usize {
        self.base.memory() + self.step.memory()
    }

    fn statistics(&self) -> Statistics {
        vec![("k", self.length as u64), ("work", self.work())]
    }
}
