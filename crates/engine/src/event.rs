//! Progress events and statistics.

use crate::Clause;

/// Named counters, in display order.
pub type Statistics = Vec<(&'static str, u64)>;

/// A step of progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// PDR has finished a round.
    Frames {
        /// The number of lemmas that hold up to each frame and no further, from frame 1.
        lemmas: Vec<usize>,
        /// The number of lemmas that hold in every frame.
        infinite: usize,
    },
    /// These clauses, with those reported and learnt before, are an inductive invariant.
    Lemmas(Vec<Clause>),
    /// No unsolved property fails in this step or earlier.
    SafeDepth(usize),
    /// Interpolation has computed an interpolant.
    Interpolant {
        /// The steps of the suffix.
        bound: usize,
        /// How many interpolants this bound has given, this one included.
        image: usize,
        /// The gates of the interpolant.
        gates: usize,
        /// The clauses of the refutation that came from the prefix.
        prefix_clauses: usize,
        /// The clauses of the refutation that came from the suffix.
        suffix_clauses: usize,
    },
    /// Interpolation has found a spurious counterexample and restarts.
    Restart {
        /// The new number of steps of the suffix.
        bound: usize,
    },
    /// An abstraction has been refined.
    Refined {
        /// The number of latches in the abstraction.
        visible: usize,
    },
    /// The circuit has been reduced to this size.
    Reduced {
        /// The latches that are left.
        latches: usize,
        /// The gates that are left.
        gates: usize,
    },
}
