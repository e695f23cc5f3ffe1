//! The tuning constants of the prover.

/// None of these affects the result.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    /// The minimum number of goals for each thread, since each thread loads all premises.
    pub min_goals_per_thread: usize,
    /// The number of goals in a batch of the local pass.
    pub batch_size: usize,
    /// The local pass needs at least this many batches, and ends at a batch whose cone exceeds the graph's size
    /// divided by this.
    pub min_batch_count: usize,
    /// A premise with a larger cone is not used in the local pass.
    pub max_local_premise_size: usize,
    /// The conflict limit of a query's first attempt.
    pub conflict_limit: i32,
}

pub(super) const THRESHOLDS: Thresholds = Thresholds {
    min_goals_per_thread: 200,
    batch_size: 128,
    min_batch_count: 8,
    max_local_premise_size: 1024,
    conflict_limit: 2_000,
};
