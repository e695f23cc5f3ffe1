//! The temporal operators and their precedence (IEEE 1800, table 16-3).

use super::tokens::{Token, find_closing, get_text, is_member_name};

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Lowest,
    Implication,
    Until,
    Iff,
    Or,
    And,
    Not,
    Intersect,
    Within,
    Throughout,
    Delay,
    Repetition,
}

/// The precedence of an infix operator, and the minimum precedence of the operators in its right operand.
pub(super) fn get_infix_precedence(operator: &str) -> Option<(Precedence, Precedence)> {
    use Precedence::*;
    Some(match operator {
        "|->" | "|=>" | "#-#" | "#=#" => (Implication, Implication),
        "until" | "s_until" | "until_with" | "s_until_with" | "implies" => (Until, Until),
        "iff" => (Iff, Iff),
        "or" => (Or, And),
        "and" => (And, Not),
        "intersect" => (Intersect, Within),
        "within" => (Within, Throughout),
        "throughout" => (Throughout, Throughout),
        "##" => (Delay, Repetition),
        _ => return None,
    })
}

pub(super) const ABORT_OPERATORS: [&str; 4] = ["accept_on", "reject_on", "sync_accept_on", "sync_reject_on"];

#[rustfmt::skip]
const OTHER_KEYWORDS: [&str; 16] = [
    "@", "always", "case", "disable", "else", "endcase", "eventually", "first_match", "if", "nexttime", "not",
    "s_always", "s_eventually", "s_nexttime", "strong", "weak",
];

/// Whether the token at `index` is the `[` of `[*`, `[+]`, `[=` or `[->`.
pub(super) fn starts_repetition(tokens: &[Token<'_>], index: usize) -> bool {
    let (first, second) = (get_text(tokens, index + 1), get_text(tokens, index + 2));
    get_text(tokens, index) == "[" && (matches!(first, "*" | "=" | "->") || (first, second) == ("+", "]"))
}

/// Whether `.triggered`, or its older name `.ended`, starts at `index`.
pub(super) fn is_triggered_call(tokens: &[Token<'_>], index: usize) -> bool {
    get_text(tokens, index) == "." && matches!(get_text(tokens, index + 1), "triggered" | "ended")
}

/// The index of the `)` in `(sequence).triggered`, if that starts at `index`.
pub(super) fn find_triggered_sequence_end(tokens: &[Token<'_>], index: usize) -> Option<usize> {
    let close = (tokens[index].text == "(").then(|| find_closing(tokens, index).ok())??;
    is_triggered_call(tokens, close + 1).then_some(close)
}

/// Whether the token at `index` can be part of a sequence or property, but not of a Boolean expression.
pub(super) fn is_temporal(tokens: &[Token<'_>], index: usize) -> bool {
    let text = tokens[index].text;
    let is_keyword =
        get_infix_precedence(text).is_some() || OTHER_KEYWORDS.contains(&text) || ABORT_OPERATORS.contains(&text);
    is_keyword && !is_member_name(tokens, index) || starts_repetition(tokens, index) || matches!(text, "," | ";")
}

/// The index of the first temporal token, outside selects, concatenations, calls and `.triggered`.
pub(super) fn find_temporal(tokens: &[Token<'_>]) -> Option<usize> {
    let mut index = 0;
    while index < tokens.len() {
        if is_temporal(tokens, index) {
            return Some(index);
        }
        index = find_triggered_sequence_end(tokens, index).unwrap_or(index);
        let follows_name = index > 0 && (tokens[index - 1].is_identifier() || tokens[index - 1].text.starts_with('$'));
        if matches!(tokens[index].text, "[" | "{" | "'{") || tokens[index].text == "(" && follows_name {
            index = find_closing(tokens, index).ok()?;
        }
        index += 1;
    }
    None
}
