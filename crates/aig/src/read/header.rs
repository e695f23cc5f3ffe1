//! The first line: `aag` or `aig`, then `M I L O A` and optionally `B C J F`.

use super::cursor::{Cursor, quote};
use super::{MAX_NODES, ReadError};
use crate::Format;

/// The counts that the header declares. They have not been checked against the body.
pub(super) struct Header {
    pub format: Format,
    pub max_variable: u64,
    pub inputs: u64,
    pub latches: u64,
    pub outputs: u64,
    pub gates: u64,
    pub bad: u64,
    pub constraints: u64,
    pub justice: u64,
    pub fairness: u64,
}

impl Header {
    pub fn read(cursor: &mut Cursor) -> Result<Header, ReadError> {
        let file = cursor.rest();
        let line = cursor.read_line().ok_or_else(|| cursor.error("the file is empty"))?;
        let magic = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let format = match magic {
            b"aag" => Format::Ascii,
            b"aig" => Format::Binary,
            _ => {
                let cause =
                    format!("the header starts with {}, not `aag` or `aig`{}", quote(magic), get_format_hint(file));
                return Err(cursor.error(cause));
            }
        };
        if format == Format::Binary && line.ends_with(b"\r") {
            return Err(
                cursor.error("this binary file has had its line ends converted to CRLF, which damages its gates")
            );
        }
        let (counts, found) = cursor.parse_numbers::<9>(&line[magic.len()..])?;
        if !(5..=9).contains(&found) {
            return Err(cursor.error(format!("the header has {found} numbers; it needs 5 to 9: M I L O A [B C J F]")));
        }
        let [max_variable, inputs, latches, outputs, gates, bad, constraints, justice, fairness] = counts;
        let defined = u128::from(inputs) + u128::from(latches) + u128::from(gates);
        if u128::from(max_variable) < defined {
            return Err(cursor.error(format!("M is {max_variable}, less than I + L + A = {defined}")));
        }
        if max_variable >= 1 << 31 {
            return Err(cursor.error(format!("M is {max_variable}, so literals do not fit in 32 bits")));
        }
        let header =
            Header { format, max_variable, inputs, latches, outputs, gates, bad, constraints, justice, fairness };
        if format == Format::Binary {
            if u128::from(max_variable) != defined {
                let cause = format!("M is {max_variable}, but in a binary file it must be I + L + A = {defined}");
                return Err(cursor.error(cause));
            }
            header.check_size()?;
        }
        Ok(header)
    }

    pub fn check_size(&self) -> Result<(), ReadError> {
        let nodes = self.inputs + self.latches + self.gates;
        if nodes > MAX_NODES as u64 {
            let cause = format!("the circuit has {nodes} inputs, latches and gates; the limit is {MAX_NODES}");
            return Err(ReadError::on_line(1, cause));
        }
        Ok(())
    }
}

/// A hint for formats that are commonly passed by mistake.
fn get_format_hint(file: &[u8]) -> &'static str {
    let start = &file[..file.len().min(4096)];
    let mentions = |text: &[u8]| start.windows(text.len()).any(|window| window == text);
    if mentions(b"sort bitvec") {
        "; this looks like BTOR2, which btor2aiger converts"
    } else if mentions(b"module ") {
        "; this looks like Verilog, which Yosys converts with write_aiger"
    } else if start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]) {
        "; this looks like UTF-16 text, so save it as UTF-8"
    } else {
        ""
    }
}
