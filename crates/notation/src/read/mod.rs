//! Reading invariants: one expression on each line, with Verilog's operators and rules of width.
//!
//! A line is [`parse`]d into terms, whose names the [`scope`] resolves, and then [`elaborate`]d into gates.

mod elaborate;
mod number;
mod parse;
mod scope;

use latchproof_aig::ReadError;
use latchproof_engine::Candidates;

pub use self::parse::MAX_NESTING;
use self::parse::Parser;
use self::scope::Scope;
pub(crate) use self::scope::{is_reserved, name_length};
use crate::Design;

/// The version of the format. A text that does not give one has version 1.
pub const VERSION: usize = 1;
/// The maximum K of a line `induction K`.
const MAX_INDUCTION: usize = 100_000;

/// A line with a candidate invariant.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its number, from 1.
    pub number: usize,
    /// Its text.
    pub text: String,
}

/// A parsed invariant or helper file.
#[derive(Clone, Debug)]
pub struct Text {
    /// The candidate invariant of each line.
    pub candidates: Candidates,
    /// The line of each candidate.
    pub lines: Vec<Line>,
    /// The lines that were skipped, because they name a signal that the design does not have.
    pub unresolved: Vec<ReadError>,
}

enum ParseError {
    Syntax(String),
    UnknownName(String),
}

type ParseResult<T> = Result<T, ParseError>;

/// The format version on the first line of `text`.
pub fn declared_version(text: &str) -> Option<usize> {
    text.lines().next()?.strip_prefix("version")?.trim().parse().ok()
}

/// Parses `text`, resolving its names in `design`.
pub fn read_candidates(text: &str, design: &Design) -> Result<Text, ReadError> {
    let mut scope = Scope::new(design, text.len());
    let (mut claims, mut lines, mut unresolved, mut induction) = (Vec::new(), Vec::new(), Vec::new(), 1);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let mut parser = Parser::new(line, &mut scope);
        let mut read = || {
            if parser.accept_keyword("version") {
                let version = parser.parse_setting()?;
                if version != VERSION {
                    return Err(ParseError::Syntax(format!(
                        "the text has version {version}; this latchproof knows only {VERSION}"
                    )));
                }
            } else if parser.accept_keyword("induction") {
                induction = parser.parse_setting()?;
                if !(1..=MAX_INDUCTION).contains(&induction) {
                    return Err(ParseError::Syntax(format!(
                        "the K of `induction K` must be from 1 to {MAX_INDUCTION}"
                    )));
                }
            } else if parser.accept_keyword("let") {
                parser.parse_definition()?;
            } else if !parser.is_at_end() {
                claims.push(parser.parse_claim()?);
                lines.push(Line { number, text: line.into() });
            }
            Ok(())
        };
        match read() {
            Ok(()) => {}
            Err(ParseError::UnknownName(cause)) => unresolved.push(ReadError::on_line(number, cause)),
            Err(ParseError::Syntax(cause)) => return Err(ReadError::on_line(number, cause)),
        }
    }
    Ok(Text { candidates: Candidates { graph: scope.builder.finish(), claims, induction }, lines, unresolved })
}
