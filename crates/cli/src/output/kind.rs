//! Recognising earlier outputs by their content. A file of any other kind is never replaced.

use std::path::Path;

use latchproof::aig::{self, Circuit};
use latchproof::frontend::has_extension;
use latchproof::notation::{Design, declared_version, read_candidates};
use latchproof_report::VCD_HEADER;

/// The comments of the AIGER files that we write. Nothing else distinguishes them from a user's models.
pub const CERTIFICATE_COMMENT: &str = "latchproof certificate\n";
pub const SUBMODEL_COMMENT: &str = "latchproof model with the certified properties\n";
pub const REDUCED_MODEL_COMMENT: &str = "latchproof reduced model\n";
pub const DIMACS_HEADER: &str = "c Each line of the map has";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Trace,
    Certificate,
    Submodel,
    ReducedModel,
    Invariant,
    Assertions,
    Waveform,
    Html,
    Events,
    Dimacs,
    Baseline,
    Junit,
    Chart,
}

impl FileKind {
    /// The kind that `--invariant` writes to `path`.
    pub fn for_invariant(path: &Path) -> FileKind {
        if has_extension(path, &["sv", "svh"]) { FileKind::Assertions } else { FileKind::Invariant }
    }

    pub fn description(self) -> &'static str {
        match self {
            FileKind::Trace => "a trace",
            FileKind::Certificate => "a certificate from latchproof",
            FileKind::Submodel => "a certificate's sub-model",
            FileKind::ReducedModel => "a model from `latchproof reduce`",
            FileKind::Invariant => "an invariant",
            FileKind::Assertions => "an invariant from latchproof",
            FileKind::Waveform => "a waveform from latchproof",
            FileKind::Html => "an HTML report from latchproof",
            FileKind::Events => "an event log",
            FileKind::Dimacs => "a formula from `latchproof cnf`",
            FileKind::Baseline => "a baseline",
            FileKind::Junit => "a JUnit report from latchproof",
            FileKind::Chart => "a plot from latchproof",
        }
    }

    /// How much of a file is needed to recognise it.
    pub fn prefix_length(self) -> u64 {
        match self {
            FileKind::Certificate | FileKind::Submodel | FileKind::ReducedModel | FileKind::Invariant => {
                aig::MAX_UNPACKED_BYTES as u64
            }
            _ => 1 << 16,
        }
    }

    /// Whether `content`, which is at `path`, is certainly a file of this kind.
    pub fn matches(self, path: &Path, content: &[u8]) -> bool {
        let has_comment = |comment: &str| aig::is_aiger(content) && content.ends_with(comment.as_bytes());
        match self {
            // Release 0.1.0 wrote no comment, and `suite --out` has given its certificates this extension.
            FileKind::Certificate if has_extension(path, &["certificate"]) => aig::is_aiger(content),
            FileKind::Certificate => has_comment(CERTIFICATE_COMMENT),
            FileKind::Submodel => has_comment(SUBMODEL_COMMENT),
            FileKind::ReducedModel => has_comment(REDUCED_MODEL_COMMENT),
            _ => self.matches_text(String::from_utf8_lossy(content).trim_start_matches('\u{feff}').trim_start()),
        }
    }

    fn matches_text(self, text: &str) -> bool {
        match self {
            FileKind::Trace => is_trace_prefix(text),
            FileKind::Invariant => declared_version(text).is_some() || has_invariant_syntax(text),
            FileKind::Assertions => text.starts_with("// An invariant that latchproof has proved"),
            FileKind::Waveform => text.starts_with(VCD_HEADER),
            FileKind::Html => text.starts_with("<!DOCTYPE html>") && text.contains(".wave .bit0"),
            FileKind::Events => text.starts_with(r#"{"seconds":"#) && text.contains(r#""event":"#),
            FileKind::Dimacs => text.starts_with(DIMACS_HEADER),
            FileKind::Baseline => text.starts_with("latchproof baseline"),
            FileKind::Junit => text.starts_with("<?xml") && text.contains(r#"<testsuites name="latchproof""#),
            FileKind::Chart => text.starts_with("<svg") && text.contains(r#"<rect width="640" height="360""#),
            FileKind::Certificate | FileKind::Submodel | FileKind::ReducedModel => false,
        }
    }

    /// Whether content that [`matches`](Self::matches) rejects is probably an earlier output for `design`.
    pub fn matches_design(self, content: &[u8], design: &Design) -> bool {
        match self {
            FileKind::Invariant => {
                read_candidates(&String::from_utf8_lossy(content), design).is_ok_and(|text| !text.lines.is_empty())
            }
            FileKind::Certificate => {
                aig::read(content).is_ok_and(|witness| is_unmarked_certificate(&witness, &design.circuit))
            }
            _ => false,
        }
    }
}

/// An AIGER witness starts with a status and a list of properties, and a BTOR2 witness with `sat` and one.
pub fn is_trace_prefix(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['c', ';']));
    let is_property_list =
        |line: &str| line.starts_with(['b', 'j']) && line[1..].starts_with(|next: char| next.is_ascii_digit());
    matches!(lines.next(), Some("0" | "1" | "2" | "sat")) && lines.next().is_some_and(is_property_list)
}

