//! Pairs of clauses that encode the equality of two signals, optionally under a guard, merged into equalities of
//! words.

use std::collections::BTreeSet;

use latchproof_aig::Signal;
use latchproof_engine::Clause;

use super::formatter::Formatter;

/// Each pair of a clause's literals is tried, so longer clauses are skipped.
const MAX_CLAUSE_LENGTH: usize = 6;

/// Sorts so that the bits of one equality of words are next to each other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BitEquality {
    guard: Clause,
    words: [usize; 2],
    offset: isize,
    is_inverted: bool,
    indices: [usize; 2],
}

/// Removes the clauses that are equalities, and returns their lines.
pub(super) fn extract_equalities(clauses: &mut BTreeSet<Clause>, formatter: &Formatter) -> Vec<String> {
    let (mut bit_equalities, mut others) = (Vec::new(), Vec::new());
    for clause in Vec::from_iter(clauses.iter().filter(|clause| clause.len() <= MAX_CLAUSE_LENGTH).cloned()) {
        let Some([left, right]) = remove_equality_pair(clauses, &clause) else { continue };
        let guard: Clause = clause.into_iter().filter(|&signal| signal != left && signal != right).collect();
        if let Some((first, second)) = formatter.find_bit_reference(left).zip(formatter.find_bit_reference(right)) {
            let [first, second] = [first.min(second), first.max(second)];
            let (offset, is_inverted) = (first.1 as isize - second.1 as isize, first.2 == second.2);
            bit_equalities.push(BitEquality {
                guard,
                words: [first.0, second.0],
                offset,
                is_inverted,
                indices: [first.1, second.1],
            });
        } else {
            let is_negated = |signal: Signal| formatter.format_literal(signal).starts_with('!');
            let operator = if is_negated(left) == is_negated(right) { "!=" } else { "==" };
            let [left, right] = [left, right].map(|signal| formatter.format_literal(signal ^ is_negated(signal)));
            others.push(formatter.format_clause(&guard, Some(format!("{left} {operator} {right}"))));
        }
    }
    bit_equalities.sort_unstable();
    let is_consecutive = |lower: &BitEquality, higher: &BitEquality| {
        (&lower.guard, lower.words, lower.is_inverted, lower.indices.map(|index| index + 1))
            == (&higher.guard, higher.words, higher.is_inverted, higher.indices)
    };
    let line = |run: &[BitEquality]| {
        let BitEquality { guard, words, indices, is_inverted, .. } = &run[0];
        let [left, right] =
            [0, 1].map(|side| formatter.format_slice(words[side], indices[side], indices[side] + run.len() - 1));
        let operator = if !is_inverted {
            "== "
        } else if run.len() == 1 {
            "!= "
        } else {
            "== ~"
        };
        formatter.format_clause(guard, Some(format!("{left} {operator}{right}")))
    };
    bit_equalities.chunk_by(is_consecutive).map(line).chain(others).collect()
}

/// If `clauses` has `clause` and its copy with two literals negated, removes both and returns those literals.
fn remove_equality_pair(clauses: &mut BTreeSet<Clause>, clause: &Clause) -> Option<[Signal; 2]> {
    clauses.get(clause)?;
    let mut pairs = (0..clause.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let pair = pairs.find(|pair| {
        // Negating a literal keeps a clause sorted.
        let mut counterpart = clause.clone();
        pair.iter().for_each(|&index| counterpart[index] = !counterpart[index]);
        clauses.remove(&counterpart)
    })?;
    clauses.remove(clause);
    Some(pair.map(|index| clause[index]))
}
