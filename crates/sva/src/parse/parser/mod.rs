//! A precedence-climbing parser for sequences and properties. Boolean expressions are only delimited.

mod operands;
mod ranges;

use super::clock::ClockingEvent;
use super::operator::{
    ABORT_OPERATORS, Precedence, find_temporal, get_infix_precedence, is_temporal, is_triggered_call, starts_repetition,
};
use super::scope::Scope;
use super::tokens::{Token, find_closing, get_text, join_tokens, split_top_level};
use crate::error::SyntaxError;
use crate::syntax::{Assertion, Count, DerivedOperand, Directive, Property, Range, Sequence};

type Result<T> = std::result::Result<T, SyntaxError>;

/// Bounds the depth of the syntax tree, over which the compiler recurses.
const MAX_DEPTH: usize = 200;

/// A sequence stays one until an operator needs a property.
enum Term {
    Sequence(Sequence),
    Property(Property),
}

struct Parser<'a> {
    directive: Directive,
    scope: &'a Scope,
    tokens: &'a [Token<'a>],
    index: usize,
    depth: usize,
    /// The clocking event of the enclosing procedure.
    inferred_clock: Option<&'a [Token<'a>]>,
    /// Whether an explicit clocking event governs the current token.
    is_explicitly_clocked: bool,
    event: Option<ClockingEvent>,
    /// Whether only parentheses and clocking events precede the current token.
    is_at_top_level: bool,
    disable: Option<String>,
    operands: Vec<String>,
    derived_operands: Vec<DerivedOperand>,
    counts: Vec<String>,
}

pub(super) fn parse_assertion<'a>(
    directive: Directive,
    tokens: &'a [Token<'a>],
    scope: &'a Scope,
    inferred_clock: Option<&'a [Token<'a>]>,
) -> Result<Assertion> {
    let mut parser = Parser {
        directive,
        scope,
        tokens,
        index: 0,
        depth: 0,
        inferred_clock,
        is_explicitly_clocked: false,
        event: None,
        is_at_top_level: true,
        disable: None,
        operands: Vec::new(),
        derived_operands: Vec::new(),
        counts: Vec::new(),
    };
    let property = *parser.parse_property(Precedence::Lowest)?;
    if parser.index < tokens.len() {
        return Err(parser.report_unexpected("an operator or the end of the property"));
    }
    let (clock, enable) = parser.event.take().map_or((None, None), |event| (Some(event.clock), event.enable));
    if clock.is_none() && !property.is_allowed_without_clock() {
        return Err(tokens[0].to_error("the assertion has no clock: add `@(posedge CLOCK)` or a `default clocking`"));
    }
    let clock_enable = enable.map(|enable| parser.add_operand(enable)).transpose()?;
    let Parser { mut disable, operands, derived_operands, counts, .. } = parser;
    if let (None, Some(default)) = (&disable, &scope.default_disable) {
        disable = Some(join_tokens(&default.get_tokens()?));
    }
    Ok(Assertion {
        directive,
        clock,
        clock_enable,
        disable,
        operands,
        derived_operands,
        counts,
        type_conditions: Vec::new(),
        property,
    })
}

