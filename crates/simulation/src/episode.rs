//! The parts of an episode that both engines share.

use fastrand::Rng;
use latchproof_aig::{Circuit, Node, Simulator, Word, broadcast};
use latchproof_engine::Work;

/// The maximum size of a trace, which limits the length of an episode.
const MAX_TRACE_BITS: usize = 1 << 26;

/// Returns the length of episode `number`, counted from 1. Lengths follow the ruler sequence 1 2 1 4 1 2 1 8 ..., which
/// gives each length about the same total time.
pub(crate) fn get_episode_length(circuit: &Circuit, min_length: usize, number: u64, max_depth: usize) -> usize {
    let max_length = (MAX_TRACE_BITS / (circuit.graph.input_count() + 256)).min(max_depth.saturating_add(1));
    (min_length << number.trailing_zeros()).min(max_length)
}

pub(crate) fn create_episode_rng(seed: u64, number: u64) -> Rng {
    Rng::with_seed(seed ^ number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

pub(crate) fn work_per_step(circuit: &Circuit) -> Work {
    (circuit.graph.node_count() / 2 + circuit.graph.leaves().len() + 10) as Work
}

/// 64 random reset states.
pub(crate) fn create_initial_states(circuit: &Circuit, random: &mut Rng) -> Simulator {
    let mut simulator = Simulator::new(&circuit.graph);
    for (node, latch) in circuit.graph.latches().zip(&circuit.latches) {
        simulator.set(node, latch.reset.constant().map_or_else(|| random.u64(..), broadcast));
    }
    simulator
}

pub(crate) fn extract_run(simulator: &Simulator, nodes: impl Iterator<Item = Node>, run: u32) -> Vec<bool> {
    nodes.map(|node| simulator.word(node.signal()) >> run & 1 == 1).collect()
}

/// In the runs of `pattern_mask`, an input has its `biased_value` with probability 31/32, so that resets stay inactive
/// and enables stay active.
pub(crate) struct InputBias {
    pub pattern_mask: Word,
    pub biased_value: Word,
}

impl InputBias {
    /// Returns the input's next values. They are uniform outside `pattern_mask & bias_mask`.
    pub fn sample(&self, bias_mask: Word, random: &mut Rng) -> Word {
        let (uniform, other) = (random.u64(..), random.u64(..));
        let sparse = other & other.rotate_left(13) & other.rotate_left(29) & other.rotate_left(47);
        self.biased_value ^ (uniform & (sparse | !(self.pattern_mask & bias_mask)))
    }
}
