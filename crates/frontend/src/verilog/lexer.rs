//! SystemVerilog tokens. Comments are discarded, so `translate_off` and `full_case` pragmas have no effect.

use std::rc::Rc;

use crate::verilog::location::{Location, Result, SourceError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword. An escaped identifier includes its backslash and one trailing space.
    Word,
    /// `$past`
    SystemName,
    /// `` `define ``, or a macro usage.
    Directive,
    Number,
    String,
    Operator,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Rc<str>,
    pub location: Location,
    pub has_leading_space: bool,
    /// Whether a newline without a backslash precedes the token.
    pub is_line_start: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// The identifier without the escaping backslash and space.
    pub fn name(&self) -> &str {
        self.text.strip_prefix('\\').map_or(&self.text, str::trim_end)
    }

    pub fn is_opening_bracket(&self) -> bool {
        self.is_any(&["(", "[", "{", "'{", "(*"])
    }

    pub fn is_closing_bracket(&self) -> bool {
        self.is_any(&[")", "]", "}", "*)"])
    }
}

/// Sorted so that an operator precedes its prefixes.
const OPERATORS: &[&str] = &[
    "`\\`\"", "<<<=", ">>>=", "===", "!==", "==?", "!=?", "<<<", ">>>", "<<=", ">>=", "|->", "|=>", "#-#", "#=#",
    "<->", "==", "!=", "<=", ">=", "&&", "||", "**", "<<", ">>", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
    "^=", "~&", "~|", "~^", "^~", "->", "::", "+:", "-:", "##", "'{", "``", "`\"",
];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn count_leading(bytes: &[u8], predicate: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| predicate(byte)).count()
}

/// The length of `'hff`, `'sd 3` or `'1` at the start of `bytes`; 0 if there is none.
fn measure_based_digits(bytes: &[u8]) -> usize {
    let base_length = match bytes {
        [b'\'', b's' | b'S', base, ..] if b"bodhBODH".contains(base) => 3,
        [b'\'', base, ..] if b"bodhBODH".contains(base) => 2,
        [b'\'', digit, ..] if b"01xzXZ".contains(digit) => return 2,
        _ => return 0,
    };
    base_length + count_leading(&bytes[base_length..], |byte| byte.is_ascii_hexdigit() || b"xzXZ?_".contains(&byte))
}

/// An unterminated string ends with its line, since it may be in an inactive `ifdef` branch.
fn measure_string(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match bytes[length..] {
            [] | [b'\n', ..] => return length,
            [b'"', ..] => return length + 1,
            [b'\\', b'\r', b'\n', ..] => length += 3,
            [b'\\', _, ..] => length += 2,
            _ => length += 1,
        }
    }
}

fn measure_token(text: &str, is_in_attribute: bool) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let word_length = || 1 + count_leading(&bytes[1..], is_word_byte);
    match bytes {
        [b'0'..=b'9', ..] => {
            let length = count_leading(bytes, |byte| is_word_byte(byte) || byte == b'.');
            (TokenKind::Number, length + measure_based_digits(&bytes[length..]))
        }
        [b'\'', ..] if measure_based_digits(bytes) > 0 => (TokenKind::Number, measure_based_digits(bytes)),
        [b'$', next, ..] if is_word_byte(*next) => (TokenKind::SystemName, word_length()),
        [b'`', next, ..] if is_word_byte(*next) => (TokenKind::Directive, word_length()),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (TokenKind::Word, word_length()),
        [b'\\', ..] => (TokenKind::Word, count_leading(bytes, |byte| !byte.is_ascii_whitespace())),
        [b'"', ..] => (TokenKind::String, measure_string(bytes)),
        [b'(', b'*', ..] if !text[2..].trim_start().starts_with(')') => (TokenKind::Operator, 2),
        [b'*', b')', ..] if is_in_attribute => (TokenKind::Operator, 2),
        _ => {
            let operator = OPERATORS.iter().find(|operator| text.starts_with(**operator));
            (TokenKind::Operator, operator.map_or_else(|| text.ceil_char_boundary(1), |operator| operator.len()))
        }
    }
}

