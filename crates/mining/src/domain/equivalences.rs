//! Constants and equivalences among signals, as a partition that samples refine.

use rustc_hash::FxHashMap;

/// For each signal, the first signal of its class. Index 0 is the constant 0, and signal `i` has index `i + 1`.
#[derive(Clone)]
pub(crate) struct Equivalences {
    representatives: Vec<u32>,
    /// The value of each signal in the first sample. Two signals of a class are equal if they agree in it, and else opposite.
    phases: Vec<bool>,
}

impl Equivalences {
    /// The partition of one sample, with a class for each of the signals' `keys`. That of key 0 is constant.
    pub fn new(keys: &[usize], values: impl Iterator<Item = bool>) -> Equivalences {
        let phases = Vec::from_iter([false].into_iter().chain(values));
        let mut classes = FxHashMap::default();
        let representatives =
            (0..).zip([&0].into_iter().chain(keys)).map(|(index, key)| *classes.entry(key).or_insert(index));
        Equivalences { representatives: representatives.collect(), phases }
    }

    /// Splits the classes by the runs `mask` of `values`, which starts with the constant. Returns whether any split.
    pub fn join(&mut self, values: &[u64], mask: u64) -> bool {
        let normalise = |index: usize| (values[index] ^ u64::from(self.phases[index]).wrapping_neg()) & mask;
        let mut new_classes = FxHashMap::default();
        for (index, representative) in self.representatives.iter_mut().enumerate() {
            if normalise(index) != normalise(*representative as usize) {
                *representative = *new_classes.entry((*representative, normalise(index))).or_insert(index as u32);
            }
        }
        !new_classes.is_empty()
    }

    /// The first signal of the class of `index`, and whether the two are opposite.
    pub fn find_representative(&self, index: usize) -> (usize, bool) {
        let representative = self.representatives[index] as usize;
        (representative, self.phases[index] != self.phases[representative])
    }
}
