//! Tokens, and searches that skip bracketed groups.

use crate::error::SyntaxError;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// The index, in the caller's tokens, that an error at this token reports.
    pub(super) source_index: usize,
}

impl Token<'_> {
    pub(super) fn to_error(self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { token_index: self.source_index, message: message.into() }
    }

    pub(super) fn is_identifier(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '\\')
    }

    fn get_depth_change(self) -> isize {
        match self.text {
            "(" | "[" | "{" | "'{" | "case" => 1,
            ")" | "]" | "}" | "endcase" => -1,
            _ => 0,
        }
    }
}

pub(super) fn index_tokens<'a>(texts: &[&'a str]) -> Vec<Token<'a>> {
    texts.iter().enumerate().map(|(source_index, &text)| Token { text, source_index }).collect()
}

pub(super) fn to_tokens(texts: &[String], source_index: usize) -> Vec<Token<'_>> {
    texts.iter().map(|text| Token { text, source_index }).collect()
}

/// The text of the token at `index`, or the empty string past the end.
pub(super) fn get_text<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// Whether the token at `index` follows `.` or `::`, and so is no keyword and no name of the current scope.
pub(super) fn is_member_name(tokens: &[Token<'_>], index: usize) -> bool {
    index > 0 && matches!(tokens[index - 1].text, "." | "::")
}

/// The index of the bracket that closes the one at `open`.
pub(super) fn find_closing(tokens: &[Token<'_>], open: usize) -> Result<usize, SyntaxError> {
    let mut depth = 0;
    let offset = tokens[open..].iter().position(|token| {
        depth += token.get_depth_change();
        depth == 0
    });
    offset.map(|offset| open + offset).ok_or_else(|| tokens[open].to_error(format!("unclosed `{}`", tokens[open].text)))
}

/// Splits `tokens` at each `separator` outside brackets. The `:` of a conditional operator is no separator.
pub(super) fn split_top_level<'a, 'b>(tokens: &'b [Token<'a>], separator: &str) -> Vec<&'b [Token<'a>]> {
    let (mut depth, mut open_conditionals) = (0, 0);
    let is_separator = |token: &Token<'_>| {
        depth += token.get_depth_change();
        match token.text {
            "?" if depth == 0 => open_conditionals += 1,
            ":" if depth == 0 && open_conditionals > 0 => open_conditionals -= 1,
            text => return depth == 0 && text == separator,
        }
        false
    };
    tokens.split(is_separator).collect()
}

/// Removes the parentheses that enclose all of `tokens`.
pub(super) fn strip_parentheses<'a, 'b>(mut tokens: &'b [Token<'a>]) -> &'b [Token<'a>] {
    while get_text(tokens, 0) == "(" && find_closing(tokens, 0) == Ok(tokens.len() - 1) {
        tokens = &tokens[1..tokens.len() - 1];
    }
    tokens
}

/// The tokens as one line that lexes to the same tokens, spaced as people write expressions.
pub(super) fn join_tokens(tokens: &[Token<'_>]) -> String {
    let ends_operand = |text: &str| text.ends_with(|last: char| last.is_ascii_alphanumeric() || "_$)]}".contains(last));
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map_or("(", |index| tokens[index].text);
        let starts_operand = token.is_identifier() || token.text.starts_with(['$', '(']);
        let is_unary = matches!(previous, "!" | "~" | "|" | "&" | "^" | "-")
            && starts_operand
            && (index < 2 || !ends_operand(tokens[index - 2].text));
        let is_attached = is_unary
            || matches!(previous, "(" | "[" | "{" | "." | "::" | "'")
            || matches!(token.text, ")" | "]" | "}" | "," | "." | "::" | "'")
            || matches!(token.text, "(" | "[") && ends_operand(previous)
            || token.text == ":" && ends_operand(previous)
            || previous == ":" && token.text.starts_with(|first: char| first.is_ascii_digit());
        if !is_attached || previous.starts_with('\\') {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    if tokens.last().is_some_and(|last| last.text.starts_with('\\')) {
        text.push(' ');
    }
    text
}
