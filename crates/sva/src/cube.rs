//! Conjunctions of operand literals: the guards of NFA transitions.

/// An operand or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Literal {
    pub(crate) operand: usize,
    pub(crate) is_negated: bool,
}

impl Literal {
    pub(crate) fn negate_if(self, negate: bool) -> Literal {
        Literal { is_negated: self.is_negated ^ negate, ..self }
    }
}

/// A conjunction of literals, as two bit sets of operand indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cube {
    positive: u128,
    negative: u128,
}

impl Cube {
    pub(crate) const TRUE: Cube = Cube { positive: 0, negative: 0 };
    /// No sampled values satisfy it. Annex F's letter ⊤ does, as it satisfies every Boolean expression.
    pub(crate) const FALSE: Cube = Cube { positive: 1, negative: 1 };

    pub(crate) fn from_literal(literal: Literal) -> Cube {
        let bit = 1 << literal.operand;
        if literal.is_negated { Cube { positive: 0, negative: bit } } else { Cube { positive: bit, negative: 0 } }
    }

    pub(crate) fn from_operand(operand: usize, value: bool) -> Cube {
        Cube::from_literal(Literal { operand, is_negated: !value })
    }

    pub(crate) fn and(self, other: Cube) -> Cube {
        let cube = Cube { positive: self.positive | other.positive, negative: self.negative | other.negative };
        if cube.is_false() { Cube::FALSE } else { cube }
    }

    pub(crate) fn is_false(self) -> bool {
        self.positive & self.negative != 0
    }

    /// The literals that `other` does not have.
    pub(crate) fn without(self, other: Cube) -> Cube {
        Cube { positive: self.positive & !other.positive, negative: self.negative & !other.negative }
    }

    pub(crate) fn literals(self) -> impl Iterator<Item = Literal> {
        let to_literals = |set, is_negated| iterate_bits(set).map(move |operand| Literal { operand, is_negated });
        to_literals(self.positive, false).chain(to_literals(self.negative, true))
    }
}

/// The indices of the bits of `set` that are 1, in ascending order.
pub(crate) fn iterate_bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
}
