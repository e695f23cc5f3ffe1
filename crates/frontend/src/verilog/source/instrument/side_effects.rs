//! Calls of impure functions. The readers evaluate every call in every step, and a simulator does not.

use super::Instrumenter;
use super::events::is_assigned_anywhere;
use crate::verilog::lexer::{Token, TokenKind};
use crate::verilog::location::{Result, SourceError};
use crate::verilog::source::outline::ASSERTION_KEYWORDS;

const TYPE_ENDINGS: &[&str] = &["]", "input", "output", "inout", "reg", "logic", "bit", "int", "integer", "unsigned"];

/// Whether an `&&`, `||` or `?` decides if the operand that follows `preceding` is evaluated.
fn is_short_circuited(preceding: &[Token]) -> bool {
    let mut closed_depth = 0usize;
    preceding.iter().rev().take_while(|token| !token.is_any(&[";", "begin", "end", "else"])).any(|token| {
        closed_depth =
            (closed_depth + usize::from(token.is_closing_bracket())).saturating_sub(token.is_opening_bracket().into());
        closed_depth == 0 && token.is_any(&["&&", "||", "?"])
    })
}

/// Whether the source of `item` is evaluated only when a signal that it mentions changes.
fn is_level_sensitive(item: &[Token]) -> bool {
    let has_edge = || item.iter().any(|token| token.is_any(&["posedge", "negedge", "edge", "$global_clock"]));
    item.first().is_some_and(|first| first.is_any(&["assign", "wire", "tri"]) || (first.is("always") && !has_edge()))
}

impl<'a> Instrumenter<'a> {
    /// Refuses a continuous assignment or `always @*` that calls a function which reads a signal that the item does
    /// not mention. `item` is the source of the latest module item, which may be either the caller or the function.
    pub(super) fn check_hidden_reads(&mut self, item: &'a [Token]) -> Result<()> {
        let (callers, reads) = if is_level_sensitive(item) {
            self.level_sensitive_items.push(item);
            (&self.level_sensitive_items[self.level_sensitive_items.len() - 1..], &self.hidden_reads[..])
        } else if item.first().is_some_and(|first| first.is("function")) {
            (&self.level_sensitive_items[..], &self.hidden_reads[..])
        } else {
            return Ok(());
        };
        let find_stale_call = |caller: &&[Token]| {
            let find_mention = |name: &Token| caller.iter().find(|token| token.text == name.text);
            reads.iter().find_map(|&[function, signal]| {
                let call = find_mention(function).filter(|_| find_mention(signal).is_none())?;
                let (function, signal) = (function.name(), signal.name());
                let cause = format!("`{function}` reads `{signal}`, to which this statement is not sensitive");
                Some(SourceError::new(call.location, format!("{cause}; pass it as an argument, or use `always_comb`")))
            })
        };
        callers.iter().find_map(find_stale_call).map_or(Ok(()), |error| self.refuse_if_elaborated(error))
    }

    /// Records the name of the subroutine `definition` if it has an assertion or assigns a signal of the module.
    pub(super) fn record_side_effects(&mut self, definition: &'a [Token]) {
        let Some(name) =
            definition.windows(2).find(|pair| pair[1].is_any(&["(", ";"]) && pair[0].kind == TokenKind::Word)
        else {
            return;
        };
        let is_local = |token: &Token| {
            definition.windows(2).any(|pair| pair[1].text == token.text && pair[0].is_any(TYPE_ENDINGS))
        };
        let assigns_signal = |pair: &[Token]| {
            pair[1].is_any(&["=", "<=", "++", "--", "+=", "-="])
                && self.signal_names.contains(&pair[0].text)
                && !is_local(&pair[0])
        };
        let is_statement_start = |triple: &&[Token]| triple[0].is_any(&[";", "begin", "end", "else", ")"]);
        // A variable that the function assigns is a temporary, and an array that nothing writes at a clock is a table.
        let is_assigned =
            |token: &Token| definition.windows(2).any(|pair| pair[0].text == token.text && pair[1].is("="));
        let is_table = |token: &Token| {
            self.array_names.contains(&token.text) && !is_assigned_anywhere(self.tokens, token, &["<="])
        };
        let is_declarator = |pair: &[Token]| {
            pair[0].is(".") || (pair[0].kind == TokenKind::Word && !pair[0].is_any(&["return", "begin", "end", "else"]))
        };
        let is_shadowed = |token: &Token| {
            is_local(token) || definition.windows(2).any(|pair| pair[1].text == token.text && is_declarator(pair))
        };
        let is_hidden_read = |token: &&Token| {
            self.signal_names.contains(&token.text) && !is_shadowed(token) && !is_assigned(token) && !is_table(token)
        };
        let hidden_reads: Vec<_> = definition.iter().filter(is_hidden_read).map(|signal| [&name[0], signal]).collect();
        let has_assertion = definition.iter().any(|token| token.is_any(ASSERTION_KEYWORDS));
        if has_assertion || definition.windows(3).filter(is_statement_start).any(|triple| assigns_signal(&triple[1..]))
        {
            self.effectful_functions.insert(name[0].text.clone());
        }
        self.hidden_reads.extend(hidden_reads);
    }

    /// Refuses a call of such a function in `item` that a simulator may skip.
    pub(super) fn check_short_circuits(&mut self, item: &[Token]) -> Result<()> {
        let is_skippable_call =
            |&index: &usize| self.effectful_functions.contains(&item[index].text) && is_short_circuited(&item[..index]);
        let Some(call) = (0..item.len()).find(is_skippable_call).map(|index| &item[index]) else { return Ok(()) };
        let message =
            format!("`{}` has a side effect, which cannot be modelled after `&&`, `||` or `?`; use `if`", call.name());
        self.refuse_if_elaborated(SourceError::new(call.location, message))
    }
}
