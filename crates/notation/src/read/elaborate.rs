//! Terms to gates.
//!
//! As in Verilog, values are unsigned, and the operands of an arithmetic operator are first extended
//! to the widest in their context. That takes three passes over the list: for each term's own width,
//! for the width of its context, and for its value.

use latchproof_aig::{Builder, Signal};
use latchproof_btor::bits::{self, add, invert, is_less, select};
use latchproof_engine::Clause;

use super::ParseResult;
use super::scope::Scope;

#[derive(Clone, Copy)]
pub(super) struct TermId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unary {
    BitwiseNot,
    Negate,
    Not,
    ReduceOr,
    ReduceAnd,
    ReduceNand,
    ReduceXor,
    ReduceXnor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binary {
    Implies,
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    Or,
    Xor,
    And,
    Add,
    Subtract,
    Multiply,
}

pub(super) enum Term {
    /// The low bits, and the width.
    Value(Vec<Signal>, usize),
    Unary(Unary, TermId),
    Binary(Binary, TermId, TermId),
    Conditional(TermId, TermId, TermId),
    Concatenation(Vec<TermId>),
    /// An index, and the values that it selects from; 0 beyond them.
    Element(TermId, Vec<Vec<Signal>>),
}

impl Term {
    /// The operands that are extended to one width, and whether the term itself shares that width.
    fn get_context_operands(&self) -> (Vec<TermId>, bool) {
        use Binary::{
            Add, And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Multiply, NotEqual, Or, ShiftLeft, ShiftRight,
            Subtract, Xor,
        };
        match *self {
            Term::Unary(Unary::BitwiseNot | Unary::Negate, operand)
            | Term::Binary(ShiftLeft | ShiftRight, operand, _) => (vec![operand], true),
            Term::Binary(Or | Xor | And | Add | Subtract | Multiply, left, right)
            | Term::Conditional(_, left, right) => (vec![left, right], true),
            Term::Binary(Equal | NotEqual | Less | Greater | LessOrEqual | GreaterOrEqual, left, right) => {
                (vec![left, right], false)
            }
            _ => (Vec::new(), false),
        }
    }
}

#[derive(Default)]
struct Value {
    bits: Vec<Signal>,
    /// The CNF of `bits != 0`. It keeps the structure of the line, so that a stored invariant is read back as its
    /// original lemmas and equalities.
    clauses: Vec<Clause>,
}

/// The bits of the last term, and the CNF of its being nonzero.
pub(super) fn elaborate(terms: Vec<Term>, scope: &mut Scope) -> ParseResult<(Vec<Signal>, Vec<Clause>)> {
    let find_max_width =
        |widths: &[usize], operands: &[TermId]| operands.iter().map(|operand| widths[operand.0]).max().unwrap_or(1);
    let mut widths: Vec<usize> = Vec::with_capacity(terms.len());
    for term in &terms {
        widths.push(match (term, term.get_context_operands()) {
            (Term::Value(_, width), _) => *width,
            (Term::Element(_, elements), _) => elements[0].len(),
            (Term::Concatenation(parts), _) => parts.iter().fold(0, |sum, part| sum.saturating_add(widths[part.0])),
            (_, (operands, true)) => find_max_width(&widths, &operands),
            (_, (_, false)) => 1,
        });
    }
    for (index, term) in terms.iter().enumerate().rev() {
        let (operands, is_shared) = term.get_context_operands();
        let width = if is_shared { widths[index] } else { find_max_width(&widths, &operands) };
        operands.iter().for_each(|operand| widths[operand.0] = width);
        scope.reserve_bits(1, widths[index])?;
    }

    let mut values: Vec<Value> = Vec::with_capacity(terms.len());
    for (term, width) in terms.into_iter().zip(widths) {
        let mut take = |operand: TermId| std::mem::take(&mut values[operand.0]);
        let (mut bits, clauses) = match term {
            Term::Value(bits, _) => (bits, None),
            Term::Unary(operator, operand) => (build_unary(&mut scope.builder, operator, take(operand).bits), None),
            Term::Binary(operator, left, right) => {
                let (left, right) = (take(left), take(right));
                if matches!(operator, Binary::Multiply | Binary::ShiftLeft | Binary::ShiftRight) {
                    // Each bit on the right makes a row of adders or multiplexers, which is counted before it is built.
                    let rows = right.bits.iter().map(|&bit| if bit == Signal::FALSE { 1 } else { 16 });
                    scope.reserve_bits(rows.sum(), width)?;
                }
                (
                    build_binary(&mut scope.builder, operator, &left.bits, &right.bits),
                    build_clauses(&mut scope.builder, operator, left, right),
                )
            }
            Term::Conditional(condition, then, otherwise) => {
                let condition = scope.builder.any(take(condition).bits);
                (select(&mut scope.builder, condition, &take(then).bits, &take(otherwise).bits), None)
            }
            Term::Element(index, elements) => (select_element(&mut scope.builder, &take(index).bits, &elements), None),
            Term::Concatenation(parts) => (parts.into_iter().rev().flat_map(|part| take(part).bits).collect(), None),
        };
        let clauses = clauses.unwrap_or_else(|| vec![bits.clone()]);
        bits.resize(width, Signal::FALSE);
        scope.reserve_bits(0, width)?;
        values.push(Value { bits, clauses });
    }
    Ok(values.pop().map(|value| (value.bits, value.clauses)).unwrap_or_default())
}

fn build_clauses(builder: &mut Builder, operator: Binary, left: Value, right: Value) -> Option<Vec<Clause>> {
    /// Beyond this many literals a guard is kept as one gate.
    const MAX_GUARD_LENGTH: usize = 16;
    let pairs = || left.bits.iter().copied().zip(right.bits.iter().copied());
    match operator {
        Binary::Equal => Some(pairs().flat_map(|(left, right)| [vec![left, !right], vec![!left, right]]).collect()),
        Binary::NotEqual => Some(match (&left.bits[..], &right.bits[..]) {
            (&[left], &[right]) => vec![vec![left, right], vec![!left, !right]],
            _ => vec![pairs().map(|(left, right)| builder.xor(left, right)).collect()],
        }),
        Binary::LogicalAnd => Some(concatenate(left.clauses, right.clauses)),
        Binary::LogicalOr => match (<[Clause; 1]>::try_from(left.clauses), right.clauses) {
            (Ok([guard]), mut others) if others.len() == 1 => Some(vec![concatenate(guard, others.remove(0))]),
            (Ok([guard]), others) if guard.len() <= MAX_GUARD_LENGTH => {
                Some(others.into_iter().map(|other| concatenate(other, guard.clone())).collect())
            }
            _ => None,
        },
        _ => None,
    }
}

fn concatenate<T>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.extend(second);
    first
}

