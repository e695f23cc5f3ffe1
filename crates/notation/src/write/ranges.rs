//! Clauses about one word, perhaps under a guard, that are equivalent to a few ranges of its value.

use std::collections::{BTreeMap, BTreeSet};

use latchproof_engine::Clause;

use super::formatter::{BitReference, Formatter, MAX_NUMBER_WIDTH};

/// More ranges than this are no easier to read than the clauses.
const MAX_RANGE_COUNT: usize = 8;

/// The values that have `value` in the bits of `mask`.
#[derive(Clone, Copy)]
struct Cube {
    mask: u128,
    value: u128,
}

/// Clauses with one guard and one subject, each with its bits of the subject.
type Group = Vec<(Clause, Vec<BitReference>)>;

/// Removes the clauses that are equivalent to ranges, and returns their lines.
pub(super) fn extract_ranges(clauses: &mut BTreeSet<Clause>, formatter: &Formatter, with_guards: bool) -> Vec<String> {
    let mut groups: BTreeMap<(Clause, usize), Group> = BTreeMap::new();
    for clause in clauses.iter() {
        let mut references: Vec<BitReference> =
            clause.iter().filter_map(|&signal| formatter.find_bit_reference(signal)).collect();
        references.sort_unstable();
        // The word with the most literals is the subject, and the rest is the guard.
        let words = references.chunk_by(|left, right| left.0 == right.0);
        let Some(subject) =
            words.filter(|bits| formatter.names.words()[bits[0].0].bits.len() > 1).max_by_key(|bits| bits.len())
        else {
            continue;
        };
        let word = subject[0].0;
        let guard = clause
            .iter()
            .copied()
            .filter(|&signal| formatter.find_bit_reference(signal).is_none_or(|reference| reference.0 != word));
        groups.entry((guard.collect(), word)).or_default().push((clause.clone(), subject.to_vec()));
    }

    let mut lines = Vec::new();
    for ((guard, word), group) in
        groups.into_iter().filter(|((guard, _), group)| if with_guards { group.len() > 1 } else { guard.is_empty() })
    {
        let bits = &formatter.names.words()[word].bits;
        let indices = || group.iter().flat_map(|(_, references)| references).map(|reference| reference.1);
        let mentioned = [indices().min().unwrap_or_default(), indices().max().unwrap_or_default()];
        let as_ranges = |[low, high]: [usize; 2]| {
            formatter.names.words()[word]
                .slice(low, high)
                .filter(|bits| (2..=MAX_NUMBER_WIDTH).contains(&bits.len()))?;
            let cube = |references: &[BitReference]| Cube {
                mask: references.iter().map(|&(_, index, _)| 1 << (index - low)).sum(),
                value: references.iter().map(|&(_, index, value)| u128::from(!value) << (index - low)).sum(),
            };
            let excluded =
                find_excluded_ranges(group.iter().map(|(_, references)| cube(references)).collect(), high - low + 1)?;
            let claims = format_ranges(
                &excluded,
                &formatter.format_slice(word, low, high),
                compute_max_value(high - low + 1),
                formatter,
            );
            (claims.len() <= group.len()).then_some(claims)
        };
        if let Some(claims) = as_ranges([bits[0].index, bits[bits.len() - 1].index]).or_else(|| as_ranges(mentioned)) {
            lines.extend(claims.into_iter().map(|claim| formatter.format_clause(&guard, Some(claim))));
            group.iter().for_each(|(clause, _)| _ = clauses.remove(clause));
        }
    }
    lines
}

fn compute_max_value(width: usize) -> u128 {
    u128::MAX.checked_shr((MAX_NUMBER_WIDTH - width) as u32).unwrap_or(0)
}

/// The union of the cubes as ranges, by splitting from the most significant bit; `None` past `MAX_RANGE_COUNT`.
fn find_excluded_ranges(cubes: Vec<Cube>, width: usize) -> Option<Vec<[u128; 2]>> {
    let (mut ranges, mut pending) = (Vec::<[u128; 2]>::new(), vec![(0, width, cubes)]);
    for _ in 0..4 * MAX_RANGE_COUNT * width {
        let Some((start, free_bit_count, cubes)) = pending.pop() else { return Some(ranges) };
        if cubes.iter().any(|cube| cube.mask & compute_max_value(free_bit_count) == 0) {
            let first = ranges.pop_if(|last| last[1] + 1 == start).map_or(start, |last| last[0]);
            ranges.push([first, start | compute_max_value(free_bit_count)]);
        } else if !cubes.is_empty() {
            let bit = 1 << (free_bit_count - 1);
            for value in [bit, 0] {
                let matching = cubes.iter().copied().filter(|cube| cube.mask & bit & (cube.value ^ value) == 0);
                pending.push((start | value, free_bit_count - 1, matching.collect()));
            }
        }
        if ranges.len() > MAX_RANGE_COUNT {
            break;
        }
    }
    None
}

fn format_ranges(excluded: &[[u128; 2]], word: &str, max_value: u128, formatter: &Formatter) -> Vec<String> {
    let compare = |operator: &str, value: u128| format!("{word} {operator} {}", formatter.format_number(value));
    let only = match *excluded {
        [[0, below], [above, end]] if end == max_value && above - below == 2 => Some(below + 1),
        [[1, end]] if end == max_value => Some(0),
        [[0, below]] if below == max_value - 1 => Some(max_value),
        _ => None,
    };
    let outside = |&[first, last]: &[u128; 2]| match (first == 0, last == max_value) {
        (true, true) => "0".into(),
        _ if first == last => compare("!=", first),
        (false, true) => compare("<=", first - 1),
        (true, false) => compare(">=", last + 1),
        (false, false) => format!("{} || {}", compare("<", first), compare(">", last)),
    };
    only.map_or_else(|| excluded.iter().map(outside).collect(), |value| vec![compare("==", value)])
}
