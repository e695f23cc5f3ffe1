//! Word-level generalisation: a lemma about one bit of some words is tried for their other bits.
//!
//! A data path treats the bits of a word alike. If `valid && copy[3] && !data[3]` is blocked, the same cube is
//! probably blocked for every bit and in both polarities, which together state the predicate `!valid || copy == data`.
//! Each copy takes one query, where finding it through an obligation would take dozens.

use latchproof_aig::Signal;
use latchproof_cnf::Encoding;
use latchproof_sat::{Literal, PerVariable, Solver};

use crate::Pdr;
use crate::frames::Frame;
use crate::queries::{Paused, QueryKind};

/// Narrower words are taken for control state.
const MIN_WORD_WIDTH: usize = 4;
/// Replication in one direction ends after this many consecutive bits for which the cube is not blocked.
const MAX_CONSECUTIVE_FAILURES: usize = 2;

#[derive(Clone, Copy)]
struct BitLocation {
    word: usize,
    index: usize,
}

/// The words over the latches of an encoding.
pub(crate) struct WordTable {
    words: Vec<Vec<Literal>>,
    locations: PerVariable<Option<BitLocation>>,
}

impl WordTable {
    pub fn new(encoding: &Encoding, words: &[Vec<Signal>]) -> WordTable {
        let words =
            Vec::from_iter(words.iter().filter(|word| word.len() >= MIN_WORD_WIDTH).map(|word| encoding.clause(word)));
        let mut locations = PerVariable::new(encoding.definitions.variable_count(), None);
        for (word, bits) in words.iter().enumerate() {
            bits.iter()
                .enumerate()
                .for_each(|(index, bit)| _ = locations[bit.variable()].get_or_insert(BitLocation { word, index }));
        }
        WordTable { words, locations }
    }

    /// The sets of literals of `cube` that may be one bit slice of a data path. Each is the only literal of its word.
    fn list_slices(&self, cube: &[Literal]) -> Vec<Vec<(Literal, BitLocation)>> {
        let mut bits =
            Vec::from_iter(cube.iter().filter_map(|&literal| Some((literal, self.locations[literal.variable()]?))));
        bits.sort_by_key(|(_, location)| location.word);
        let words = bits.chunk_by(|left, right| left.1.word == right.1.word);
        let mut single_bits = Vec::from_iter(words.filter(|bits| bits.len() == 1).map(|bits| bits[0]));
        single_bits.sort_by_key(|(_, location)| location.index);
        let aligned = single_bits.chunk_by(|left, right| left.1.index == right.1.index).max_by_key(|bits| bits.len());
        let mut slices =
            Vec::from_iter(aligned.filter(|bits| 1 < bits.len() && bits.len() < single_bits.len()).map(<[_]>::to_vec));
        slices.extend(Some(single_bits).filter(|bits| !bits.is_empty()));
        slices
    }

    /// `cube` with each literal of `slice` moved by `offset` within its word, and inverted if `invert` is set.
    fn shift_cube(
        &self,
        cube: &[Literal],
        slice: &[(Literal, BitLocation)],
        offset: isize,
        invert: bool,
    ) -> Option<Vec<Literal>> {
        let mut shifted =
            Vec::from_iter(cube.iter().copied().filter(|&literal| slice.iter().all(|bit| bit.0 != literal)));
        for &(literal, BitLocation { word, index }) in slice {
            let target = *self.words[word].get(index.checked_add_signed(offset)?)?;
            shifted.push(target ^ (invert != (literal != self.words[word][index])));
        }
        shifted.sort_unstable();
        let is_cube =
            !shifted[0].is_constant() && shifted.windows(2).all(|pair| pair[0].variable() != pair[1].variable());
        is_cube.then_some(shifted)
    }
}

impl<S: Solver> Pdr<S> {
    /// Adds the copies of `cube` for other bits that are blocked at `frame`, where `cube` is.
    pub(crate) fn replicate_lemma(&mut self, cube: &[Literal], frame: Frame) -> Result<(), Paused> {
        for slice in self.word_table.list_slices(cube) {
            let mut blocked_count = 0;
            for (direction, first_distance, invert) in [(1, 1, false), (-1, 1, false), (1, 0, true), (-1, 1, true)] {
                let (mut distance, mut failure_count) = (first_distance, 0);
                // Until a copy has succeeded, one failure is enough to show that this is no slice.
                while failure_count < if blocked_count == 0 { 1 } else { MAX_CONSECUTIVE_FAILURES }
                    && (blocked_count > 0 || !invert)
                {
                    let copy = self.word_table.shift_cube(cube, &slice, direction * distance, invert);
                    let is_blocked = copy.map_or(Ok(false), |copy| self.try_add_copy(&copy, frame))?;
                    (blocked_count, failure_count) =
                        if is_blocked { (blocked_count + 1, 0) } else { (blocked_count, failure_count + 1) };
                    distance += 1;
                }
            }
            if blocked_count > 0 {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether `cube` is blocked at `frame`, and makes a lemma of it if it is not one yet.
    fn try_add_copy(&mut self, cube: &[Literal], frame: Frame) -> Result<bool, Paused> {
        if self.state_space.intersects_initial_states(cube) {
            return Ok(false);
        }
        if self.frames.find_highest_subsuming_frame(cube, frame).is_some() {
            return Ok(true);
        }
        let Some(inductive) = self.check_relative_induction_cached(QueryKind::Push, cube, frame)? else {
            return Ok(false);
        };
        self.counters.replicated_lemmas += 1;
        self.add_lemma(inductive);
        Ok(true)
    }
}
