//! Errors and warnings with their source location.

use std::fmt;
use std::path::Path;

/// Formats `path` for a message; `-` is standard input.
pub fn format_path(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// An error or a warning, displayed as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The path as the user wrote it; `None` if the cause is an option.
    pub file: Option<String>,
    /// The line number, from 1.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl Diagnostic {
    /// A diagnostic without a location.
    pub fn new(message: impl fmt::Display) -> Diagnostic {
        Diagnostic { file: None, line: None, message: message.to_string() }
    }

    /// A diagnostic about a whole file.
    pub fn in_file(path: &Path, message: impl fmt::Display) -> Diagnostic {
        Diagnostic { file: Some(format_path(path)), ..Diagnostic::new(message) }
    }

    /// A diagnostic about one line of a file.
    pub fn on_line(path: &Path, line: usize, message: impl fmt::Display) -> Diagnostic {
        Diagnostic { line: Some(line), ..Diagnostic::in_file(path, message) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: {}", self.message),
            (Some(file), None) => write!(formatter, "{file}: {}", self.message),
            (None, _) => formatter.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}
