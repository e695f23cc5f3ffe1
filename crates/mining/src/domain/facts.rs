//! From an element of the domain to logic.

use latchproof_aig::{Builder, PerNode, Signal};
use latchproof_engine::Clause;
use latchproof_predicate::LinearEquality;

use super::affine::{Row, reduce_row, reduce_to_echelon, simplify_row};
use super::element::Element;
use crate::templates::Templates;

/// An affine relation whose coefficients have more non-zero digits is taken for an accident of the samples.
const MAX_DIGIT_COUNT: u32 = 8;

/// The kinds of fact, from the bit level to the word level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FactKind {
    Property,
    Control,
    Equivalences,
    /// A range, a one-hot word or a comparison from the design.
    Predicate,
    Order,
    Affine,
}

/// A part of the candidate invariant that is proved by one query: `guard` implies all of `clauses`.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub kind: FactKind,
    pub guard: Signal,
    clauses: Vec<Clause>,
    /// The whole fact as one signal, which also identifies it.
    pub signal: Signal,
}

impl Fact {
    pub fn new(kind: FactKind, guard: Signal, clauses: Vec<Clause>, builder: &mut Builder) -> Fact {
        let disjunctions = Vec::from_iter(clauses.iter().map(|clause| builder.any(clause.iter().copied())));
        let body = builder.all(disjunctions);
        Fact { kind, guard, clauses, signal: builder.or(!guard, body) }
    }

    /// The fact as clauses of an invariant.
    pub fn list_clauses(&self, builder: &Builder) -> impl Iterator<Item = Clause> {
        // A guard that is a cube reads better as its literals.
        let (mut guard_literals, mut pending) = (Vec::new(), vec![self.guard]);
        while let Some(signal) = pending.pop() {
            match builder.graph().operands(signal.node()).filter(|_| !signal.is_inverted() && guard_literals.len() < 64)
            {
                Some(operands) => pending.extend(operands),
                None => guard_literals.push(!signal),
            }
        }
        self.clauses.iter().map(move |clause| [&guard_literals[..], clause].concat())
    }
}

/// Builds the facts of an element, apart from those that its parent, which has a weaker guard, already states.
pub(super) struct FactBuilder<'a> {
    pub templates: &'a Templates,
    pub guard: Signal,
    pub element: &'a Element,
    pub parent: Option<&'a Element>,
    /// The index of each latch in the partition of equivalences.
    pub signal_indices: &'a PerNode<usize>,
}

impl FactBuilder<'_> {
    pub fn build(&self, builder: &mut Builder) -> Vec<Fact> {
        let mut facts = self.build_equivalences(builder);
        // A word that is constant, or a copy of an earlier word, is described by the equivalences alone.
        let reduced_words = Vec::from_iter(self.templates.words.iter().map(|word| self.reduce_word(word)));
        let is_constant = Vec::from_iter(reduced_words.iter().map(|word| word.iter().all(|bit| bit.is_constant())));
        let originals = Vec::from_iter(
            reduced_words
                .iter()
                .enumerate()
                .map(|(index, word)| reduced_words.iter().position(|other| other == word).unwrap_or(index)),
        );

        for (chain_index, (chain, &index)) in self.templates.chains.iter().zip(&self.element.chain_indices).enumerate()
        {
            let parent_index = self.parent.map_or(chain.atoms.len(), |parent| parent.chain_indices[chain_index]);
            let is_described = chain.words.iter().any(|&word| originals[word] != word)
                || !chain.words.is_empty() && chain.words.iter().all(|&word| is_constant[word]);
            if index < parent_index && !is_described {
                let kind = if chain.words.len() == 2 { FactKind::Order } else { FactKind::Predicate };
                facts.push(Fact::new(kind, self.guard, vec![vec![chain.atoms[index]]], builder));
            }
        }

        let eliminate_described_words = |element: &Element| {
            let mut rows = element.affine.rows.clone();
            for row in &mut rows {
                for (index, word) in reduced_words.iter().enumerate() {
                    let (column, factor) = match is_constant[index] {
                        true => (
                            reduced_words.len(),
                            word.iter().rev().fold(0, |value, &bit| value << 1 | i64::from(bit == Signal::TRUE)),
                        ),
                        false => (originals[index], 1),
                    };
                    let moved = std::mem::take(&mut row[index]).wrapping_mul(factor);
                    row[column] = row[column].wrapping_add(moved);
                }
            }
            reduce_to_echelon(rows)
        };
        let parent_rows = self.parent.map(eliminate_described_words).unwrap_or_default();
        for (_, row) in eliminate_described_words(self.element) {
            let mut remainder = row.clone();
            parent_rows.iter().for_each(|(column, parent_row)| reduce_row(&mut remainder, *column, parent_row));
            if remainder.iter().any(|&entry| entry != 0)
                && let Some(equality) = self.make_equality(&row, &reduced_words)
            {
                let atom = equality.build(builder);
                facts.push(Fact::new(FactKind::Affine, self.guard, vec![vec![atom]], builder));
            }
        }
        facts.retain(|fact| fact.signal != Signal::TRUE);
        facts
    }

    /// The representative of the class of the signal with this index in the partition.
    fn find_representative(&self, index: usize) -> Signal {
        let (representative, is_opposite) = self.element.equivalences.find_representative(index);
        representative.checked_sub(1).map_or(Signal::FALSE, |index| self.templates.signals[index]) ^ is_opposite
    }

    fn reduce_word(&self, word: &[Signal]) -> Vec<Signal> {
        let reduce_bit = |&bit: &Signal| match self.signal_indices[bit.node()] {
            0 => bit,
            index => self.find_representative(index) ^ (bit != self.templates.signals[index - 1]),
        };
        word.iter().map(reduce_bit).collect()
    }

    fn build_equivalences(&self, builder: &mut Builder) -> Vec<Fact> {
        let (mut facts, mut start) = (Vec::new(), 0);
        for &end in &self.templates.group_ends {
            let mut clauses = Vec::new();
            for index in start + 1..=end {
                let (signal, representative) = (self.templates.signals[index - 1], self.find_representative(index));
                let is_in_parent =
                    self.parent.is_some_and(|parent| parent.equivalences.find_representative(index).0 != index);
                if is_in_parent || signal == representative || signal.node() == self.guard.node() {
                    continue;
                }
                match representative.is_constant() {
                    true => clauses.push(vec![signal ^ (representative == Signal::FALSE)]),
                    false => clauses.extend([vec![signal, !representative], vec![!signal, representative]]),
                }
            }
            facts.push(Fact::new(FactKind::Equivalences, self.guard, clauses, builder));
            start = end;
        }
        facts
    }

    /// The equality of `row` over the latches, unless it is too complex or follows from the equivalences.
    fn make_equality(&self, row: &Row, reduced_words: &[Vec<Signal>]) -> Option<LinearEquality> {
        let (width, row) = simplify_row(row, MAX_DIGIT_COUNT)?;
        let [reduced, mut equality] = [reduced_words, &self.templates.words].map(|words| {
            let mut equality = LinearEquality::new(width, row[words.len()]);
            words
                .iter()
                .zip(&row)
                .for_each(|(word, &coefficient)| equality.add_word(word.iter().copied(), coefficient));
            equality
        });
        equality.narrow();
        (!reduced.coefficients.is_empty()).then_some(equality)
    }
}
