//! Boolean operands, which are delimited and kept as text.

use super::{Parser, Result, find_or_push, require_sequence};
use crate::error::MAX_OPERANDS;
use crate::parse::operator::{find_temporal, find_triggered_sequence_end, is_temporal};
use crate::parse::tokens::{Token, find_closing, get_text, join_tokens, strip_parentheses};
use crate::syntax::{DerivedOperand, Sequence};

const SAMPLED_VALUE_FUNCTIONS: [&str; 5] = ["$past", "$rose", "$fell", "$stable", "$changed"];

impl<'a> Parser<'a> {
    pub(super) fn add_operand(&mut self, text: String) -> Result<usize> {
        match find_or_push(&mut self.operands, text) {
            MAX_OPERANDS => Err(self.get_token().to_error(format!("more than {MAX_OPERANDS} Boolean operands"))),
            index => Ok(index),
        }
    }

    pub(super) fn add_expression(&mut self, tokens: &'a [Token<'a>]) -> Result<usize> {
        if let Some(index) = find_temporal(tokens) {
            let text = tokens[index].text;
            return Err(tokens[index].to_error(format!("a Boolean expression cannot contain the operator `{text}`")));
        }
        if let Some(dist) = tokens.iter().find(|token| token.text == "dist") {
            return Err(dist.to_error("`dist` is not supported: use `inside`"));
        }
        self.add_cases(Vec::new(), tokens)
    }

    /// Adds the expression `prefix` followed by `rest`, as a case split over each `.triggered` in `rest`.
    fn add_cases(&mut self, mut prefix: Vec<Token<'a>>, rest: &'a [Token<'a>]) -> Result<usize> {
        let call = (0..rest.len()).find_map(|open| Some((open, find_triggered_sequence_end(rest, open)?)));
        let Some((open, close)) = call else {
            prefix.extend(rest);
            let tokens = self.remove_clock_arguments(&prefix)?;
            return self.add_operand(join_tokens(strip_parentheses(&tokens)));
        };
        let text = join_tokens(&[&prefix, rest].concat());
        prefix.extend(&rest[..open]);
        for (index, function) in prefix.iter().enumerate().filter(|(_, it)| SAMPLED_VALUE_FUNCTIONS.contains(&it.text))
        {
            if index + 1 < prefix.len() && find_closing(&prefix, index + 1).is_err() {
                return Err(function.to_error(format!("`.triggered` inside `{}` is not supported", function.text)));
            }
        }
        self.increase_depth()?;
        let outer = (std::mem::replace(&mut self.tokens, &rest[open..=close]), std::mem::take(&mut self.index));
        let sequence = require_sequence(self.parse_parenthesised()?, rest[close + 2])?;
        (self.tokens, self.index) = outer;
        let suffix = &rest[close + 3..];
        let suffix = if (get_text(suffix, 0), get_text(suffix, 1)) == ("(", ")") { &suffix[2..] } else { suffix };
        let mut cases = [0; 2];
        for (case, text) in cases.iter_mut().zip(["1'b0", "1'b1"]) {
            *case = self.add_cases([&prefix[..], &[Token { text, ..rest[open] }]].concat(), suffix)?;
        }
        self.depth -= 1;
        let operand = self.add_operand(text)?;
        if self.derived_operands.iter().all(|derived| derived.operand != operand) {
            self.derived_operands.push(DerivedOperand { operand, sequence, cases });
        }
        Ok(operand)
    }

    /// Removes the clocking event from calls such as `$past(x, , , @(posedge clk))`. It must be the property's own.
    fn remove_clock_arguments<'b>(&mut self, tokens: &[Token<'b>]) -> Result<Vec<Token<'b>>> {
        let mut tokens = tokens.to_vec();
        while let Some(at) = tokens.iter().position(|token| token.text == "@") {
            let last = if get_text(&tokens, at + 1) == "(" { find_closing(&tokens, at + 1)? } else { at + 1 };
            self.record_event(tokens[at], tokens.get(at + 1..=last).unwrap_or_default())?;
            let comma_count = tokens[..at].iter().rev().take_while(|token| token.text == ",").count();
            tokens.drain(at - comma_count..=last);
        }
        Ok(tokens)
    }

    pub(super) fn parse_boolean(&mut self) -> Result<Sequence> {
        let start = self.index;
        while !matches!(self.peek(), "" | ")" | "]" | "}") && !is_temporal(self.tokens, self.index) {
            if matches!(self.peek(), "(" | "[" | "{" | "'{") {
                self.index = find_closing(self.tokens, self.index)?;
            }
            self.index += 1;
        }
        match strip_parentheses(&self.tokens[start..self.index]) {
            [] => Err(self.report_unexpected("an expression")),
            [only] if matches!(only.text, "1" | "1'b1" | "'1") => Ok(Sequence::True),
            tokens => self.add_expression(tokens).map(Sequence::Operand),
        }
    }
}
