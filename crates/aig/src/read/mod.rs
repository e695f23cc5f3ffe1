//! Reading AIGER 1.9, ASCII or binary, plain or gzipped.
//!
//! The counts in the header are untrusted and are not used to preallocate. Vectors grow as entries are parsed.

mod cursor;
mod header;
mod renumber;
mod sections;

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use crate::Circuit;

/// The maximum total number of inputs, latches and gates.
pub const MAX_NODES: usize = 50_000_000;

/// The maximum decompressed size of a gzipped file.
pub const MAX_UNPACKED_BYTES: usize = 1 << 30;

/// The location of an error in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line, counted from 1.
    Line(usize),
    /// An offset, counted from 0, within or after binary data.
    Byte(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(line) => write!(formatter, "line {line}"),
            Place::Byte(offset) => write!(formatter, "byte {offset}"),
        }
    }
}

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ReadError {
    /// The location of the error.
    pub place: Place,
    /// What is wrong there.
    pub cause: String,
}

impl ReadError {
    /// An error on `line` of a text file, counted from 1.
    pub fn on_line(line: usize, cause: impl Into<String>) -> ReadError {
        ReadError { place: Place::Line(line), cause: cause.into() }
    }
}

/// Reads a circuit. The format is detected from the content.
pub fn read(bytes: &[u8]) -> Result<Circuit, ReadError> {
    sections::read_circuit(&unpack(bytes)?)
}

/// Whether [unpacked](unpack) content starts like an AIGER file.
pub fn is_aiger(content: &[u8]) -> bool {
    matches!(content, [b'a', b'a' | b'i', b'g', b' ' | b'\t', ..])
}

/// The content of a file without gzip packing and without a UTF-8 byte-order mark.
pub fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(Cow::Borrowed(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)));
    }
    let mut content = Vec::new();
    let outcome =
        flate2::read::MultiGzDecoder::new(bytes).take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut content);
    let cause = match outcome {
        Err(error) => format!("the gzip data is damaged: {error}"),
        Ok(size) if size > MAX_UNPACKED_BYTES => {
            format!("the file unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20)
        }
        Ok(_) => {
            if content.starts_with(BYTE_ORDER_MARK) {
                content.drain(..BYTE_ORDER_MARK.len());
            }
            return Ok(Cow::Owned(content));
        }
    };
    Err(ReadError { place: Place::Byte(content.len()), cause })
}
