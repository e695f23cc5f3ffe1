//! The AIGER witness format.

use std::io::{self, Write};

use latchproof::aig::PropertyId;
use latchproof::engine::Trace;
use latchproof::{Report, Verdict};

/// The block that claims that `property` fails in `trace`.
pub fn format_trace_block(property: PropertyId, trace: &Trace) -> String {
    let mut bytes = format!("1\n{property}\n").into_bytes();
    for line in std::iter::once(&trace.initial).chain(&trace.inputs) {
        bytes.extend(line.iter().map(|&bit| b'0' + u8::from(bit)));
        bytes.push(b'\n');
    }
    String::from_utf8(bytes).expect("the block is ASCII") + ".\n"
}

/// Writes a block for each failed property, with one block in memory at a time.
pub fn write_traces(report: &Report, writer: &mut dyn Write) -> io::Result<()> {
    report.properties.iter().try_for_each(|result| match &result.verdict {
        Verdict::Failed(failure) => writer.write_all(format_trace_block(result.id, &failure.trace()).as_bytes()),
        _ => Ok(()),
    })
}
