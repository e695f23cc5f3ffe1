//! Backward retiming of a property through a chain of latches.
//!
//! If the bad signal is a latch that is not bad at reset, it fails in step `n + 1` exactly if its next-state function is
//! true in step `n`. Without constraints every trace can be extended, so that function can replace it. Engines need time
//! quadratic in the length of such a chain; this pass is linear.

use std::sync::Arc;

use latchproof_aig::{Circuit, NodeKind, Signal};
use latchproof_engine::{Invariant, Trace};
use rustc_hash::FxHashSet;

use crate::pass::{Reduction, WitnessMap};

/// Moves the only bad signal of a circuit without constraints to the start of its chain of latches. Returns `None` if
/// the chain has fewer than `min_length` latches. The latches stay, for [`extract_cone`](crate::extract_cone) to remove.
pub fn remove_delay_chain(original: &Arc<Circuit>, min_length: usize) -> Option<Reduction> {
    let (&[mut bad], []) = (original.bad_signals(), &original.constraints[..]) else { return None };
    let (mut chain, mut visited) = (Vec::new(), FxHashSet::default());
    while let NodeKind::Latch(index) = original.graph.kind(bad.node())
        && original.latches[index].reset.constant() == Some(bad.is_inverted())
        && visited.insert(index)
    {
        chain.push(bad);
        bad = original.latches[index].next ^ bad.is_inverted();
    }
    let create_circuit = || Circuit { bad: vec![bad], ..Circuit::clone(original) };
    (chain.len() >= min_length.max(1)).then(|| Reduction::new(create_circuit(), DelayChain { chain }))
}

struct DelayChain {
    /// The latch signals from the original bad signal backward.
    chain: Vec<Signal>,
}

impl WitnessMap for DelayChain {
    fn reconstruct_trace(&self, mut trace: Trace) -> Trace {
        let input_count = trace.inputs.first().map_or(0, Vec::len);
        trace.inputs.resize(trace.inputs.len() + self.chain.len(), vec![false; input_count]);
        trace
    }

    fn reconstruct_invariant(&self, invariant: &Invariant) -> Invariant {
        let mut invariant = invariant.clone();
        invariant.clauses.extend(self.chain.iter().map(|&signal| vec![!signal]));
        invariant
    }

    fn original_latch_index(&self, index: usize) -> Option<usize> {
        Some(index)
    }

    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        Some(leaf)
    }

    fn depth_offset(&self) -> usize {
        self.chain.len()
    }
}
