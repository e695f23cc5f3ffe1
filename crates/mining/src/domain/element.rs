//! What is true of all samples under one guard.

use latchproof_aig::{Signal, Simulator};

use super::affine::AffineRelations;
use super::equivalences::Equivalences;
use crate::templates::Templates;

/// The affine relations take this many runs of each batch. A relation that only others violate is refuted by SAT.
const AFFINE_RUNS_PER_BATCH: usize = 6;

/// Up to 64 states, one in each run of a simulator.
pub(crate) struct Samples<'a> {
    pub simulator: &'a Simulator,
    /// The constant 0, then each of [`Templates::signals`].
    signal_values: Vec<u64>,
    /// For each run that has been asked for, the value of each word and then 1.
    word_values: [Vec<i64>; 64],
    /// The affine relations take run 0 and the runs from this one on.
    first_affine_run: u32,
}

impl<'a> Samples<'a> {
    pub fn new(simulator: &'a Simulator, templates: &Templates, first_affine_run: u32) -> Samples<'a> {
        let signal_values =
            [0].into_iter().chain(templates.signals.iter().map(|&signal| simulator.word(signal))).collect();
        Samples { simulator, signal_values, word_values: std::array::from_fn(|_| Vec::new()), first_affine_run }
    }

    fn read_words(&mut self, templates: &Templates, run: u32) -> &[i64] {
        let values = &mut self.word_values[run as usize];
        if values.is_empty() {
            let append_bit = |value: i64, &bit: &Signal| value << 1 | (self.simulator.word(bit) >> run & 1) as i64;
            values.extend(templates.words.iter().map(|word| word.iter().rev().fold(0, append_bit)).chain([1]));
        }
        values
    }
}

#[derive(Clone)]
pub(crate) struct Element {
    pub equivalences: Equivalences,
    pub affine: AffineRelations,
    /// For each chain, the index of its strongest atom that holds; its length if none does.
    pub chain_indices: Vec<usize>,
}

impl Element {
    /// An element that becomes that of the first run of `mask` when it is joined with it.
    pub fn new(templates: &Templates, samples: &Samples, mask: u64) -> Element {
        Element {
            equivalences: Equivalences::new(
                &templates.class_keys,
                samples.signal_values[1..].iter().map(|value| value >> mask.trailing_zeros() & 1 == 1),
            ),
            affine: AffineRelations::new(templates.words.len()),
            chain_indices: vec![0; templates.chains.len()],
        }
    }

    /// Weakens the element so that it holds of the runs `mask`. Returns whether it changed.
    pub fn join(&mut self, templates: &Templates, samples: &mut Samples, mask: u64) -> bool {
        let mut is_changed = self.equivalences.join(&samples.signal_values, mask);
        for (chain, index) in templates.chains.iter().zip(&mut self.chain_indices) {
            while chain.atoms.get(*index).is_some_and(|&atom| samples.simulator.word(!atom) & mask != 0) {
                (*index, is_changed) = (*index + 1, true);
            }
        }
        let first = samples.first_affine_run;
        let runs = [0].into_iter().chain(first..64).chain(1..first).filter(|run| mask >> run & 1 == 1);
        let mut unchanged_count = 0;
        for run in runs {
            if self.affine.rows.is_empty() || unchanged_count == AFFINE_RUNS_PER_BATCH {
                break;
            }
            let is_weaker = self.affine.join(samples.read_words(templates, run));
            unchanged_count += usize::from(!is_weaker);
            is_changed |= is_weaker;
        }
        is_changed
    }
}
