//! Reading input files within a size limit.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use latchproof_aig as aig;

use crate::diagnostic::Diagnostic;

const MAX_FILE_BYTES: u64 = 2 * aig::MAX_UNPACKED_BYTES as u64;

/// Whether `path` ends in one of `extensions`, ignoring case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// Reads the file at `path`, or standard input if `path` is `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let to_diagnostic = |error: io::Error| Diagnostic::in_file(path, error);
    let mut bytes = Vec::new();
    let mut size = if path == "-" { 0 } else { fs::metadata(path).map_err(to_diagnostic)?.len() };
    if size <= MAX_FILE_BYTES {
        bytes.reserve(size as usize + 1);
        let reader: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(path).map_err(to_diagnostic)?) };
        size = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(to_diagnostic)? as u64;
    }
    if size > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Diagnostic::in_file(path, message));
    }
    Ok(bytes)
}

/// Reads a text file, which may be gzipped, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let bytes = read_bytes(path)?;
    Ok(String::from_utf8_lossy(&aig::unpack(&bytes).map_err(|error| Diagnostic::in_file(path, error))?).into())
}
