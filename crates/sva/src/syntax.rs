//! The syntax tree of an assertion.

use crate::error::{CompileError, MAX_MONITOR_STATES};

/// What an assertion statement does with its property. `restrict` is [`Directive::Assume`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// No attempt may fail.
    Assert,
    /// Only traces in which no attempt fails are considered.
    Assume,
    /// Some attempt should succeed.
    Cover,
}

/// A clocking event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clock {
    /// `posedge` rather than `negedge`.
    pub is_rising: bool,
    /// The text of the clock expression. `$global_clock` without a `global clocking` ticks in every step, as in Yosys.
    pub signal: String,
}

/// A concurrent assertion, with its named sequences and properties expanded and its defaults applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    /// `assert`, `assume` or `cover`.
    pub directive: Directive,
    /// The one clock. As in Yosys, `b` and `s_eventually b` need none, and are then evaluated in every step.
    pub clock: Option<Clock>,
    /// The operand that gates the clock, as in `@(posedge clk iff enable)`.
    pub clock_enable: Option<usize>,
    /// The text of the `disable iff` condition.
    pub disable: Option<String>,
    /// The text of each Boolean operand. An operand is true if any of its bits is.
    pub operands: Vec<String>,
    /// The operands that contain `.triggered`, whose text is only for display. Each reads only earlier ones.
    pub derived_operands: Vec<DerivedOperand>,
    /// The text of each constant expression that a [`Count::Expression`] refers to.
    pub counts: Vec<String>,
    /// Constant expressions that must be true: each says that the cast of an argument, which was omitted because
    /// the syntax allows no select after it, would change nothing.
    pub type_conditions: Vec<String>,
    /// The property of each attempt.
    pub property: Property,
}

/// An operand that selects between two others by whether a match of `sequence` ends at the current tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DerivedOperand {
    /// Its index in [`Assertion::operands`].
    pub operand: usize,
    /// The sequence before `.triggered`.
    pub sequence: Sequence,
    /// The operand with 0 in place of the method call, and the one with 1.
    pub cases: [usize; 2],
}

/// A number of clock ticks or repetitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// A decimal literal.
    Literal(u32),
    /// An index into [`Assertion::counts`].
    Expression(usize),
}

/// `[min:max]`, or `[min:$]` without a maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Range {
    pub min: Count,
    pub max: Option<Count>,
}

impl Range {
    /// `[count:count]`
    pub const fn exactly(count: u32) -> Range {
        Range { min: Count::Literal(count), max: Some(Count::Literal(count)) }
    }

    /// `[min:$]`
    pub const fn at_least(min: u32) -> Range {
        Range { min: Count::Literal(min), max: None }
    }

    /// Replaces each [`Count::Expression`] by its entry in `counts`.
    pub(crate) fn resolve(self, counts: &[usize]) -> Result<Bounds, CompileError> {
        let resolve_count = |count| {
            let value = match count {
                Count::Literal(value) => value as usize,
                Count::Expression(index) => counts[index],
            };
            if value > MAX_MONITOR_STATES { Err(CompileError::TooLarge) } else { Ok(value) }
        };
        let (min, max) = (resolve_count(self.min)?, self.max.map(resolve_count).transpose()?);
        match max {
            Some(max) if max < min => Err(CompileError::ReversedRange { min, max }),
            _ => Ok(Bounds { min, max }),
        }
    }
}

/// The values of a [`Range`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) min: usize,
    pub(crate) max: Option<usize>,
}

/// A sequence. Each `usize` is an index into [`Assertion::operands`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sequence {
    /// `1`
    True,
    /// `b`
    Operand(usize),
    /// `##[m:n] r`
    Delay(Range, Box<Sequence>),
    /// `r ##[m:n] s`
    Concatenation(Box<Sequence>, Range, Box<Sequence>),
    /// `r[*m:n]`
    Repetition(Box<Sequence>, Range),
    /// `b[->m:n]`
    GotoRepetition(usize, Range),
    /// `b[=m:n]`
    NonconsecutiveRepetition(usize, Range),
    /// `b throughout r`
    Throughout(usize, Box<Sequence>),
    /// `r within s`
    Within(Box<Sequence>, Box<Sequence>),
    /// `r intersect s`
    Intersect(Box<Sequence>, Box<Sequence>),
    /// `r and s`
    And(Box<Sequence>, Box<Sequence>),
    /// `r or s`
    Or(Box<Sequence>, Box<Sequence>),
    /// `first_match(r)`
    FirstMatch(Box<Sequence>),
}

