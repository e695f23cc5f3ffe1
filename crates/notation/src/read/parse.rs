//! One line to a list of terms, each after its operands.

use latchproof_aig::Signal;
use latchproof_engine::Clause;

use super::elaborate::{Binary, Term, TermId, Unary, elaborate};
use super::number::read_number;
use super::scope::{Scope, name_length};
use super::{ParseError, ParseResult};

/// How deep parentheses and operators may nest. Longer chains need definitions.
pub const MAX_NESTING: usize = 200;

/// Each operator with its precedence. An operator precedes its prefixes.
const BINARY_OPERATORS: [(&str, Binary, u8); 17] = [
    ("->", Binary::Implies, 0),
    ("||", Binary::LogicalOr, 2),
    ("&&", Binary::LogicalAnd, 3),
    ("|", Binary::Or, 4),
    ("^", Binary::Xor, 5),
    ("&", Binary::And, 6),
    ("==", Binary::Equal, 7),
    ("!=", Binary::NotEqual, 7),
    ("<<", Binary::ShiftLeft, 9),
    (">>", Binary::ShiftRight, 9),
    ("<=", Binary::LessOrEqual, 8),
    (">=", Binary::GreaterOrEqual, 8),
    ("<", Binary::Less, 8),
    (">", Binary::Greater, 8),
    ("+", Binary::Add, 10),
    ("-", Binary::Subtract, 10),
    ("*", Binary::Multiply, 11),
];
const CONDITIONAL_PRECEDENCE: u8 = 1;
const UNARY_PRECEDENCE: u8 = 12;
const UNARY_OPERATORS: [(&str, Unary); 9] = [
    ("!", Unary::Not),
    ("~&", Unary::ReduceNand),
    ("~|", Unary::Not),
    ("~^", Unary::ReduceXnor),
    ("~", Unary::BitwiseNot),
    ("-", Unary::Negate),
    ("&", Unary::ReduceAnd),
    ("|", Unary::ReduceOr),
    ("^", Unary::ReduceXor),
];

pub(super) struct Parser<'line, 'scope, 'design> {
    line: &'line str,
    rest: &'line str,
    scope: &'scope mut Scope<'design>,
    terms: Vec<Term>,
    depth: usize,
}

impl<'line, 'scope, 'design> Parser<'line, 'scope, 'design> {
    pub fn new(line: &'line str, scope: &'scope mut Scope<'design>) -> Self {
        Parser { line, rest: line, scope, terms: Vec::new(), depth: 0 }
    }

    fn take(&mut self, length: usize) -> &'line str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }

    fn take_while(&mut self, predicate: fn(char) -> bool) -> &'line str {
        self.take(self.rest.find(|character| !predicate(character)).unwrap_or(self.rest.len()))
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn create_syntax_error(&self, what: &str) -> ParseError {
        let column = 1 + self.line[..self.line.len() - self.rest.len()].chars().count();
        let found = self.rest.chars().next().map_or("the end of the line".into(), |character| format!("{character:?}"));
        ParseError::Syntax(format!("column {column}: expected {what}, but found {found}"))
    }

    fn expect(&mut self, token: &str) -> ParseResult<()> {
        if self.accept(token) { Ok(()) } else { Err(self.create_syntax_error(&format!("`{token}`"))) }
    }

    pub fn accept_keyword(&mut self, word: &str) -> bool {
        self.rest[..name_length(self.rest)] == *word && self.accept(word)
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with("//") || self.rest.starts_with('#')
    }

    fn expect_end(&mut self) -> ParseResult<()> {
        self.accept(";");
        if self.is_at_end() { Ok(()) } else { Err(self.create_syntax_error("an operator or the end of the line")) }
    }

    fn parse_number(&mut self) -> ParseResult<usize> {
        self.take_while(|character| character.is_ascii_digit())
            .parse()
            .map_err(|_| self.create_syntax_error("a number"))
    }

    /// The number after a keyword.
    pub fn parse_setting(&mut self) -> ParseResult<usize> {
        self.parse_number().and_then(|number| self.expect_end().map(|()| number))
    }

    /// `NAME = EXPRESSION`
    pub fn parse_definition(&mut self) -> ParseResult<()> {
        let name = self.take(name_length(self.rest));
        if name.is_empty() {
            return Err(self.create_syntax_error("a name"));
        }
        self.expect("=")?;
        let (bits, _) = self.parse_line()?;
        self.scope.define(name, bits)
    }

    pub fn parse_claim(&mut self) -> ParseResult<Vec<Clause>> {
        Ok(self.parse_line()?.1)
    }

