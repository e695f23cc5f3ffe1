//! Source locations, and errors that have one.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::setup::get_original_path;

/// A line of a file in a [`FileTable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file_index: u32,
    /// From 1; 0 for text that comes from an option.
    pub line: u32,
}

/// The reason why a design is refused.
#[derive(Clone, Debug)]
pub struct SourceError {
    pub location: Option<Location>,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, SourceError>;

impl SourceError {
    pub fn new(location: impl Into<Option<Location>>, message: impl fmt::Display) -> SourceError {
        SourceError { location: location.into(), message: message.to_string() }
    }
}

/// The paths that locations refer to. Entry 0 is the model; an option's text has an entry such as `--reset`.
#[derive(Clone, Debug)]
pub struct FileTable {
    paths: Vec<PathBuf>,
    /// For a project, the staged paths with those that messages show.
    pub staged_paths: Vec<(PathBuf, PathBuf)>,
}

impl FileTable {
    pub fn new(model: &Path) -> FileTable {
        FileTable { paths: vec![model.into()], staged_paths: Vec::new() }
    }

    /// Returns line 0 of `path`.
    pub fn add_file(&mut self, path: &Path) -> Location {
        let index = self.paths.iter().position(|known| known == path).unwrap_or_else(|| {
            self.paths.push(path.into());
            self.paths.len() - 1
        });
        Location { file_index: index as u32, line: 0 }
    }

    pub fn get_path(&self, location: Location) -> &Path {
        &self.paths[location.file_index as usize]
    }

    /// Formats `location` as `file:line`.
    pub fn format_location(&self, location: Location) -> String {
        let path = get_original_path(&self.staged_paths, self.get_path(location));
        match location.line {
            0 => path.display().to_string(),
            line => format!("{}:{line}", path.display()),
        }
    }

    /// An error without a location is attributed to the model file.
    pub fn to_diagnostic(&self, error: &SourceError) -> Diagnostic {
        let location = error.location.unwrap_or_default();
        let line = (location.line > 0).then_some(location.line as usize);
        Diagnostic {
            line,
            ..Diagnostic::in_file(&get_original_path(&self.staged_paths, self.get_path(location)), &error.message)
        }
    }
}
