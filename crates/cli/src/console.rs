//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use latchproof_report::replace_control_characters;

/// Writes to standard output. A closed pipe is not an error.
pub fn write_stdout(write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(io::stdout().lock());
    match write_content(&mut writer).and_then(|()| writer.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("standard output"),
        _ => Ok(()),
    }
}

pub fn print_line(line: impl Display) -> Result<()> {
    print_lines([line])
}

pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    write_stdout(|writer| lines.into_iter().try_for_each(|line| writeln!(writer, "{line}")))
}

/// Writes a line to standard error. A failure is ignored, since it could not be reported.
pub fn print_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Writes `label: message` to standard error. `message` may contain untrusted text.
pub fn print_diagnostic(label: &str, message: impl Display) {
    print_stderr(format_args!("{label}: {}", replace_control_characters(&message.to_string())));
}

pub fn print_warning(message: impl Display) {
    print_diagnostic("warning", message);
}
