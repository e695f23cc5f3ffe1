//! Linear equalities modulo a power of two.

use std::collections::BTreeMap;

use latchproof_aig::{Builder, Graph, Node, Signal, Simulator};

use crate::build_majority;

/// `constant + Σ coefficient × leaf == 0` modulo `2^width`, where each leaf is 0 or 1.
///
/// A word is a run of leaves whose coefficients double, so the form does not depend on how leaves are grouped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinearEquality {
    /// The exponent of the modulus, from 1 to 64.
    pub width: u32,
    /// The coefficients that are not 0, as signed residues.
    pub coefficients: BTreeMap<Node, i64>,
    /// The constant term, as a signed residue.
    pub constant: i64,
}

/// The residue of `value` modulo `2^width` that is nearest to 0.
pub fn sign_extend(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// The digits 1 and -1 of the non-adjacent form of `value` modulo `2^width`, as masks.
fn split_digits(value: i64, width: u32) -> [u64; 2] {
    let value = i128::from(sign_extend(value, width));
    let triple = 3 * value;
    [triple & !value, value & !triple].map(|digits| (digits >> 1) as u64 & u64::MAX >> (64 - width))
}

/// The additions and subtractions of shifted operands that a multiplication by `value` modulo `2^width` needs.
pub fn count_nonzero_digits(value: i64, width: u32) -> u32 {
    split_digits(value, width).into_iter().map(u64::count_ones).sum()
}

impl LinearEquality {
    /// The equality `constant == 0`.
    pub fn new(width: u32, constant: i64) -> LinearEquality {
        LinearEquality { width, coefficients: BTreeMap::new(), constant: sign_extend(constant, width) }
    }

    /// Adds `coefficient × bit`, where `bit` is a constant, a leaf or the inverse of one.
    pub fn add_bit(&mut self, bit: Signal, mut coefficient: i64) {
        if bit.is_inverted() {
            self.constant = sign_extend(self.constant.wrapping_add(coefficient), self.width);
            coefficient = coefficient.wrapping_neg();
        }
        if !bit.is_constant() {
            let sum = self.coefficients.remove(&bit.node()).unwrap_or(0).wrapping_add(coefficient);
            self.coefficients.extend(Some((bit.node(), sign_extend(sum, self.width))).filter(|&(_, sum)| sum != 0));
        }
    }

    /// Adds `coefficient × word`, for an unsigned word with the lowest bit first.
    pub fn add_word(&mut self, word: impl IntoIterator<Item = Signal>, coefficient: i64) {
        word.into_iter().zip(0..64).for_each(|(bit, index)| self.add_bit(bit, coefficient << index));
    }

    /// Lowers `width` to the least at which the sum cannot wrap around to 0, which keeps the meaning.
    pub fn narrow(&mut self) {
        let extremes = [i64::min, i64::max].map(|select| {
            let terms = self.coefficients.values().map(|&coefficient| i128::from(select(coefficient, 0)));
            (i128::from(self.constant) + terms.sum::<i128>()).unsigned_abs()
        });
        let mut narrowed =
            LinearEquality::new(self.width.min(1 + extremes[0].max(extremes[1]).max(1).ilog2()), self.constant);
        self.coefficients.iter().for_each(|(leaf, &coefficient)| narrowed.add_bit(leaf.signal(), coefficient));
        *self = narrowed;
    }

    /// The equality as logic: a column of full adders for each bit of the sum, and the test that all are 0.
    pub fn build(&self, builder: &mut Builder) -> Signal {
        let mut columns = vec![Vec::new(); self.width as usize + 1];
        let mut constant = self.constant;
        for (&leaf, &coefficient) in &self.coefficients {
            let [positive, negative] = split_digits(coefficient, self.width);
            // -leaf == !leaf - 1
            constant = constant.wrapping_sub(negative as i64);
            for index in (0..self.width as usize).filter(|index| (positive | negative) >> index & 1 == 1) {
                columns[index].push(leaf.signal() ^ (negative >> index & 1 == 1));
            }
        }
        (0..self.width as usize).fold(Signal::TRUE, |lower_bits_are_zero, index| {
            let mut column = std::mem::take(&mut columns[index]);
            column.extend(Some(Signal::TRUE).filter(|_| constant >> index & 1 == 1));
            let mut sum = column.first().copied().unwrap_or(Signal::FALSE);
            for pair in column.get(1..).unwrap_or_default().chunks(2) {
                let (first, second) = (pair[0], pair.get(1).copied().unwrap_or(Signal::FALSE));
                columns[index + 1].push(build_majority(builder, sum, first, second));
                let partial = builder.xor(sum, first);
                sum = builder.xor(partial, second);
            }
            builder.and(lower_bits_are_zero, !sum)
        })
    }

    /// The equality from which [`build`](Self::build) makes `signal`, if there is one. `builder` must hold `signal`.
    pub fn recognise(builder: &mut Builder, signal: Signal) -> Option<LinearEquality> {
        let graph = builder.graph();
        let sum_bits = find_sum_bits(graph, signal)?;
        let cone = graph.cone([signal]);
        let leaves = Vec::from_iter(graph.leaves().filter(|&leaf| cone[leaf]));

        // The sum is linear, so its value with one leaf at 1 gives that leaf's coefficient. Run 63 has none at 1.
        let mut equality = LinearEquality::new(sum_bits.len() as u32, 0);
        let mut simulator = Simulator::new(graph);
        for batch in leaves.chunks(63) {
            batch.iter().enumerate().for_each(|(run, &leaf)| simulator.set(leaf, 1 << run));
            simulator.evaluate(graph);
            let read_sum = |run: usize| {
                sum_bits.iter().rev().fold(0, |sum: i64, &bit| sum << 1 | (simulator.word(bit) >> run & 1) as i64)
            };
            equality.constant = sign_extend(read_sum(63), equality.width);
            for (run, leaf) in batch.iter().enumerate() {
                equality.add_bit(leaf.signal(), read_sum(run).wrapping_sub(read_sum(63)));
            }
            batch.iter().for_each(|&leaf| simulator.set(leaf, 0));
        }
        (equality.build(builder) == signal).then_some(equality)
    }
}

/// The bits, lowest first, that `signal` tests for 0, if it is a chain of 2 to 64 conjuncts.
fn find_sum_bits(graph: &Graph, signal: Signal) -> Option<Vec<Signal>> {
    let is_chain = |signal: Signal| {
        !signal.is_inverted()
            && graph.operands(signal.node()).is_some()
            && graph.as_multiplexer(signal.node()).is_none()
    };
    let count_cone = |signal: Signal| {
        let cone = graph.cone([signal]);
        graph.nodes().filter(|&node| cone[node]).count()
    };
    let (mut sum_bits, mut rest) = (Vec::new(), signal);
    while is_chain(rest) && sum_bits.len() < 64 {
        let mut operands = graph.operands(rest.node())?;
        // The lower bits are the larger chain or, at its end, the smaller function.
        let has_chain = operands.into_iter().any(is_chain);
        operands.sort_by_cached_key(|&operand| (is_chain(operand), count_cone(operand)));
        sum_bits.push(!operands[usize::from(!has_chain)]);
        rest = operands[usize::from(has_chain)];
    }
    sum_bits.push(!rest);
    sum_bits.reverse();
    (2..=64).contains(&sum_bits.len()).then_some(sum_bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logic_agrees_with_arithmetic_and_is_recognised() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut builder = Builder::new(12, 0);
            let bits = Vec::from_iter(builder.graph().inputs().map(Node::signal));
            let (width, constant) = ([4, 5, 64][random.usize(..3)], random.i64(-9..=9));
            let factors = [1, -1, random.i64(-7..=7)];
            let mut equality = LinearEquality::new(width, constant);
            bits.chunks(4).zip(factors).for_each(|(word, factor)| equality.add_word(word.iter().copied(), factor));
            equality.narrow();
            let signal = equality.build(&mut builder);

            let mut simulator = Simulator::new(builder.graph());
            bits.iter().for_each(|bit| simulator.set(bit.node(), random.u64(..)));
            simulator.evaluate(builder.graph());
            for run in 0..64 {
                let read =
                    |word: &[Signal]| word.iter().rev().fold(0, |sum, &bit| sum << 1 | simulator.word(bit) >> run & 1);
                let sum: i64 = bits.chunks(4).zip(factors).map(|(word, factor)| factor * read(word) as i64).sum();
                assert_eq!(simulator.word(signal) >> run & 1 == 1, sign_extend(sum + constant, width) == 0);
            }
            assert_eq!(LinearEquality::recognise(&mut builder, signal), Some(equality), "seed {seed}");
        }
    }
}
