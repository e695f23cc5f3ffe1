//! Reads lines, numbers and binary deltas, and tracks their locations for error messages.

use super::{Place, ReadError};

/// A index in a file. Errors point at the line or delta that was read last.
pub(super) struct Cursor<'file> {
    file: &'file [u8],
    offset: usize,
    place: Place,
}

impl<'file> Cursor<'file> {
    pub fn new(file: &'file [u8]) -> Cursor<'file> {
        Cursor { file, offset: 0, place: Place::Line(0) }
    }

    pub fn error(&self, cause: impl Into<String>) -> ReadError {
        ReadError { place: self.place, cause: cause.into() }
    }

    pub fn rest(&self) -> &'file [u8] {
        &self.file[self.offset..]
    }

    /// The next line without its line feed.
    pub fn read_line(&mut self) -> Option<&'file [u8]> {
        self.place = match self.place {
            Place::Line(line) => Place::Line(line + 1),
            Place::Byte(_) => Place::Byte(self.offset),
        };
        let line = self.rest().split_inclusive(|&byte| byte == b'\n').next()?;
        self.offset += line.len();
        Some(line.strip_suffix(b"\n").unwrap_or(line))
    }

    /// Parses the blank-separated numbers of `line`, keeps the first `N`, and counts them all.
    pub fn parse_numbers<const N: usize>(&self, line: &[u8]) -> Result<([u64; N], usize), ReadError> {
        let (mut numbers, mut count) = ([0; N], 0);
        for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
            let number = self.parse_number(word)?;
            if count < N {
                numbers[count] = number;
            }
            count += 1;
        }
        Ok((numbers, count))
    }

    pub fn parse_number(&self, word: &[u8]) -> Result<u64, ReadError> {
        let is_digits = |word: &[u8]| !word.is_empty() && word.iter().all(u8::is_ascii_digit);
        if !is_digits(word) {
            let is_negative = word.strip_prefix(b"-").is_some_and(is_digits);
            let fault = if is_negative { "is negative" } else { "is not a number" };
            return Err(self.error(format!("{} {fault}", quote(word))));
        }
        word.iter()
            .try_fold(0u64, |number, digit| number.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
            .ok_or_else(|| self.error(format!("{} does not fit in 64 bits", quote(word))))
    }

    /// The next number of the binary gate section, or `None` at the end of the file.
    pub fn read_delta(&mut self) -> Result<Option<u64>, ReadError> {
        self.place = Place::Byte(self.offset);
        let mut delta = 0;
        for shift in [0, 7, 14, 21, 28] {
            let Some(&byte) = self.file.get(self.offset) else { return Ok(None) };
            self.offset += 1;
            delta |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(Some(delta));
            }
        }
        Err(self.error("a gate's delta is too long: it takes more than 5 bytes"))
    }
}

/// The start of some text from the file, safe to show in a message.
pub(super) fn quote(text: &[u8]) -> String {
    const MAX_QUOTED_BYTES: usize = 32;
    let ellipsis = if text.len() > MAX_QUOTED_BYTES { "..." } else { "" };
    format!("`{}{ellipsis}`", text[..text.len().min(MAX_QUOTED_BYTES)].escape_ascii())
}