/// A property. The parser reduces `|=>`, `#=#`, `implies` and `case` to these forms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Property {
    /// `weak(r)` or `strong(r)`
    Sequence { sequence: Sequence, is_strong: bool },
    /// `not p`
    Not(Box<Property>),
    /// `p and q`
    And(Box<Property>, Box<Property>),
    /// `p or q`
    Or(Box<Property>, Box<Property>),
    /// `p iff q`
    Iff(Box<Property>, Box<Property>),
    /// `if (b) p`, or `if (b) p else q`
    If(usize, Box<Property>, Option<Box<Property>>),
    /// `r |-> p`
    Implication(Sequence, Box<Property>),
    /// `r #-# p`
    FollowedBy(Sequence, Box<Property>),
    /// `always [m:n] p` or `s_always [m:n] p`. `nexttime [n] p` is the range `[n:n]`.
    Always { range: Range, is_strong: bool, property: Box<Property> },
    /// `eventually [m:n] p` or `s_eventually [m:n] p`
    Eventually { range: Range, is_strong: bool, property: Box<Property> },
    /// `until`, `s_until`, `until_with` or `s_until_with`
    Until { left: Box<Property>, right: Box<Property>, is_strong: bool, is_overlapping: bool },
}

impl Property {
    pub(crate) const TRUE: Property = Property::Sequence { sequence: Sequence::True, is_strong: true };

    /// A property that succeeds when evaluation gets past every antecedent and condition to a sequence: the
    /// nonvacuous attempts of IEEE 1800, 16.14.8. For `until` and `always` it does not ask whether the attempt has
    /// ended by then, so it may call a vacuous attempt nonvacuous, but never the reverse.
    pub(crate) fn to_nonvacuity(&self) -> Property {
        let convert = |property: &Property| Box::new(property.to_nonvacuity());
        let eventually = |range, property: Box<Property>| match property.is_true() {
            true => *property,
            false => Property::Eventually { range, is_strong: true, property },
        };
        let either = |left: &Property, right: &Property| match (convert(left), convert(right)) {
            (always_true, _) | (_, always_true) if always_true.is_true() => *always_true,
            (left, right) => Property::Or(left, right),
        };
        match self {
            Property::Sequence { .. } => Property::TRUE,
            Property::Not(property) => property.to_nonvacuity(),
            Property::And(left, right) | Property::Or(left, right) | Property::Iff(left, right) => either(left, right),
            Property::If(condition, then, None) => Property::FollowedBy(Sequence::Operand(*condition), convert(then)),
            Property::If(condition, then, Some(otherwise)) => {
                Property::If(*condition, convert(then), Some(convert(otherwise)))
            }
            Property::Implication(antecedent, consequent) => {
                Property::FollowedBy(antecedent.clone(), convert(consequent))
            }
            // It fails where its antecedent has no match, so that case cannot hide behind a proof.
            Property::FollowedBy(..) => Property::TRUE,
            Property::Always { range, property, .. } | Property::Eventually { range, property, .. } => {
                eventually(*range, convert(property))
            }
            Property::Until { left, right, .. } => eventually(Range::at_least(0), Box::new(either(left, right))),
        }
    }

    /// Whether it is `b` or `s_eventually b`.
    pub(crate) fn is_allowed_without_clock(&self) -> bool {
        let body = match self {
            Property::Eventually { range, property, .. } if *range == Range::at_least(0) => property,
            property => property,
        };
        matches!(body, Property::Sequence { sequence: Sequence::True | Sequence::Operand(_), .. })
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Property::Sequence { sequence: Sequence::True, .. })
    }
}