/// Splits `text`, which starts at `location`, into tokens.
pub fn tokenize(mut text: &str, mut location: Location) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let (mut has_leading_space, mut is_line_start, mut is_in_attribute) = (true, true, false);
    while !text.is_empty() {
        let separator_length = match text.as_bytes() {
            [b'\n', ..] => {
                is_line_start = true;
                1
            }
            [byte, ..] if byte.is_ascii_whitespace() => 1,
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'/', b'/', ..] => match text.find('\n') {
                // A backslash after a comment continues a macro definition.
                Some(end) if text[..end].trim_end_matches('\r').ends_with('\\') => end + 1,
                end => end.unwrap_or(text.len()),
            },
            [b'/', b'*', ..] => {
                4 + text[2..].find("*/").ok_or_else(|| SourceError::new(location, "unterminated `/*` comment"))?
            }
            _ => 0,
        };
        let mut length = separator_length;
        if separator_length == 0 {
            let kind;
            (kind, length) = measure_token(text, is_in_attribute);
            let lexeme = &text[..length];
            is_in_attribute = lexeme == "(*" || (is_in_attribute && lexeme != "*)");
            let text = if lexeme.starts_with('\\') { format!("{lexeme} ").into() } else { lexeme.into() };
            tokens.push(Token { kind, text, location, has_leading_space, is_line_start });
            is_line_start = false;
        }
        has_leading_space = separator_length > 0;
        location.line += text[..length].matches('\n').count() as u32;
        text = &text[length..];
    }
    Ok(tokens)
}

/// Tokenizes generated text, attributing all of it to `location`.
pub fn tokenize_at(text: &str, location: Location) -> Vec<Token> {
    // The only lexical error is an unterminated comment, which the reader then reports.
    let tokens = tokenize(text, location).or_else(|_| tokenize(&text.replace("/*", "/ *"), location));
    tokens.into_iter().flatten().map(|token| Token { location, is_line_start: false, ..token }).collect()
}

/// Whether `token` needs a space between it and the preceding `text`.
pub fn needs_space(text: &str, token: &Token) -> bool {
    let would_merge = text.bytes().last().is_some_and(is_word_byte) && is_word_byte(token.text.as_bytes()[0]);
    !text.is_empty() && (token.has_leading_space || would_merge)
}

/// The source text of `tokens`, on one line.
pub fn join_tokens(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if needs_space(&text, token) {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

/// The index after the token at `index` or, if that is an opening bracket, after its closing bracket.
pub fn skip_group(tokens: &[Token], index: usize) -> usize {
    let mut depth = 0usize;
    for (end, token) in tokens.iter().enumerate().skip(index) {
        if token.kind == TokenKind::Operator {
            depth = (depth + usize::from(token.is_opening_bracket())).saturating_sub(token.is_closing_bracket().into());
        }
        if depth == 0 {
            return end + 1;
        }
    }
    tokens.len()
}

/// The indices of the tokens outside brackets, including those of the outermost opening brackets.
pub fn top_level_indices(tokens: &[Token]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |&index| Some(skip_group(tokens, index))).take_while(|&index| index < tokens.len())
}

/// The index of the first token outside brackets that is one of `texts`.
pub fn find_top_level(tokens: &[Token], texts: &[&str]) -> Option<usize> {
    top_level_indices(tokens).find(|&index| tokens[index].is_any(texts))
}

/// Splits `tokens` at each of the `separators` outside brackets.
pub fn split_top_level<'a>(mut tokens: &'a [Token], separators: &[&str]) -> Vec<&'a [Token]> {
    let mut parts = Vec::new();
    while let Some(index) = find_top_level(tokens, separators) {
        parts.push(&tokens[..index]);
        tokens = &tokens[index + 1..];
    }
    parts.push(tokens);
    parts
}

/// The tokens between the bracket at `index` and its closing bracket.
pub fn get_group_content(tokens: &[Token], index: usize) -> &[Token] {
    tokens.get(index + 1..skip_group(tokens, index).saturating_sub(1)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_operators_numbers_and_attributes() {
        let tokens = tokenize_at("(* keep *) @(*) a|->4'b1?_0 \\x.y [*2] '{'1} // c\n\"a\\\"b\"", Location::default());
        let texts: Vec<&str> = tokens.iter().map(|token| &*token.text).collect();
        assert_eq!(texts.join("~"), "(*~keep~*)~@~(~*~)~a~|->~4'b1?_0~\\x.y ~[~*~2~]~'{~'1~}~\"a\\\"b\"");
    }

    #[test]
    fn counts_lines_in_comments_and_continuations() {
        let tokens = tokenize("a /* \n */ b \\\r\n c // d \\\n e\n f", Location { file_index: 0, line: 1 }).unwrap();
        let lines: Vec<_> = tokens.iter().map(|token| (token.location.line, token.is_line_start)).collect();
        assert_eq!(lines, [(1, true), (2, false), (3, false), (4, false), (5, true)]);
    }
}
