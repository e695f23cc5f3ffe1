//! Bounded model checking (BMC): one incremental query for each depth.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_cnf::{Encoding, InitialState};
use latchproof_engine::{Engine, Event, Outcome, Statistics, Work, run_in_steps};
use latchproof_sat::{Literal, SolveResult, Solver};

use crate::backward::BackwardUnrolling;
use crate::unrolling::Unrolling;

/// The default depth limit.
pub const MAX_DEPTH: usize = 1_000_000;

/// Finds the shortest trace of each property that fails. It proves nothing.
pub struct Bmc<S> {
    unrolling: Unrolling<S>,
    unsolved_properties: BTreeSet<usize>,
    /// The current depth. No unsolved property fails in an earlier step.
    depth: usize,
    /// The number of leading steps that are known to be safe, here or by another engine.
    safe_step_count: usize,
    max_depth: usize,
    /// The assumption that a property fails at `depth`; `None` until it is encoded.
    target: Option<Literal>,
    backward: Option<BackwardUnrolling>,
    /// The number of conflicts from which a query counts as hard.
    conflict_threshold: u64,
    /// The solver's conflict count when the previous query started.
    conflicts_before: u64,
}

impl<S: Solver> Bmc<S> {
    /// Creates an engine for the depths `0..=max_depth`.
    pub fn new(encoding: Arc<Encoding>, max_depth: usize, solver: S) -> Bmc<S> {
        Bmc {
            unsolved_properties: (0..encoding.bad.len()).collect(),
            unrolling: Unrolling::new(encoding, InitialState::Reset, solver),
            depth: 0,
            safe_step_count: 0,
            max_depth,
            target: None,
            backward: None,
            conflict_threshold: u64::MAX,
            conflicts_before: 0,
        }
    }

    /// Also unrolls backwards from the bad state, once a query has taken `conflict_threshold` conflicts and only one
    /// property is unsolved.
    pub fn with_backward_unrolling(self, conflict_threshold: u64) -> Bmc<S> {
        Bmc { conflict_threshold, ..self }
    }

    /// Solves at most one query. Returns `None` if the search continues.
    pub(crate) fn advance(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Option<Outcome> {
        if self.depth > self.max_depth {
            return Some(Outcome::GaveUp(format!("reached the depth limit of {}", self.max_depth)));
        }
        if self.depth < self.safe_step_count {
            self.assert_step_safe();
            return None;
        }
        let target = self.target.unwrap_or_else(|| self.encode_target());
        self.target = Some(target);
        match self.unrolling.solve("bad", &[], &[target], budget) {
            SolveResult::Unknown => Some(Outcome::Paused),
            SolveResult::Satisfiable => Some(Outcome::Failed(match &self.backward {
                Some(backward) => backward.trace(&self.unrolling),
                None => self.unrolling.trace(self.depth + 1),
            })),
            SolveResult::Unsatisfiable => {
                self.safe_step_count = self.depth + 1;
                events(Event::SafeDepth(self.depth));
                None
            }
        }
    }

    fn encode_target(&mut self) -> Literal {
        let conflicts = self.unrolling.solver.conflict_count();
        let was_hard = conflicts - std::mem::replace(&mut self.conflicts_before, conflicts) >= self.conflict_threshold;
        if self.backward.is_none() && was_hard && self.unsolved_properties.len() == 1 && self.depth >= 2 {
            self.backward = self.unsolved_properties.first().map(|&only| BackwardUnrolling::new(only, self.depth - 1));
        }
        match &mut self.backward {
            Some(backward) => backward.extend_to_depth(self.depth, was_hard, &mut self.unrolling),
            None => self.unrolling.encode_failure(self.unsolved_properties.iter().copied(), self.depth),
        }
    }

    fn assert_step_safe(&mut self) {
        match (&self.backward, self.target.take()) {
            (None, _) => self.unrolling.assert_step_safe(self.unsolved_properties.iter().copied(), self.depth),
            (Some(_), Some(link)) => self.unrolling.add_clause(&[!link]),
            (Some(_), None) => {}
        }
        self.depth += 1;
    }

    pub(crate) fn unsolved_properties(&self) -> &BTreeSet<usize> {
        &self.unsolved_properties
    }
}

impl<S: Solver> Engine for Bmc<S> {
    fn run(&mut self, budget: Work, events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, |engine, remaining| engine.advance(remaining, events))
    }

    fn retire(&mut self, property: usize) {
        if self.unsolved_properties.remove(&property) {
            (self.target, self.backward) = (None, None);
        }
    }

    fn work(&self) -> Work {
        self.unrolling.work()
    }

    fn safe_depth(&self) -> Option<usize> {
        self.depth.max(self.safe_step_count).checked_sub(1)
    }

    fn learn_safe_depth(&mut self, depth: usize) {
        self.safe_step_count = self.safe_step_count.max(depth + 1);
    }

    fn memory(&self) -> usize {
        self.unrolling.memory() + self.backward.as_ref().map_or(0, BackwardUnrolling::memory)
    }

    fn statistics(&self) -> Statistics {
        vec![("steps", self.depth as u64), ("work", self.work())]
    }
}
