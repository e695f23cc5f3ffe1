//! Recovering words from a circuit without names, whatever the order and polarity of its latches.
//!
//! Flipping bit `i` of a counter or an accumulator changes its next value by `2^i`, which changes a run of
//! bits from `i` upwards. Where the run has length two it shows bit `i + 1`, and the two bits then differ in
//! value, which gives their relative polarity. A register that is only loaded is found through a source that
//! it shares with such a word.

use std::collections::BTreeMap;

use latchproof_aig::{Circuit, Node, Signal, Simulator};
use latchproof_engine::Work;

use super::Word;

/// The recovery simulates the circuit several times for each leaf, and is skipped if leaves times nodes exceed this.
const MAX_PROBED_NODES: usize = 20_000_000;
/// Each probe simulates this many times 64 patterns.
const BATCH_COUNT: usize = 4;
/// A flip that changes more latches than this has changed a control signal, or started a long carry.
const MAX_CHANGED_LATCHES: u32 = 4;
/// The patterns that must agree on the polarity of a link.
const MIN_AGREEING_PATTERNS: u32 = 5;

/// The values of one signal in all patterns.
type Patterns = [u64; BATCH_COUNT];

fn count_patterns(patterns: Patterns) -> u32 {
    patterns.into_iter().map(u64::count_ones).sum()
}

fn combine(left: Patterns, right: Patterns, operation: impl Fn(u64, u64) -> u64) -> Patterns {
    std::array::from_fn(|batch| operation(left[batch], right[batch]))
}

/// What flipping one leaf does.
struct Probe {
    /// The next value of each latch without the flip.
    next_values: Vec<Patterns>,
    /// Each latch whose next value changes, with the patterns in which it does.
    changes: Vec<(usize, Patterns)>,
}

impl Probe {
    fn find_changes(&self, latch: usize) -> Patterns {
        self.changes.iter().find(|&&(changed, _)| changed == latch).map_or([0; BATCH_COUNT], |&(_, patterns)| patterns)
    }

    /// The patterns in which exactly `count` latches change.
    fn select_by_change_count(&self, count: u32) -> Patterns {
        std::array::from_fn(|batch| {
            // `at_least[k]` has the patterns in which at least `k` latches change.
            let mut at_least = [0; MAX_CHANGED_LATCHES as usize + 2];
            at_least[0] = !0;
            for (_, patterns) in &self.changes {
                (1..at_least.len()).rev().for_each(|k| at_least[k] |= at_least[k - 1] & patterns[batch]);
            }
            at_least[count as usize] & !at_least[count as usize + 1]
        })
    }
}

/// Evidence that `upper` is the bit above some latch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    changed_count: u32,
    /// Whether the patterns disagree on the polarity. They do for the top bit, where a longer run is cut off.
    is_to_top_bit: bool,
    upper: usize,
    /// Whether the two latches have opposite polarities.
    is_inverted: bool,
    /// A pattern in which the carry reaches `upper`.
    pattern: usize,
}

struct Recovery<'a> {
    circuit: &'a Circuit,
    simulator: Simulator,
    work: &'a mut Work,
    /// Whether each latch can keep or update its own value, as each bit of a counter does.
    reads_itself: Vec<bool>,
    upper_bits: Vec<Option<Link>>,
    has_lower_bit: Vec<bool>,
}

pub(super) fn recover_words(circuit: &Circuit, random: &mut fastrand::Rng, work: &mut Work) -> Vec<Word> {
    let (graph, latch_count) = (&circuit.graph, circuit.latches.len());
    if graph.leaves().len() * graph.node_count() > MAX_PROBED_NODES {
        return Vec::new();
    }
    let mut recovery = Recovery {
        circuit,
        simulator: Simulator::new(graph),
        work,
        reads_itself: Vec::new(),
        upper_bits: vec![None; latch_count],
        has_lower_bit: vec![false; latch_count],
    };
    let uniform = Vec::from_iter(graph.leaves().map(|_| std::array::from_fn(|_| random.u64(..))));
    let next_values = recovery.simulate(&uniform, None);
    let mut probe = Probe { next_values, changes: Vec::new() };
    let changes = Vec::from_iter(graph.leaves().map(|leaf| recovery.flip(&uniform, &probe.next_values, leaf)));
    let latch_changes = &changes[graph.input_count()..];
    recovery.reads_itself =
        (0..latch_count).map(|latch| latch_changes[latch].iter().any(|change| change.0 == latch)).collect();

    // Links that many uniform patterns agree on come first, the least ambiguous ones before the others.
    let (mut links, mut starts) = (Vec::new(), Vec::new());
    for (latch, changes) in latch_changes.iter().enumerate() {
        probe.changes.clone_from(changes);
        let strong_links = recovery.list_links(&probe, latch, 2 * MIN_AGREEING_PATTERNS);
        links.extend(strong_links.into_iter().filter(|link| !link.is_to_top_bit).map(|link| (link, latch)));
        starts.extend(recovery.list_links(&probe, latch, 1).first().map(|&link| (link, latch)));
    }
    links.sort_unstable();
    links.into_iter().for_each(|(link, latch)| _ = recovery.try_link(latch, link));
    starts.sort_by_key(|&(link, latch)| (recovery.upper_bits[latch].is_none(), link.changed_count));
    starts.into_iter().for_each(|(link, latch)| recovery.climb_chain(latch, link, uniform.clone(), random));

    let mut words = Vec::from_iter((0..latch_count).filter_map(|latch| recovery.read_word(latch)));
    words.extend(find_loaded_words(circuit, &words, probe, changes));
    words
}

