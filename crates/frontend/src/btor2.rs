//! BTOR2 files.

use std::path::Path;

use latchproof_aig::PropertyId;
use latchproof_notation::Design;

use crate::diagnostic::Diagnostic;
use crate::options::LoadOptions;

/// Loads the BTOR2 text `content`, which was read from `path`.
pub fn load_btor2(path: &Path, content: &[u8], options: &LoadOptions) -> Result<Design, Diagnostic> {
    let model = latchproof_btor::parse(content).map_err(|error| Diagnostic::on_line(path, error.line, error.cause))?;
    let comments = model.bad.iter().enumerate().filter_map(|(index, bad)| Some((index, bad.comment.as_deref()?)));
    let sources = comments.filter_map(|(index, comment)| Some((PropertyId::Bad(index), parse_source(comment)?)));
    let sources = sources.collect();
    let lowered = options.lower_model(model).map_err(|error| Diagnostic::in_file(path, error))?;
    Ok(Design { sources, ..Design::from_lowered(lowered) })
}

/// `file:line` from Yosys's comment `file:line.column-line.column`.
fn parse_source(comment: &str) -> Option<String> {
    let (file, span) = comment.rsplit('|').next()?.rsplit_once(':')?;
    let line: usize = span.split_once('.')?.0.parse().ok()?;
    Some(format!("{file}:{line}"))
}