/// A lexical test that needs no design: some line is a constant or a latch id or has a Boolean operator,
/// and no line has
/// two operands in a row or a character that expressions lack.
fn has_invariant_syntax(text: &str) -> bool {
    let is_operand_character = |character: char| character.is_alphanumeric() || "_$.'".contains(character);
    let mut has_operator = false;
    for line in text.lines().map(|line| line.split("//").next().unwrap_or(line).trim()) {
        let mut tokens: Vec<&str> = line.split_whitespace().collect();
        match tokens[..] {
            [] | ["version" | "induction", _] => continue,
            _ if line.starts_with('#') || line.contains('\\') => continue,
            ["let", _, "=", ..] => drop(tokens.drain(..3)),
            _ => {}
        }
        let are_operands =
            |pair: &[&str]| pair[0].ends_with(is_operand_character) && pair[1].starts_with(is_operand_character);
        if tokens.windows(2).any(are_operands) || tokens.contains(&"=") || line.contains([';', '"', '`', '\0']) {
            return false;
        }
        let is_latch_id = line.strip_prefix('l').is_some_and(|index| index.parse::<usize>().is_ok());
        has_operator |= matches!(line, "0" | "1")
            || is_latch_id
            || line.starts_with('!')
            || tokens.iter().any(|token| ["==", "!=", "<=", ">=", "<", ">", "||", "&&"].contains(token));
    }
    has_operator
}

/// Whether `witness` has the shape of a certificate that release 0.1.0 wrote for `model`.
fn is_unmarked_certificate(witness: &Circuit, model: &Circuit) -> bool {
    let history_latch_count = witness.latches.len().checked_sub(model.latches.len());
    witness.symbols.is_empty()
        && witness.comment.is_empty()
        && witness.outputs.is_empty()
        && witness.justice.is_empty()
        && witness.graph.input_count() == model.graph.input_count()
        && witness.constraints.len() == model.constraints.len()
        && history_latch_count.is_some_and(|count| count % (model.graph.leaves().len() + 1) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invariants_are_told_from_other_text() {
        for text in ["1\n", "count <= 9\n", "version 1\ninduction 2\nlet g1 = a && !b\n!g1 || c[2] // note\n!d\n"] {
            assert!(has_invariant_syntax(text), "{text}");
        }
        for text in ["notes\n", "check that a <= b\n", "a <= b;\n", "x = a || b\n", "aag 0 0 0 1 0\n1\n", "# a == b\n"]
        {
            assert!(!has_invariant_syntax(text), "{text}");
        }
    }
}