    fn parse_line(&mut self) -> ParseResult<(Vec<Signal>, Vec<Clause>)> {
        self.parse_expression(0)?;
        self.expect_end()?;
        elaborate(std::mem::take(&mut self.terms), self.scope)
    }

    fn push(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        TermId(self.terms.len() - 1)
    }

    /// Precedence climbing: consumes the operators whose precedence is at least `min_precedence`.
    fn parse_expression(&mut self, min_precedence: u8) -> ParseResult<TermId> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(ParseError::Syntax(format!("the expression nests deeper than the limit of {MAX_NESTING}")));
        }
        let mut left = self.parse_operand()?;
        loop {
            let found = BINARY_OPERATORS.iter().find(|(token, ..)| self.rest.starts_with(token));
            let term = if let Some(&(token, operator, precedence)) = found.filter(|entry| entry.2 >= min_precedence) {
                self.accept(token);
                // Only implication is right-associative.
                let right = self.parse_expression(precedence + u8::from(operator != Binary::Implies))?;
                Term::Binary(operator, left, right)
            } else if min_precedence <= CONDITIONAL_PRECEDENCE && self.accept("?") {
                let then = self.parse_expression(0)?;
                self.expect(":")?;
                Term::Conditional(left, then, self.parse_expression(CONDITIONAL_PRECEDENCE)?)
            } else {
                self.depth -= 1;
                return Ok(left);
            };
            left = self.push(term);
        }
    }

    fn parse_operand(&mut self) -> ParseResult<TermId> {
        let term = if let Some(&(_, operator)) = UNARY_OPERATORS.iter().find(|(token, _)| self.accept(token)) {
            Term::Unary(operator, self.parse_expression(UNARY_PRECEDENCE)?)
        } else if self.accept("(") {
            let inner = self.parse_expression(0)?;
            return self.expect(")").map(|()| inner);
        } else if self.accept("{") {
            let mut parts = vec![self.parse_expression(0)?];
            while self.accept(",") {
                parts.push(self.parse_expression(0)?);
            }
            self.expect("}")?;
            Term::Concatenation(parts)
        } else if self.rest.starts_with(|character: char| character.is_ascii_digit() || character == '\'') {
            let token =
                self.take_while(|character| character.is_ascii_alphanumeric() || matches!(character, '_' | '\''));
            let (bits, width) = read_number(token).map_err(ParseError::Syntax)?;
            Term::Value(bits, width)
        } else {
            self.parse_signal()?
        };
        Ok(self.push(term))
    }

    fn parse_signal(&mut self) -> ParseResult<Term> {
        let is_escaped = self.rest.starts_with('\\');
        let name = match name_length(self.rest) {
            _ if is_escaped => &self.take_while(|character| !character.is_whitespace())[1..],
            0 => return Err(self.create_syntax_error("a signal, a number or `(`")),
            length => self.take(length),
        };
        let is_dynamic =
            |inner: &str| !inner.trim_start_matches([' ', '-']).starts_with(|first: char| first.is_ascii_digit());
        if !self.rest.strip_prefix('[').is_some_and(is_dynamic) {
            return self.parse_word(name, is_escaped);
        }
        // A read of an abstracted memory is a word of its own, named as it is written.
        let selector_length = self.rest.find(']').map_or(0, |end| end + 1);
        let read_name = format!("{name}{}", self.rest[..selector_length].replace(char::is_whitespace, ""));
        if selector_length > 0 && self.scope.has_word(&read_name) {
            self.take(selector_length);
            return self.parse_word(&read_name, true);
        }
        self.expect("[")?;
        let index = self.parse_expression(0)?;
        self.expect("]")?;
        let range = self.parse_range()?;
        Ok(Term::Element(index, self.scope.resolve_elements(name, is_escaped, range)?))
    }

    fn parse_word(&mut self, name: &str, is_escaped: bool) -> ParseResult<Term> {
        let range = self.parse_range()?;
        let bits = self.scope.resolve(name, is_escaped, range)?;
        let width = bits.len();
        self.scope.reserve_bits(1, width)?;
        Ok(Term::Value(bits, width))
    }

    fn parse_index(&mut self) -> ParseResult<i64> {
        let sign = if self.accept("-") { -1 } else { 1 };
        Ok(sign * i64::try_from(self.parse_number()?).unwrap_or(i64::MAX))
    }

    /// The left and right index of a selector, if one follows.
    fn parse_range(&mut self) -> ParseResult<Option<[i64; 2]>> {
        if !self.accept("[") {
            return Ok(None);
        }
        let left = self.parse_index()?;
        let right = if self.accept(":") { self.parse_index()? } else { left };
        self.expect("]")?;
        Ok(Some([left, right]))
    }
}
