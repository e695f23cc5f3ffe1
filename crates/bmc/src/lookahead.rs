//! Lookahead BMC: one query over many steps, beyond the depth that [`Bmc`](crate::Bmc) has reached.
//!
//! The cost of refuting a depth often grows exponentially, while a counterexample of any sufficient length is easy to
//! find. So each *attempt* unrolls the circuit in a fresh solver to a depth well beyond the safe one, and searches for
//! a bad state in the last steps, under a work limit. Attempts cycle through several depths with growing limits.
//!
//! The search is incomplete: the constraints must hold in every step of the unrolling, even after the bad state. It
//! therefore reports no safe depth, and its counterexamples need not be the shortest.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_cnf::{Encoding, InitialState};
use latchproof_engine::{Engine, Event, Outcome, Statistics, Work, run_in_steps};
use latchproof_sat::{Literal, SolveResult, Solver, SolverFactory};

use crate::unrolling::Unrolling;

/// The number of strides by which successive attempts exceed the base depth. The sequence repeats.
const STRIDE_COUNTS: [usize; 7] = [1, 2, 4, 1, 2, 4, 8];
/// An attempt's work limit is this multiple of the work of unrolling, plus a third of the work of all earlier attempts.
const LIMIT_PER_UNROLLING_WORK: Work = 4;

/// The parameters of a [`Lookahead`].
#[derive(Clone, Copy, Debug)]
pub struct LookaheadOptions {
    /// The last step that is searched.
    pub max_depth: usize,
    /// The minimum number of steps in a stride; at least 1. A stride is a quarter of the base depth if that is more.
    pub min_stride: usize,
    /// An attempt stops unrolling at this estimated memory usage, in bytes.
    pub max_memory: usize,
}

impl Default for LookaheadOptions {
    fn default() -> LookaheadOptions {
        LookaheadOptions { max_depth: crate::MAX_DEPTH, min_stride: 8, max_memory: 64 << 20 }
    }
}

struct Attempt<S> {
    unrolling: Unrolling<S>,
    depth: usize,
    /// For each step unrolled so far, the literal that is true if a property fails in it.
    failures: Vec<Literal>,
    /// Set when the unrolling is complete.
    work_limit: Option<Work>,
}

/// Finds counterexamples that are too deep for [`Bmc`](crate::Bmc). It proves nothing.
///
/// It takes its starting depth from [`Engine::learn_safe_depth`].
pub struct Lookahead<S> {
    encoding: Arc<Encoding>,
    options: LookaheadOptions,
    new_solver: SolverFactory<S>,
    unsolved_properties: BTreeSet<usize>,
    /// The number of leading steps in which no unsolved property can fail.
    safe_step_count: usize,
    /// The step after the deepest refuted attempt.
    refuted_step_count: usize,
    attempt: Option<Attempt<S>>,
    attempt_count: usize,
    /// The work of the finished attempts.
    work: Work,
}

impl<S: Solver> Lookahead<S> {
    /// Creates an engine for all bad signals of `encoding`.
    pub fn new(encoding: Arc<Encoding>, options: LookaheadOptions, new_solver: SolverFactory<S>) -> Lookahead<S> {
        Lookahead {
            unsolved_properties: (0..encoding.bad.len()).collect(),
            encoding,
            options,
            new_solver,
            safe_step_count: 0,
            refuted_step_count: 0,
            attempt: None,
            attempt_count: 0,
            work: 0,
        }
    }

    /// Starts an attempt, unrolls one step, or solves. Returns `None` if the search continues.
    fn advance(&mut self, budget: Work) -> Option<Outcome> {
        let base_depth = self.safe_step_count.max(self.refuted_step_count);
        if base_depth > self.options.max_depth {
            return Some(Outcome::GaveUp(format!("reached the depth limit of {}", self.options.max_depth)));
        }
        let Some(attempt) = &mut self.attempt else {
            self.start_attempt(base_depth);
            return None;
        };
        let (unrolling, step) = (&mut attempt.unrolling, attempt.failures.len());
        if step <= attempt.depth {
            let failure = unrolling.encode_failure(self.unsolved_properties.iter().copied(), step);
            // The tautology loads this step's cone now, so that the solver's variables are ordered by step.
            unrolling.add_clause(&if step < self.safe_step_count { vec![!failure] } else { vec![failure, !failure] });
            attempt.failures.push(failure);
            if unrolling.memory() > self.options.max_memory {
                (attempt.depth, self.options.max_depth) = (step, step);
            }
            return None;
        }

        // Earlier steps are excluded from the target: the solver would spend its time on refuting them.
        let window = (attempt.depth / 8).max(self.options.min_stride);
        let targets = &attempt.failures[step.saturating_sub(window)..];
        let limit = *attempt.work_limit.get_or_insert(LIMIT_PER_UNROLLING_WORK * unrolling.work() + self.work / 3);
        match unrolling.solve("lookahead", &[], targets, budget.min(limit.saturating_sub(unrolling.work()))) {
            SolveResult::Satisfiable => return Some(Outcome::Failed(unrolling.trace(step))),
            SolveResult::Unknown if unrolling.work() < limit => return Some(Outcome::Paused),
            SolveResult::Unknown => {}
            SolveResult::Unsatisfiable => self.refuted_step_count = self.refuted_step_count.max(step),
        }
        self.end_attempt();
        None
    }

    fn start_attempt(&mut self, base_depth: usize) {
        let stride = (base_depth / 4).max(self.options.min_stride);
        let depth = base_depth + stride * STRIDE_COUNTS[self.attempt_count % STRIDE_COUNTS.len()];
        self.attempt_count += 1;
        self.attempt = Some(Attempt {
            unrolling: Unrolling::new(self.encoding.clone(), InitialState::Reset, (self.new_solver)()),
            depth: depth.min(self.options.max_depth),
            failures: Vec::new(),
            work_limit: None,
        });
    }

    fn end_attempt(&mut self) {
        self.work += self.attempt.take().map_or(0, |attempt| attempt.unrolling.work());
    }
}

impl<S: Solver> Engine for Lookahead<S> {
    fn run(&mut self, budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, Self::advance)
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
        self.end_attempt();
    }

    fn work(&self) -> Work {
        self.work + self.attempt.as_ref().map_or(0, |attempt| attempt.unrolling.work())
    }

    fn learn_safe_depth(&mut self, depth: usize) {
        self.safe_step_count = self.safe_step_count.max(depth + 1);
    }

    fn memory(&self) -> usize {
        self.attempt.as_ref().map_or(0, |attempt| attempt.unrolling.memory())
    }

    fn statistics(&self) -> Statistics {
        vec![("attempts", self.attempt_count as u64), ("work", self.work())]
    }
}
