//! Clocking events.

use super::scope::Scope;
use super::tokens::{Token, join_tokens, split_top_level, strip_parentheses, to_tokens};
use crate::error::SyntaxError;
use crate::syntax::Clock;

/// `@(posedge signal iff enable)`
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ClockingEvent {
    pub(super) clock: Clock,
    pub(super) enable: Option<String>,
}

impl ClockingEvent {
    /// Parses what follows the `@` at `at`: an edge of a signal, or the name of a clocking block.
    pub(super) fn parse(at: Token<'_>, tokens: &[Token<'_>], scope: &Scope) -> Result<ClockingEvent, SyntaxError> {
        let block_event = match strip_parentheses(tokens) {
            [name] => scope.clocking_blocks.get(name.text).map(|event| to_tokens(&event[1..], at.source_index)),
            _ => None,
        };
        let tokens = strip_parentheses(block_event.as_deref().unwrap_or(tokens));
        let is_list = [",", "or"].iter().any(|separator| split_top_level(tokens, separator).len() > 1);
        match split_top_level(tokens, "iff")[..] {
            [[name]] if name.text == "$global_clock" => {
                Ok(ClockingEvent { clock: Clock { is_rising: true, signal: name.text.into() }, enable: None })
            }
            [[edge, signal @ ..], ref enable @ ..]
                if matches!(edge.text, "posedge" | "negedge") && !signal.is_empty() && !is_list && enable.len() < 2 =>
            {
                Ok(ClockingEvent {
                    clock: Clock { is_rising: edge.text == "posedge", signal: join_tokens(strip_parentheses(signal)) },
                    enable: enable.first().map(|enable| join_tokens(strip_parentheses(enable))),
                })
            }
            _ => Err(at.to_error(format!(
                "the clocking event `@({})` is not supported: expected one `posedge` or `negedge`, or a clocking block",
                join_tokens(tokens)
            ))),
        }
    }
}

impl std::fmt::Display for ClockingEvent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let edge = if self.clock.is_rising { "posedge" } else { "negedge" };
        let enable = self.enable.as_ref().map_or(String::new(), |enable| format!(" iff {enable}"));
        write!(formatter, "@({edge} {}{enable})", self.clock.signal)
    }
}
