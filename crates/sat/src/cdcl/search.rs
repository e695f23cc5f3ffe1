//! The CDCL loop, with Glucose-style restarts and trail reuse.

use latchproof_engine::Work;

use super::CdclSolver;
use super::clauses::Glue;
use crate::{Literal, SolveResult};

/// The minimum number of conflicts between two restarts.
const RESTART_INTERVAL: u64 = 10;
/// A restart is due when the fast glue average exceeds the slow one by this factor.
const RESTART_MARGIN: f64 = 1.1;
/// The windows of the fast and the slow glue average, in conflicts.
const GLUE_WINDOWS: [u64; 2] = [33, 100_000];

impl CdclSolver {
    pub(super) fn backtrack(&mut self, level: usize) {
        self.order.on_unassign(self.trail.literals_above(level));
        self.trail.backtrack(level);
    }

    pub(super) fn search(&mut self, end: Work) -> SolveResult {
        while !self.is_inconsistent {
            if let Some(conflict) = self.propagate() {
                self.is_inconsistent = self.trail.decision_level() == 0;
                if !self.is_inconsistent {
                    let glue = self.analyse_conflict(conflict);
                    self.record_conflict(glue);
                    if self.work > end || self.stop.is_requested() {
                        return SolveResult::Unknown;
                    }
                }
            } else if self.conflict_count >= self.next_reduction && self.trail.decision_level() == 0 {
                self.collect_garbage();
            } else if self.conflict_count >= self.next_reduction {
                self.backtrack(0);
            } else if let Some(&assumption) = self.assumptions.get(self.trail.decision_level()) {
                if self.trail.is_false(assumption) {
                    self.analyse_final(assumption);
                    return SolveResult::Unsatisfiable;
                }
                self.trail.decide(assumption);
            } else if let Some(decision) = self.order.pick_decision(&self.trail, &mut self.work) {
                if self.is_restart_due() { self.restart(decision) } else { self.trail.decide(decision) }
            } else {
                return SolveResult::Satisfiable;
            }
        }
        SolveResult::Unsatisfiable
    }

    fn record_conflict(&mut self, glue: Glue) {
        self.conflict_count += 1;
        for (mean, window) in self.mean_glue.iter_mut().zip(GLUE_WINDOWS) {
            *mean += (f64::from(glue.0) - *mean) / self.conflict_count.min(window) as f64;
        }
    }

    fn is_restart_due(&self) -> bool {
        self.conflict_count >= self.next_restart && self.mean_glue[0] > RESTART_MARGIN * self.mean_glue[1]
    }

    /// Restarts with trail reuse: keeps the decisions that have a higher priority than `next`.
    fn restart(&mut self, next: Literal) {
        self.next_restart = self.conflict_count + RESTART_INTERVAL;
        let is_outranked = |&level: &usize| self.order.has_higher_priority(next, self.trail.literals_above(level)[0]);
        if let Some(level) = (self.assumptions.len()..self.trail.decision_level()).find(is_outranked) {
            self.backtrack(level);
        }
    }
}