fn find_or_push(texts: &mut Vec<String>, text: String) -> usize {
    texts.iter().position(|known| *known == text).unwrap_or_else(|| {
        texts.push(text);
        texts.len() - 1
    })
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        get_text(self.tokens, self.index)
    }

    /// The current token, or the last one at the end.
    fn get_token(&self) -> Token<'a> {
        self.tokens.get(self.index).or(self.tokens.last()).copied().unwrap_or(Token { text: "", source_index: 0 })
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_found = self.peek() == text;
        self.index += usize::from(is_found);
        is_found
    }

    fn report_unexpected(&self, expected: &str) -> SyntaxError {
        self.get_token().to_error(match self.peek() {
            "" => format!("expected {expected}, but the property ends"),
            "," => "sequence match items (local variable assignments and subroutine calls) are not supported".into(),
            found => format!("expected {expected}, but found `{found}`"),
        })
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.report_unexpected(&format!("`{text}`"))) }
    }

    /// Consumes a group that starts with `open`, and returns the tokens between its brackets.
    fn take_group(&mut self, open: &str) -> Result<&'a [Token<'a>]> {
        self.expect(open)?;
        let (start, close) = (self.index, find_closing(self.tokens, self.index - 1)?);
        if start == close {
            return Err(self.report_unexpected("an expression"));
        }
        self.index = close + 1;
        Ok(&self.tokens[start..close])
    }

    fn increase_depth(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth > MAX_DEPTH {
            true => Err(self.get_token().to_error(format!("the property has more than {MAX_DEPTH} nested operators"))),
            false => Ok(()),
        }
    }

    fn record_event(&mut self, at: Token<'_>, tokens: &[Token<'_>]) -> Result<()> {
        let event = ClockingEvent::parse(at, tokens, self.scope)?;
        match self.event.get_or_insert_with(|| event.clone()) {
            first if *first == event => Ok(()),
            first => Err(at.to_error(format!("a property over several clocks is not supported: {first} and {event}"))),
        }
    }

    /// Records that the current token is evaluated on the clock that flows to it (IEEE 1800, 16.13.3).
    fn record_clock_use(&mut self) -> Result<()> {
        match (self.inferred_clock, &self.scope.default_clock) {
            _ if self.is_explicitly_clocked => Ok(()),
            (Some(event), _) => self.record_event(self.get_token(), event),
            (None, Some(event)) => self.record_event(self.get_token(), &event.get_tokens()?[1..]),
            (None, None) => Ok(()),
        }
    }

    fn convert_to_property(&self, term: Term) -> Box<Property> {
        Box::new(match term {
            Term::Sequence(sequence) => Property::Sequence { sequence, is_strong: self.directive == Directive::Cover },
            Term::Property(property) => property,
        })
    }

    fn parse_property(&mut self, min_precedence: Precedence) -> Result<Box<Property>> {
        self.parse_term(min_precedence).map(|term| self.convert_to_property(term))
    }

    fn parse_term(&mut self, min_precedence: Precedence) -> Result<Term> {
        let outer_depth = self.depth;
        self.increase_depth()?;
        let mut left = self.parse_prefix()?;
        loop {
            let operator = self.get_token();
            if starts_repetition(self.tokens, self.index) {
                left = Term::Sequence(self.parse_repetition(left)?);
            } else if let Some((precedence, right_precedence)) = get_infix_precedence(self.peek())
                && precedence >= min_precedence
            {
                self.record_clock_use()?;
                self.index += 1;
                left = self.parse_infix(left, operator, right_precedence)?;
            } else {
                self.depth = outer_depth;
                return Ok(left);
            }
            self.increase_depth()?;
        }
    }

    fn parse_infix(&mut self, left: Term, operator: Token<'_>, right_precedence: Precedence) -> Result<Term> {
        let delay = if operator.text == "##" { Some(self.parse_delay()?) } else { None };
        let right = self.parse_term(right_precedence)?;
        let to_sequence = |term| require_sequence(term, operator).map(Box::new);
        let sequence = match (operator.text, delay, left, right) {
            (_, Some(delay), left, right) => Sequence::Concatenation(to_sequence(left)?, delay, to_sequence(right)?),
            ("throughout", _, left, right) => {
                Sequence::Throughout(self.require_operand(left, operator)?, to_sequence(right)?)
            }
            ("within", _, left, right) => Sequence::Within(to_sequence(left)?, to_sequence(right)?),
            ("intersect", _, left, right) => Sequence::Intersect(to_sequence(left)?, to_sequence(right)?),
            ("and", _, Term::Sequence(left), Term::Sequence(right)) => Sequence::And(left.into(), right.into()),
            ("or", _, Term::Sequence(left), Term::Sequence(right)) => Sequence::Or(left.into(), right.into()),
            (_, _, left, right) => return self.combine_properties(left, operator, right).map(Term::Property),
        };
        Ok(Term::Sequence(sequence))
    }

    fn combine_properties(&self, left: Term, operator: Token<'_>, right: Term) -> Result<Property> {
        let (text, right) = (operator.text, self.convert_to_property(right));
        if matches!(text, "|->" | "|=>" | "#-#" | "#=#") {
            let mut antecedent = require_sequence(left, operator)?;
            if text.contains('=') {
                antecedent = Sequence::Concatenation(antecedent.into(), Range::exactly(1), Sequence::True.into());
            }
            let construct = if text.starts_with('|') { Property::Implication } else { Property::FollowedBy };
            return Ok(construct(antecedent, right));
        }
        let left = self.convert_to_property(left);
        Ok(match text {
            "and" => Property::And(left, right),
            "or" => Property::Or(left, right),
            "iff" => Property::Iff(left, right),
            "implies" => Property::Or(Property::Not(left).into(), right),
            _ => Property::Until {
                left,
                right,
                is_strong: text.starts_with("s_"),
                is_overlapping: text.ends_with("_with"),
            },
        })
    }

    fn require_operand(&mut self, term: Term, operator: Token<'_>) -> Result<usize> {
        match term {
            Term::Sequence(Sequence::Operand(operand)) => Ok(operand),
            Term::Sequence(Sequence::True) => self.add_operand("1'b1".into()),
            _ => {
                Err(operator.to_error(format!("the left operand of `{}` must be a Boolean expression", operator.text)))
            }
        }
    }

    fn parse_prefix(&mut self) -> Result<Term> {
        while self.peek() == "@" {
            let at = self.get_token();
            self.index += 1;
            let event = match self.peek() {
                "(" => self.take_group("(")?,
                _ => self.take_name()?,
            };
            self.record_event(at, event)?;
            self.is_explicitly_clocked = true;
        }
        let token = self.get_token();
        if self.peek() == "(" {
            let close = find_closing(self.tokens, self.index)?;
            if find_temporal(&self.tokens[self.index..=close]).is_some() && !is_triggered_call(self.tokens, close + 1) {
                return self.parse_parenthesised();
            }
        }
        if self.accept("disable") {
            return self.parse_disable(token);
        }
        self.is_at_top_level = false;
        self.record_clock_use()?;
        if self.index == self.tokens.len() || !is_temporal(self.tokens, self.index) {
            return self.parse_boolean().map(Term::Sequence);
        }
        self.index += 1;
        let is_strong = token.text.starts_with("s_");
        Ok(Term::Property(match token.text {
            "##" => {
                let delay = self.parse_delay()?;
                let sequence = require_sequence(self.parse_term(Precedence::Repetition)?, token)?;
                return Ok(Term::Sequence(Sequence::Delay(delay, sequence.into())));
            }
            "first_match" => {
                let sequence = require_sequence(self.parse_parenthesised()?, token)?;
                return Ok(Term::Sequence(Sequence::FirstMatch(sequence.into())));
            }
            "strong" | "weak" => {
                let sequence = require_sequence(self.parse_parenthesised()?, token)?;
                Property::Sequence { sequence, is_strong: token.text == "strong" }
            }
            "not" => Property::Not(self.parse_property(Precedence::Not)?),
            "nexttime" | "s_nexttime" => {
                let mut count = Count::Literal(1);
                if self.peek() == "[" {
                    let tokens = self.take_group("[")?;
                    count = self.convert_count(tokens)?;
                }
                let range = Range { min: count, max: Some(count) };
                Property::Always { range, is_strong, property: self.parse_property(Precedence::Not)? }
            }
            "always" | "s_always" | "eventually" | "s_eventually" => {
                // Without a range `eventually` is not standard. Yosys reads it as `s_eventually`.
                let is_strong = is_strong || token.text == "eventually" && self.peek() != "[";
                let range = if self.peek() == "[" { self.parse_range()? } else { Range::at_least(0) };
                let is_always = token.text.ends_with("always");
                if range.max.is_none() && is_always == is_strong {
                    return Err(token.to_error(format!("`{}` needs a bounded range", token.text)));
                }
                let property = self.parse_property(Precedence::Lowest)?;
                match is_always {
                    true => Property::Always { range, is_strong, property },
                    false => Property::Eventually { range, is_strong, property },
                }
            }
            "if" => {
                let condition = self.take_group("(")?;
                let (condition, then) = (self.add_expression(condition)?, self.parse_property(Precedence::Lowest)?);
                let otherwise = if self.accept("else") { Some(self.parse_property(Precedence::Lowest)?) } else { None };
                Property::If(condition, then, otherwise)
            }
            "case" => *self.parse_case()?,
            text if ABORT_OPERATORS.contains(&text) => return Err(token.to_error(format!("`{text}` is not supported"))),
            text => return Err(token.to_error(format!("expected a sequence or a property, but found `{text}`"))),
        }))
    }

    /// A clocking event does not flow out of parentheses.
    fn parse_parenthesised(&mut self) -> Result<Term> {
        let was_explicitly_clocked = self.is_explicitly_clocked;
        self.expect("(")?;
        let term = self.parse_term(Precedence::Lowest)?;
        self.expect(")")?;
        self.is_explicitly_clocked = was_explicitly_clocked;
        Ok(term)
    }

    fn parse_disable(&mut self, keyword: Token<'_>) -> Result<Term> {
        let was_at_top_level = self.is_at_top_level && self.disable.is_none();
        self.expect("iff")?;
        self.disable = Some(join_tokens(self.take_group("(")?));
        let property = self.parse_property(Precedence::Lowest)?;
        if !was_at_top_level || self.tokens[self.index..].iter().any(|token| token.text != ")") {
            return Err(keyword.to_error("`disable iff` must apply to the whole property, and cannot be nested"));
        }
        Ok(Term::Property(*property))
    }

    /// `case (e) a, b: p; default: q; endcase` is `if (e == a || e == b) p else q`.
    fn parse_case(&mut self) -> Result<Box<Property>> {
        let selector = join_tokens(self.take_group("(")?);
        let (mut items, mut otherwise) = (Vec::new(), None);
        while !self.accept("endcase") {
            self.increase_depth()?;
            if self.accept("default") {
                self.accept(":");
                otherwise = Some(self.parse_property(Precedence::Lowest)?);
            } else {
                let labels = split_top_level(&self.tokens[self.index..], ":")[0];
                self.index += labels.len();
                self.expect(":")?;
                let labels = split_top_level(labels, ",").into_iter();
                let tests: Vec<_> = labels.map(|label| format!("({selector}) == ({})", join_tokens(label))).collect();
                items.push((self.add_operand(tests.join(" || "))?, self.parse_property(Precedence::Lowest)?));
            }
            self.accept(";");
        }
        let chain =
            items.into_iter().rfold(otherwise, |rest, (test, then)| Some(Property::If(test, then, rest).into()));
        chain.ok_or_else(|| self.get_token().to_error("a `case` property needs at least one item"))
    }
}

fn require_sequence(term: Term, operator: Token<'_>) -> Result<Sequence> {
    match term {
        Term::Sequence(sequence) => Ok(sequence),
        Term::Property(_) => {
            Err(operator.to_error(format!("`{}` needs a sequence, but has a property", operator.text)))
        }
    }
}