impl Recovery<'_> {
    /// The next value of each latch, for these values of the leaves.
    fn simulate(&mut self, leaves: &[Patterns], flipped: Option<Node>) -> Vec<Patterns> {
        let graph = &self.circuit.graph;
        let mut next_values = vec![[0; BATCH_COUNT]; graph.latch_count()];
        for batch in 0..BATCH_COUNT {
            for (leaf, patterns) in graph.leaves().zip(leaves) {
                self.simulator.set(leaf, if flipped == Some(leaf) { !patterns[batch] } else { patterns[batch] });
            }
            self.simulator.evaluate(graph);
            for (patterns, latch) in next_values.iter_mut().zip(&self.circuit.latches) {
                patterns[batch] = self.simulator.word(latch.next);
            }
        }
        *self.work += (BATCH_COUNT * graph.node_count() / 2) as Work;
        next_values
    }

    fn flip(&mut self, leaves: &[Patterns], next_values: &[Patterns], leaf: Node) -> Vec<(usize, Patterns)> {
        let flipped = self.simulate(leaves, Some(leaf));
        let changes = flipped.into_iter().zip(next_values).map(|(new, &old)| combine(new, old, |new, old| new ^ old));
        changes.enumerate().filter(|&(_, patterns)| count_patterns(patterns) > 0).collect()
    }

    /// The latches that may be the bit above `latch`, given the effect of flipping it.
    fn list_links(&self, probe: &Probe, latch: usize, min_pattern_count: u32) -> Vec<Link> {
        let own_changes = probe.find_changes(latch);
        let mut links: Vec<Link> = Vec::new();
        let mut is_decided = vec![false; probe.changes.len()];
        for changed_count in 2..=MAX_CHANGED_LATCHES {
            let selected =
                combine(own_changes, probe.select_by_change_count(changed_count), |left, right| left & right);
            for (&(upper, changes), is_decided) in probe.changes.iter().zip(&mut is_decided) {
                let patterns = combine(selected, changes, |left, right| left & right);
                if upper == latch || *is_decided || count_patterns(patterns) < min_pattern_count {
                    continue;
                }
                *is_decided = true;
                let differs = combine(probe.next_values[latch], probe.next_values[upper], |left, right| left ^ right);
                let differing_count = count_patterns(combine(patterns, differs, |left, right| left & right));
                let is_to_top_bit = ![0, count_patterns(patterns)].contains(&differing_count);
                if self.reads_itself[upper] && !(is_to_top_bit && self.upper_bits[upper].is_some()) {
                    let batch = patterns.iter().position(|&batch| batch != 0).unwrap_or_default();
                    let pattern = 64 * batch + patterns[batch].trailing_zeros() as usize;
                    links.push(Link {
                        changed_count,
                        is_to_top_bit,
                        upper,
                        is_inverted: differing_count == 0,
                        pattern,
                    });
                }
            }
        }
        links.sort_unstable();
        links
    }

    fn try_link(&mut self, latch: usize, link: Link) -> bool {
        let is_cycle = self.list_chain(link.upper).any(|above| above == latch);
        let is_free = self.upper_bits[latch].is_none() && !self.has_lower_bit[link.upper] && !is_cycle;
        if is_free {
            (self.upper_bits[latch], self.has_lower_bit[link.upper]) = (Some(link), true);
        }
        is_free
    }

    /// `latch` and the bits above it.
    fn list_chain(&self, latch: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(latch), |&lower| self.upper_bits[lower].map(|link| link.upper))
    }

    /// Uniform patterns seldom carry into the upper bits of a counter. If `lowest` starts a word, this climbs from
    /// it bit by bit, each time with variations of a pattern that carries that far. `start` gives the first pattern.
    fn climb_chain(&mut self, lowest: usize, start: Link, mut leaves: Vec<Patterns>, random: &mut fastrand::Rng) {
        let graph = &self.circuit.graph;
        if self.has_lower_bit[lowest] {
            return;
        }
        let (mut chain, mut last_link) = (vec![lowest], start);
        let mut is_fixed = vec![false; graph.latch_count()];
        loop {
            let (lower, highest) = (chain.len().checked_sub(2).map(|index| chain[index]), chain[chain.len() - 1]);
            for (index, patterns) in leaves.iter_mut().enumerate() {
                let value = (patterns[last_link.pattern / 64] >> (last_link.pattern % 64) & 1).wrapping_neg();
                let latch = index.checked_sub(graph.input_count());
                *patterns = std::array::from_fn(|batch| match latch {
                    Some(latch) if is_fixed[latch] => value,
                    Some(latch) if latch == highest || Some(latch) == lower => random.u64(..),
                    // The inputs of the first batch stay as they are, however many of them control the counter.
                    None if batch == 0 => value,
                    _ => value ^ (random.u64(..) & random.u64(..) & if batch == 1 { !0 } else { random.u64(..) }),
                });
            }
            let next_values = self.simulate(&leaves, None);
            let probe = Probe { changes: self.flip(&leaves, &next_values, graph.latch(highest).node()), next_values };
            let mut links = self.list_links(&probe, highest, MIN_AGREEING_PATTERNS).into_iter();
            let found = match self.upper_bits[highest] {
                Some(known) => links.find(|link| link.upper == known.upper),
                None => links.find(|&link| {
                    let is_plausible =
                        link.changed_count <= last_link.changed_count && !(link.is_to_top_bit && lower.is_none());
                    is_plausible && self.try_link(highest, link)
                }),
            };
            let Some(link) = found.filter(|link| !link.is_to_top_bit) else { return };
            lower.inspect(|&lower| is_fixed[lower] = true);
            chain.push(link.upper);
            last_link = link;
        }
    }

    /// The word whose lowest bit is `lowest`, in the polarity that inverts the fewest latches.
    fn read_word(&self, lowest: usize) -> Option<Word> {
        if self.has_lower_bit[lowest] || self.upper_bits[lowest].is_none() {
            return None;
        }
        let mut is_inverted = false;
        let word = Vec::from_iter(self.list_chain(lowest).map(|latch| {
            let bit = self.circuit.graph.latch(latch) ^ is_inverted;
            is_inverted ^= self.upper_bits[latch].is_some_and(|link| link.is_inverted);
            bit
        }));
        let invert = 2 * word.iter().filter(|bit| bit.is_inverted()).count() > word.len();
        let mut word = Vec::from_iter(word.into_iter().map(|bit| bit ^ invert));
        if self.list_chain(lowest).any(|latch| self.upper_bits[latch].is_some_and(|link| link.is_to_top_bit)) {
            let top_bit = word.last_mut()?;
            *top_bit = top_bit.node().signal();
        }
        Some(word)
    }
}