fn select_element(builder: &mut Builder, index: &[Signal], elements: &[Vec<Signal>]) -> Vec<Signal> {
    let (width, index_width) =
        (elements[0].len(), index.len().min(elements.len().next_power_of_two().ilog2() as usize));
    let words: Vec<Signal> = elements.iter().flat_map(|element| bits::resize(element, width, Signal::FALSE)).collect();
    let array = bits::resize(&words, width << index_width, Signal::FALSE);
    let element = bits::read_element(builder, &array, &index[..index_width]);
    let is_out_of_range = builder.any(index[index_width..].iter().copied());
    select(builder, is_out_of_range, &vec![Signal::FALSE; width], &element)
}

fn build_unary(builder: &mut Builder, operator: Unary, bits: Vec<Signal>) -> Vec<Signal> {
    let result = match operator {
        Unary::BitwiseNot => return invert(&bits),
        Unary::Negate => return bits::negate(builder, &bits),
        Unary::ReduceOr | Unary::Not => builder.any(bits),
        Unary::ReduceAnd | Unary::ReduceNand => builder.all(bits),
        Unary::ReduceXor | Unary::ReduceXnor => bits::is_odd_parity(builder, &bits),
    };
    vec![result ^ matches!(operator, Unary::Not | Unary::ReduceNand | Unary::ReduceXnor)]
}

fn build_binary(builder: &mut Builder, operator: Binary, left: &[Signal], right: &[Signal]) -> Vec<Signal> {
    match operator {
        Binary::Implies | Binary::LogicalOr | Binary::LogicalAnd => {
            let [left, right] = [left, right].map(|bits| builder.any(bits.iter().copied()));
            vec![if operator == Binary::LogicalAnd {
                builder.and(left, right)
            } else {
                builder.or(left ^ (operator == Binary::Implies), right)
            }]
        }
        Binary::Equal | Binary::NotEqual => vec![bits::is_equal(builder, left, right) ^ (operator == Binary::NotEqual)],
        Binary::Less | Binary::GreaterOrEqual => {
            vec![is_less(builder, left, right) ^ (operator == Binary::GreaterOrEqual)]
        }
        Binary::Greater | Binary::LessOrEqual => {
            vec![is_less(builder, right, left) ^ (operator == Binary::LessOrEqual)]
        }
        Binary::Or => bits::zip_bits(builder, left, right, Builder::or),
        Binary::Xor => bits::zip_bits(builder, left, right, bits::xor),
        Binary::And => bits::zip_bits(builder, left, right, Builder::and),
        Binary::Add => add(builder, left, right),
        Binary::Subtract => bits::subtract(builder, left, right),
        Binary::ShiftLeft => bits::shift_left(builder, left, right),
        Binary::ShiftRight => bits::shift_right(builder, left, right, Signal::FALSE),
        Binary::Multiply => bits::multiply(builder, left, right),
    }
}
