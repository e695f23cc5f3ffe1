//! Tests of the parser, and of the monitors against a direct evaluation of the standard's semantics.

mod differential;
mod explore;
mod generate;
mod oracle;
mod parser;
mod size;

use latchproof_sva::{Assertion, Directive, Scope, SyntaxError};

/// A lexer for the tests' own texts.
fn tokenise(mut text: &str) -> Vec<&str> {
    const OPERATORS: [&str; 12] = ["|->", "|=>", "#-#", "#=#", "##", "->", "::", "&&", "||", "==", "!=", "1'b1"];
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        if text.is_empty() {
            return tokens;
        }
        let word_length = text.find(|next: char| !next.is_alphanumeric() && !"_$".contains(next)).unwrap_or(text.len());
        let operator = OPERATORS.iter().find(|&operator| text.starts_with(operator));
        let (token, rest) = text.split_at(operator.map_or(word_length.max(1), |operator| operator.len()));
        tokens.push(token);
        text = rest;
    }
}

/// Parses `property` after the `declarations`, with the default clock `posedge clk`.
fn parse_with(directive: Directive, declarations: &[&str], property: &str) -> Result<Assertion, SyntaxError> {
    let mut scope = Scope::default();
    for item in ["default clocking @(posedge clk); endclocking"].iter().chain(declarations) {
        scope.declare(&tokenise(item))?;
    }
    latchproof_sva::parse(directive, &tokenise(property), &scope, None)
}
