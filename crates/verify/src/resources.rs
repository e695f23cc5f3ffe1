//! The limits of a check.

use latchproof_engine::Stop;

/// What a check may use.
#[derive(Clone, Debug)]
pub struct Resources {
    /// The number of threads that its queries are distributed over.
    pub threads: usize,
    /// Cancels the check.
    pub stop: Stop,
}

impl Default for Resources {
    fn default() -> Resources {
        Resources { threads: 1, stop: Stop::default() }
    }
}
