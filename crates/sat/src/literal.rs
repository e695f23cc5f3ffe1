//! Solver variables and literals.

use std::fmt;
use std::ops::{BitXor, Not};

use latchproof_aig::{Table, TableKey};

/// A value for each variable.
pub type PerVariable<T> = Table<Variable, T>;
/// A value for each literal. Its size is given in variables.
pub type PerLiteral<T> = Table<Literal, T>;

/// A variable of a set of [`GateDefinitions`](crate::GateDefinitions).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);

impl Variable {
    /// The variable at this index.
    pub fn new(index: usize) -> Variable {
        Variable(index as u32)
    }

    /// The index among the variables.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The literal that is true when the variable has this value.
    pub fn is(self, value: bool) -> Literal {
        Literal(self.0 << 1 | u32::from(!value))
    }
}

/// A variable or its negation. `literal ^ true` and `!literal` both negate.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(pub(crate) u32);

impl Literal {
    /// False in every model.
    pub const FALSE: Literal = Literal(0);
    /// True in every model.
    pub const TRUE: Literal = Literal(1);

    /// The variable.
    pub const fn variable(self) -> Variable {
        Variable(self.0 >> 1)
    }

    /// Whether the literal is the negation of its variable.
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether the literal is [`Literal::FALSE`] or [`Literal::TRUE`].
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    /// `2 * variable.index()`, plus 1 if the literal is negated.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl TableKey for Variable {
    #[inline(always)]
    fn to_index(self) -> usize {
        self.index()
    }
}

impl TableKey for Literal {
    fn count_keys(variable_count: usize) -> usize {
        2 * variable_count
    }

    #[inline(always)]
    fn to_index(self) -> usize {
        self.index()
    }
}

impl From<bool> for Literal {
    fn from(value: bool) -> Literal {
        Literal(value.into())
    }
}

impl Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        self ^ true
    }
}

impl BitXor<bool> for Literal {
    type Output = Literal;

    fn bitxor(self, negate: bool) -> Literal {
        Literal(self.0 ^ u32::from(negate))
    }
}

impl fmt::Debug for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", if self.is_negated() { "!" } else { "" }, self.0 >> 1)
    }
}

/// Copies `clause` into `buffer`, sorted and deduplicated. Returns false if it is a tautology.
pub(crate) fn normalise(clause: &[Literal], buffer: &mut Vec<Literal>) -> bool {
    buffer.clear();
    buffer.extend_from_slice(clause);
    buffer.sort_unstable();
    buffer.dedup();
    buffer.windows(2).all(|pair| pair[0] != !pair[1])
}
