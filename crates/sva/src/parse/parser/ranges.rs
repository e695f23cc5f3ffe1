//! Delays, repetitions and their counts.

use super::{Parser, Result, Term, find_or_push, require_sequence};
use crate::parse::tokens::{Token, find_closing, get_text, join_tokens, split_top_level, strip_parentheses};
use crate::syntax::{Count, Range, Sequence};

impl<'a> Parser<'a> {
    pub(super) fn parse_repetition(&mut self, term: Term) -> Result<Sequence> {
        let bracket = self.get_token();
        let group = self.take_group("[")?;
        let (kind, bounds) = (group[0].text, &group[1..]);
        let range = match (kind, bounds) {
            ("*", []) => Range::at_least(0),
            ("+", []) => Range::at_least(1),
            _ => self.convert_range(bounds)?,
        };
        Ok(match kind {
            "->" => Sequence::GotoRepetition(self.require_operand(term, Token { text: "[->", ..bracket })?, range),
            "=" => {
                Sequence::NonconsecutiveRepetition(self.require_operand(term, Token { text: "[=", ..bracket })?, range)
            }
            _ => Sequence::Repetition(require_sequence(term, Token { text: "[*", ..bracket })?.into(), range),
        })
    }

    /// Consumes one token, with the members that follow it.
    pub(super) fn take_name(&mut self) -> Result<&'a [Token<'a>]> {
        let start = self.index;
        while matches!(get_text(self.tokens, self.index + 1), "::" | ".") {
            self.index += 2;
        }
        if self.index >= self.tokens.len() {
            return Err(self.report_unexpected("a name or a number"));
        }
        self.index += 1;
        Ok(&self.tokens[start..self.index])
    }

    /// What follows `##`.
    pub(super) fn parse_delay(&mut self) -> Result<Range> {
        let tokens = match self.peek() {
            "[" => return self.parse_range(),
            "(" => self.take_group("(")?,
            text if text.starts_with('$') && get_text(self.tokens, self.index + 1) == "(" => {
                let start = self.index;
                self.index = find_closing(self.tokens, start + 1)? + 1;
                &self.tokens[start..self.index]
            }
            _ => self.take_name()?,
        };
        self.convert_count(tokens).map(|count| Range { min: count, max: Some(count) })
    }

    pub(super) fn parse_range(&mut self) -> Result<Range> {
        match self.take_group("[")? {
            [only] if only.text == "*" => Ok(Range::at_least(0)),
            [only] if only.text == "+" => Ok(Range::at_least(1)),
            bounds => self.convert_range(bounds),
        }
    }

    /// `count`, `min:max` or `min:$`
    fn convert_range(&mut self, tokens: &[Token<'_>]) -> Result<Range> {
        let min_tokens = split_top_level(tokens, ":")[0];
        let min = self.convert_count(min_tokens)?;
        let max = match tokens.get(min_tokens.len() + 1..).map(strip_parentheses) {
            None => Some(min),
            Some([only]) if only.text == "$" => None,
            Some(max_tokens) => Some(self.convert_count(max_tokens)?),
        };
        Ok(Range { min, max })
    }

    pub(super) fn convert_count(&mut self, tokens: &[Token<'_>]) -> Result<Count> {
        let text = join_tokens(strip_parentheses(tokens));
        if matches!(text.as_str(), "" | "$") {
            return Err(self.get_token().to_error("expected a constant expression as a delay or repetition count"));
        }
        Ok(text.parse().map_or_else(|_| Count::Expression(find_or_push(&mut self.counts, text)), Count::Literal))
    }
}
