//! Cubes: conjunctions of state literals. A cube denotes the set of states that satisfy it.

use std::ops::Deref;

use latchproof_cnf::Encoding;
use latchproof_engine::Clause;
use latchproof_sat::Literal;

/// Converts a cube to the clause that excludes it, or the reverse.
pub(crate) fn negate_literals(literals: &[Literal]) -> Vec<Literal> {
    literals.iter().map(|&literal| !literal).collect()
}

/// A Bloom filter of a set of literals, for fast negative subset tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signature(u128);

impl Signature {
    pub fn from_literals(literals: impl IntoIterator<Item = Literal>) -> Signature {
        let bit = |literal: Literal| 1 << ((literal.index() as u32).wrapping_mul(0x9e37_79b9) >> 25);
        Signature(literals.into_iter().fold(0, |bits, literal| bits | bit(literal)))
    }

    pub fn may_be_subset_of(self, other: Signature) -> bool {
        self.0 & !other.0 == 0
    }
}

/// A conjunction of literals, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cube(Vec<Literal>);

impl Cube {
    pub fn new(mut literals: Vec<Literal>) -> Cube {
        literals.sort_unstable();
        Cube(literals)
    }

    pub fn contains(&self, literal: Literal) -> bool {
        self.0.binary_search(&literal).is_ok()
    }

    pub fn signature(&self) -> Signature {
        Signature::from_literals(self.iter().copied())
    }

    /// Whether the literals of `self` are a subset of those of `other`, so that its states are a superset.
    pub fn subsumes(&self, other: &Cube) -> bool {
        let mut rest = other.iter();
        self.len() <= other.len() && self.iter().all(|literal| rest.find(|&other| other >= literal) == Some(literal))
    }

    /// The clause that excludes the cube, over the circuit's signals.
    pub fn to_clause(&self, encoding: &Encoding) -> Clause {
        self.iter().map(|&literal| encoding.signal(!literal)).collect()
    }
}

impl Deref for Cube {
    type Target = [Literal];

    fn deref(&self) -> &[Literal] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use latchproof_sat::Variable;

    use super::*;

    #[test]
    fn subsumption_is_the_subset_relation() {
        let create_cube = |mask: usize| {
            Cube::new(
                (0..6).filter(|bit| mask >> bit & 1 == 1).map(|bit| Variable::new(bit / 2).is(bit % 2 == 0)).collect(),
            )
        };
        for (left, right) in (0..64).flat_map(|left| (0..64).map(move |right| (left, right))) {
            let expected = left & !right == 0;
            assert_eq!(create_cube(left).subsumes(&create_cube(right)), expected);
            assert!(!expected || create_cube(left).signature().may_be_subset_of(create_cube(right).signature()));
        }
    }
}
