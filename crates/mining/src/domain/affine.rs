//! Affine equalities between words, modulo powers of two (Karr, 1976; Müller-Olm and Seidl, 2007).
//!
//! A *row* `[c_1, …, c_n, c_0]` stands for `c_1 x_1 + … + c_n x_n + c_0 == 0` modulo 2^64. An equality modulo 2^w is
//! a row whose entries are multiples of 2^(64 - w), so one module covers all widths, and parities too.

use latchproof_predicate::{count_nonzero_digits, sign_extend};

pub(crate) type Row = Vec<i64>;

/// The odd factors up to this are tried, to find the form of a row with the simplest coefficients.
const MAX_FACTOR: i64 = 31;

/// Generators of all rows that are true of the samples so far.
#[derive(Clone)]
pub(crate) struct AffineRelations {
    pub rows: Vec<Row>,
}

impl AffineRelations {
    /// The relations of no sample, among which is `1 == 0`.
    pub fn new(word_count: usize) -> AffineRelations {
        let make_unit = |index| (0..=word_count).map(|column| i64::from(column == index)).collect();
        AffineRelations { rows: (0..=word_count).map(make_unit).collect() }
    }

    /// Keeps the relations that hold of `sample`, which has each word's value and then 1. Returns whether any is lost.
    pub fn join(&mut self, sample: &[i64]) -> bool {
        let evaluate = |row: &Row| {
            row.iter().zip(sample).fold(0i64, |sum, (&left, &right)| sum.wrapping_add(left.wrapping_mul(right)))
        };
        if self.rows.iter().all(|row| evaluate(row) == 0) {
            return false;
        }
        let residues = Vec::from_iter(self.rows.iter().map(evaluate));
        let pivot =
            (0..residues.len()).min_by_key(|&index| residues[index].trailing_zeros()).expect("a row is violated");
        let (pivot_row, shift) = (self.rows[pivot].clone(), residues[pivot].trailing_zeros());
        let inverse = invert_odd(residues[pivot] >> shift);
        for (row, residue) in self.rows.iter_mut().zip(residues) {
            subtract_multiple(row, &pivot_row, (residue >> shift).wrapping_mul(inverse));
        }
        // The pivot survives modulo the power of two that divides its residue.
        self.rows[pivot] = pivot_row.into_iter().map(|entry| entry.checked_shl(64 - shift).unwrap_or(0)).collect();
        self.rows.retain(|row| row.iter().any(|&entry| entry != 0));
        true
    }
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration.
fn invert_odd(odd: i64) -> i64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(inverse))))
}

fn subtract_multiple(row: &mut [i64], other: &[i64], factor: i64) {
    row.iter_mut().zip(other).for_each(|(entry, &other)| *entry = entry.wrapping_sub(other.wrapping_mul(factor)));
}

/// The exponent of the largest power of two that divides all coefficients of the words.
fn find_shift(row: &[i64]) -> u32 {
    row[..row.len() - 1].iter().fold(0, |bits, entry| bits | entry).trailing_zeros()
}

/// Generators of the same module in reduced echelon form, each with its pivot column. Pivots with the fewest
/// factors of two come first, and later words are expressed in earlier ones.
pub(crate) fn reduce_to_echelon(mut rows: Vec<Row>) -> Vec<(usize, Row)> {
    let mut echelon: Vec<(usize, Row)> = Vec::new();
    loop {
        rows.retain(|row| find_shift(row) < 64);
        let entries = rows.iter().enumerate().flat_map(|(index, row)| {
            (0..row.len() - 1).map(move |column| (row[column].trailing_zeros(), std::cmp::Reverse(column), index))
        });
        let Some((shift, std::cmp::Reverse(column), index)) = entries.min() else { return echelon };
        let mut pivot_row = rows.swap_remove(index);
        let inverse = invert_odd(pivot_row[column] >> shift);
        pivot_row.iter_mut().for_each(|entry| *entry = entry.wrapping_mul(inverse));
        for row in rows.iter_mut().chain(echelon.iter_mut().map(|(_, row)| row)) {
            reduce_row(row, column, &pivot_row);
        }
        echelon.push((column, pivot_row));
    }
}

/// Subtracts the multiple of `pivot_row` that brings `row[column]` nearest to 0.
pub(crate) fn reduce_row(row: &mut [i64], column: usize, pivot_row: &[i64]) {
    let shift = pivot_row[column].trailing_zeros();
    let remainder = if shift == 0 { 0 } else { sign_extend(row[column], shift) };
    subtract_multiple(row, pivot_row, row[column].wrapping_sub(remainder) >> shift);
}

/// The exponent of the modulus of `row`, and its multiple with the fewest digits as residues of that modulus.
/// Gives nothing if that has more than `max_digit_count` digits, or no word.
pub(crate) fn simplify_row(row: &[i64], max_digit_count: u32) -> Option<(u32, Row)> {
    let shift = find_shift(row).min(row[row.len() - 1].trailing_zeros());
    let width = 64u32.checked_sub(shift).filter(|_| find_shift(row) < 64)?;
    let scale = |factor: i64| row.iter().map(move |entry| sign_extend((entry >> shift).wrapping_mul(factor), width));
    let count_digits =
        |factor: i64| scale(factor).take(row.len() - 1).map(|entry| count_nonzero_digits(entry, width)).sum::<u32>();
    let factor = (1..=MAX_FACTOR).step_by(2).min_by_key(|&factor| count_digits(factor))?;
    (count_digits(factor) <= max_digit_count).then(|| (width, scale(factor).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mine(samples: impl Iterator<Item = [i64; 3]>) -> Vec<(u32, Row)> {
        let mut relations = AffineRelations::new(3);
        samples.for_each(|[first, second, third]| _ = relations.join(&[first, second, third, 1]));
        reduce_to_echelon(relations.rows).iter().filter_map(|(_, row)| simplify_row(row, 8)).collect()
    }

    #[test]
    fn an_exact_equality_has_its_small_coefficients() {
        let mut random = fastrand::Rng::with_seed(1);
        let samples = (0..40)
            .map(|_| (random.i64(..1000).abs() % 1000, random.i64(1000..2000)))
            .map(|(a, i)| [a, 3 * i - a + 7, i]);
        assert_eq!(mine(samples), [(64, vec![-1, -1, 3, 7])]);
    }

    #[test]
    fn wrapping_gives_the_width_of_the_words() {
        let mut random = fastrand::Rng::with_seed(2);
        let samples = (0..40).map(|_| (random.i64(0..256), random.i64(0..256))).map(|(a, b)| [a, b, (a + b) % 256]);
        assert_eq!(mine(samples), [(8, vec![-1, -1, 1, 0])]);
    }
}
