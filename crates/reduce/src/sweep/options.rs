//! The settings of a sweep.

use latchproof_engine::Work;

/// Which equivalences to look for. Each kind costs more than the one before, and is cheaper after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepKind {
    /// Between the bad signals and 0, in the reachable states. That is plain induction.
    Properties,
    /// Between latches, in the reachable states: latch correspondence.
    Latches,
    /// Between any nodes, in every state: SAT sweeping.
    Combinational,
    /// Between any nodes, in the reachable states: signal correspondence.
    Sequential,
}

/// The settings of a [`Sweep`](crate::Sweep).
#[derive(Clone, Copy, Debug)]
pub struct SweepOptions {
    /// The seed of the simulation patterns.
    pub seed: u64,
    /// The work limit of one SAT query. A candidate that exceeds it is dropped.
    pub query_budget: Work,
}

impl Default for SweepOptions {
    fn default() -> SweepOptions {
        SweepOptions { seed: 0, query_budget: 1_000_000 }
    }
}

/// The states in which a round proves its candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CheckKind {
    /// All states.
    Combinational,
    /// The initial states.
    BaseCase,
    /// The successors of states in which all candidates and the constraints hold.
    InductiveStep,
}
