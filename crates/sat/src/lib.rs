//! SAT queries about a circuit: the [`Solver`] trait and its implementations.
//!
//! The circuit is a set of [`GateDefinitions`]: free variables, and gates that are functions of earlier variables. A
//! solver loads a gate when a query first reads it. It also holds ordinary clauses, each in a [`ClauseGroup`] that
//! selects the queries it applies to.
//!
//! | Solver | Module | Used for |
//! |---|---|---|
//! | [`CircuitSolver`], `--sat kernel` | `circuit` | Many short queries: PDR, k-induction, preprocessing |
//! | [`CnfSolverAdapter::cdcl`], `--sat marathon` | `cdcl` | Few long queries: BMC |
//! | [`CnfSolverAdapter::cadical`] | `cadical` | Resolution proofs for interpolation |
//! | [`CnfSolverAdapter::varisat`] | `varisat` | The test oracle; it also produces proofs |
//!
//! `circuit` and `cdcl` are both CDCL solvers, with different data structures. Corresponding files and functions have
//! the same names: `search`, `propagate`, `analyse`, `simplify`, `trail`, `clauses` and `order`.

mod adapter;
mod cadical;
mod cdcl;
mod circuit;
mod cnf_solver;
mod definitions;
mod literal;
mod proof;
mod varisat;

use std::rc::Rc;

pub use adapter::CnfSolverAdapter;
pub use circuit::{CircuitSolver, CircuitSolverOptions};
pub use definitions::{DefinitionClauses, GateDefinitions, VariableOrigin};
use latchproof_engine::Work;
pub use literal::{Literal, PerLiteral, PerVariable, Variable};
pub use proof::{ClauseSource, ProofProducingSolver, ProofStep, ResolutionProof};

/// An ordered label on clauses and queries. A clause is enabled in a query if `clause group >= query group`. PDR uses
/// one group for each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClauseGroup(pub u32);

impl ClauseGroup {
    /// The group of a clause that is enabled in every query.
    pub const PERMANENT: ClauseGroup = ClauseGroup(u32::MAX);
}

/// The index of a clause among those added to a solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClauseId(pub u32);

/// The parameters of one call of [`Solver::solve`].
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// A short label for logs and cross-checks.
    pub purpose: &'static str,
    /// Clauses of lower groups are disabled.
    pub group: ClauseGroup,
    /// Literals that must be true. Cores prefer the earlier ones.
    pub assumptions: &'a [Literal],
    /// A clause that applies to this query alone.
    pub temporary: Option<&'a [Literal]>,
    /// The work after which the solver may return [`SolveResult::Unknown`].
    pub budget: Work,
}

impl<'a> Query<'a> {
    /// A query over the permanent clauses, with no temporary clause and an unlimited budget.
    pub fn new(purpose: &'static str, assumptions: &'a [Literal]) -> Query<'a> {
        Query { purpose, group: ClauseGroup::PERMANENT, assumptions, temporary: None, budget: Work::MAX }
    }
}

/// The result of a [`Query`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolveResult {
    /// There is a model; see [`Solver::value`].
    Satisfiable,
    /// There is no model; see [`Solver::in_core`].
    Unsatisfiable,
    /// The budget ran out or a stop was requested.
    Unknown,
}

/// An incremental solver. Every call must be given the same `definitions`, which may grow between calls.
///
/// A model or core is valid until the next call that takes `&mut self`.
pub trait Solver {
    /// Adds a clause that is enabled in queries of `group` and lower groups.
    fn add_clause(&mut self, definitions: &GateDefinitions, clause: &[Literal], group: ClauseGroup) -> ClauseId;

    /// Moves `clause` to the higher `group`.
    fn promote_clause(&mut self, clause: ClauseId, group: ClauseGroup);

    /// Declares `clause` redundant (implied by other clauses), so that the solver may delete it.
    fn release_clause(&mut self, clause: ClauseId);

    /// Decides whether the enabled clauses are satisfiable under the query's assumptions.
    fn solve(&mut self, definitions: &GateDefinitions, query: &Query) -> SolveResult;

    /// The value of `literal` in the model, which may be partial.
    ///
    /// Assigning each unassigned free variable its [default](GateDefinitions::default_literal) completes the model. The
    /// assumptions and one literal of the temporary clause are true and *justified*: each [definition
    /// clause](GateDefinitions::definition_clauses) of a true literal in their cones has a true literal. These gates
    /// therefore keep their values in every completion. Gates outside these cones may have any value.
    fn value(&self, literal: Literal) -> Option<bool>;

    /// Calls `visit` with each literal whose [value](Self::value) is true.
    fn for_each_true_literal(&self, visit: impl FnMut(Literal));

    /// Whether `assumption` is in the unsatisfiable core.
    fn in_core(&self, assumption: Literal) -> bool;

    /// A group, at least the query's, in which the core is still unsatisfiable.
    fn core_group(&self) -> ClauseGroup;

    /// The total work done.
    fn work(&self) -> Work;

    /// The total number of conflicts, or 0 if the solver does not report it.
    fn conflict_count(&self) -> u64 {
        0
    }

    /// The estimated memory usage in bytes.
    fn memory(&self) -> usize;
}

/// Makes solvers for an engine that needs more than one.
pub type SolverFactory<S> = Rc<dyn Fn() -> S>;

/// A fixed seed, so that property tests are reproducible.
#[cfg(test)]
fn create_proptest_config() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0);
    proptest::test_runner::Config { rng_seed, cases: 64, failure_persistence: None, ..Default::default() }
}
