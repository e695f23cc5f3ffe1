//! The parameters of PDR.

use latchproof_aig::Signal;
use latchproof_engine::Work;

use crate::strategy::Strategy;

/// The parameters of a [`Pdr`](crate::Pdr).
#[derive(Clone, Debug)]
pub struct PdrOptions {
    /// The seed of the literal order in generalisation, and of the cache's unconstrained inputs.
    pub seed: u64,
    /// Block counterexamples to generalisation (CTGs). The limits grow with the obligation's activity.
    pub ctg: bool,
    /// Cache the transitions of satisfiable queries, and answer later queries from the cache.
    pub cache_transitions: bool,
    /// Localisation: omit each latch from cubes until a spurious counterexample depends on it.
    pub abstraction: bool,
    /// Allow gates that read only latches in cubes. Incompatible with `abstraction`.
    pub internal_signals: bool,
    /// Words of latches, lowest bit first. A lemma about one bit of some of them is tried for the other bits.
    pub words: Vec<Vec<Signal>>,
    /// The last frame in which bad states are blocked.
    pub max_depth: usize,
    /// Replaces the built-in generalisation.
    pub strategy: Option<Strategy>,
    /// The factor in (0, 1] by which the state variables' activities decay with each new lemma.
    pub variable_activity_decay: f32,
    /// The factor in (0, 1] by which an obligation's activity decays with each frame that it advances.
    pub obligation_activity_decay: f32,
    /// The obligation activity from which the predecessors of a CTG are blocked recursively.
    pub recursive_ctg_activity_threshold: f32,
    /// The percentage of generalisations that drop literals in random order instead of by activity.
    pub shuffle_percent: u64,
    /// The initial minimum budget of a SAT query, which may exceed the budget of the call of `run`.
    pub min_query_budget: Work,
    /// The capacity of the transition cache, in blocks of 512 transitions; at least 2 are used.
    pub max_cache_blocks: usize,
}

impl Default for PdrOptions {
    fn default() -> PdrOptions {
        PdrOptions {
            seed: 0,
            ctg: true,
            cache_transitions: true,
            abstraction: false,
            internal_signals: false,
            words: Vec::new(),
            max_depth: usize::MAX,
            strategy: None,
            variable_activity_decay: 0.9,
            obligation_activity_decay: 0.6,
            recursive_ctg_activity_threshold: 40.0,
            shuffle_percent: 10,
            min_query_budget: 1 << 21,
            max_cache_blocks: 64,
        }
    }
}
