//! The interface of a general-purpose incremental SAT solver.

use latchproof_engine::Work;

use crate::{Literal, SolveResult, Variable};

/// An incremental solver over plain clauses and assumptions. It has no notion of gates or clause groups.
pub(crate) trait CnfSolver {
    /// Adds a permanent clause.
    fn add_clause(&mut self, clause: &[Literal]);

    /// Solves under `assumptions`. `temporary` is a clause for this call only, with a fresh variable that the solver
    /// may use as its activation literal.
    fn solve(
        &mut self,
        assumptions: &[Literal],
        temporary: Option<(&[Literal], Variable)>,
        budget: Work,
    ) -> SolveResult;

    /// The value of `literal` in the model, which assigns every variable of a clause or assumption.
    fn value(&self, literal: Literal) -> Option<bool>;

    /// Whether `assumption` is in the unsatisfiable core.
    fn in_core(&self, assumption: Literal) -> bool;

    /// The total work done.
    fn work(&self) -> Work;

    /// The total number of conflicts, or 0 if the solver does not report it.
    fn conflict_count(&self) -> u64 {
        0
    }

    /// The estimated memory usage in bytes.
    fn memory(&self) -> usize;
}