/// The registers outside `words` that share their sources, bit by bit, with one of `words`.
fn find_loaded_words(
    circuit: &Circuit,
    words: &[Word],
    mut probe: Probe,
    changes: Vec<Vec<(usize, Patterns)>>,
) -> Vec<Word> {
    let graph = &circuit.graph;
    let mut locations = graph.table(None);
    for (word_index, word) in words.iter().enumerate() {
        word.iter().enumerate().for_each(|(bit_index, bit)| locations[bit.node()] = Some((word_index, bit_index)));
    }
    // The bits of one register change in the same patterns: those in which it is loaded.
    let mut registers: BTreeMap<(usize, Patterns), BTreeMap<usize, Signal>> = BTreeMap::new();
    for changes in changes {
        probe.changes = changes;
        let located = probe.changes.iter().filter_map(|&(latch, _)| locations[graph.latch(latch).node()]);
        let Some((word_index, bit_index)) = located.min() else { continue };
        let unlocated = probe.changes.iter().filter(|&&(latch, _)| locations[graph.latch(latch).node()].is_none());
        // Of a sum, the bit that changes most often is the one with the weight of the source.
        if let Some(&(latch, patterns)) = unlocated.max_by_key(|&&(_, patterns)| count_patterns(patterns)) {
            registers.entry((word_index, patterns)).or_default().insert(bit_index, graph.latch(latch));
        }
    }
    let is_word = |bits: &BTreeMap<usize, Signal>| bits.len() > 2 && bits.keys().copied().eq(0..bits.len());
    registers.into_values().filter(is_word).map(|bits| bits.into_values().collect()).collect()
}
