//! The array abstraction and the witnesses of word-level models, in the commands' files.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use latchproof::Report;
use latchproof::notation::Design;
use latchproof_arrays::btor::{Abstraction, BlastError};

/// `design` with another abstraction. A design without a word-level model is returned unchanged.
pub fn replace_abstraction(design: &Design, abstraction: Abstraction) -> Result<Design, BlastError> {
    let Some(lowered) = &design.lowered else { return Ok(design.clone()) };
    Ok(design.replace_lowered(Arc::new(lowered.replace_abstraction(abstraction)?)))
}

/// `design` with the abstraction that the `# arrays:` lines of `text` describe, if there are any.
pub fn apply_declared_abstraction(design: &Design, text: &str) -> Result<Option<Design>> {
    let Some(lowered) = &design.lowered else { return Ok(None) };
    let abstraction = Abstraction::parse(text, lowered.simplified())?;
    Ok(abstraction.map(|abstraction| replace_abstraction(design, abstraction)).transpose()?)
}

/// The lines that [`apply_declared_abstraction`] reads; none if `design` abstracts no array.
pub fn declare_abstraction(design: &Design) -> Vec<String> {
    let text = design.get_abstracted().map(|lowered| lowered.abstraction().to_string()).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

/// Whether `design` was read from a BTOR2 file.
pub fn is_btor2(design: &Design) -> bool {
    design.lowered.is_some() && design.elaboration.is_none()
}

/// Writes the content of `--trace`. It is in BTOR2's format for a BTOR2 model, and for a Verilog design whose
/// circuit abstracts a memory.
pub fn write_failures(design: &Design, report: &Report, writer: &mut dyn Write) -> io::Result<()> {
    let Some(lowered) = design.lowered.as_ref().filter(|lowered| is_btor2(design) || !lowered.is_exact()) else {
        return latchproof_report::write_traces(report, writer);
    };
    design.witnesses.values().try_for_each(|witness| writer.write_all(witness.format(&lowered.model).as_bytes()))
}
