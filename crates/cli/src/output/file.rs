//! An output path that is validated before the work starts.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use latchproof::aig::{self, Circuit, Format};
use latchproof::frontend::has_extension;
use latchproof::notation::Design;
use latchproof_system::{OutputFile, ReservedPaths};

use super::kind::FileKind;

/// An [`OutputFile`] that replaces only files of its own kind.
pub struct Output {
    /// The path as the user gave it.
    path: PathBuf,
    kind: FileKind,
    file: OutputFile,
    /// Existing content whose kind can be decided only when the design is loaded.
    unrecognised_content: Option<Vec<u8>>,
}

fn format_context(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Output {
    /// Validates `path` and changes nothing on disk. If a certificate or an invariant is to be written,
    /// [`confirm`](Self::confirm) completes the validation.
    pub fn reserve(path: &Path, kind: FileKind, reserved: &mut ReservedPaths) -> Result<Output> {
        let file = reserved.reserve_output(path).with_context(|| format_context(path))?;
        let content = file.read_existing(kind.prefix_length()).with_context(|| format_context(path))?;
        let unrecognised_content = Some(content).filter(|content| !content.is_empty() && !kind.matches(path, content));
        let output = Output { path: path.into(), kind, file, unrecognised_content };
        if output.unrecognised_content.is_some() && !matches!(kind, FileKind::Certificate | FileKind::Invariant) {
            return Err(output.build_kind_error());
        }
        Ok(output)
    }

    pub fn reserve_optional(
        path: &Option<PathBuf>,
        kind: FileKind,
        reserved: &mut ReservedPaths,
    ) -> Result<Option<Output>> {
        path.as_deref().map(|path| Output::reserve(path, kind, reserved)).transpose()
    }

    fn build_kind_error(&self) -> anyhow::Error {
        let (context, description) = (format_context(&self.path), self.kind.description());
        anyhow!("{context}: it exists and is not {description}; remove it or choose another path")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    pub fn is_stream(&self) -> bool {
        self.file.is_stream()
    }

    /// The path with `infix` before its extension: `out.vcd` becomes `out.b0.vcd`.
    pub fn build_sibling_path(&self, infix: &str) -> PathBuf {
        let mut path = self.path.with_extension(infix);
        if let Some(extension) = self.path.extension() {
            path.add_extension(extension);
        }
        path
    }

    /// Whether the existing file can be retired before the design is loaded. A design may include assertions.
    pub fn is_retirable_before_loading(&self) -> bool {
        self.unrecognised_content.is_none() && self.kind != FileKind::Assertions
    }

    /// Completes the validation. `reserved` must have every file that loading `design` has read.
    pub fn confirm(&self, design: &Design, reserved: &ReservedPaths) -> Result<()> {
        ensure!(!reserved.is_input(&self.path), "{}: it is also an input", format_context(&self.path));
        match &self.unrecognised_content {
            Some(content) if !self.kind.matches_design(content, design) => Err(self.build_kind_error()),
            _ => Ok(()),
        }
    }

    /// Renames the previous output to `NAME.old`. The next write removes that backup, unless the file was
    /// only probably of this kind.
    pub fn retire(&mut self, reserved: &ReservedPaths) -> Result<()> {
        self.file.retire(reserved).with_context(|| format_context(&self.path))?;
        if self.unrecognised_content.take().is_some() {
            self.keep_backup();
        }
        Ok(())
    }

    pub fn keep_backup(&mut self) {
        self.file.keep_backup();
    }

    pub fn restore(&mut self) -> Result<()> {
        self.file.restore().with_context(|| format!("cannot restore {}", self.path.display()))
    }

    pub fn write(&mut self, write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self.file.write(write_content) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.with_context(|| format_context(&self.path)),
        }
    }

    pub fn write_bytes(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write(|file| file.write_all(bytes.as_ref()))
    }

    /// `circuit` in the format that the path's extension selects: ASCII for `.aag`, and otherwise binary.
    pub fn encode_circuit(&self, circuit: &Circuit) -> Vec<u8> {
        let format = if has_extension(&self.path, &["aag"]) { Format::Ascii } else { Format::Binary };
        let mut bytes = Vec::new();
        aig::write(circuit, format, &mut bytes).expect("writing to a vector cannot fail");
        bytes
    }

    /// Creates the file empty and opens it for incremental output.
    pub fn open_log(&mut self) -> Result<File> {
        if !self.is_stream() {
            self.write_bytes([])?;
        }
        self.file.open_for_appending().with_context(|| format_context(&self.path))
    }
}

/// Files that are named after an [`Output`], and whose number is known only at the end of the run.
#[derive(Default)]
pub struct SiblingOutputs {
    retired: std::collections::BTreeMap<PathBuf, Output>,
}

impl SiblingOutputs {
    /// Retires the file at `path` if it is of this `kind` and may be written. Any other file is left alone.
    pub fn retire_stale(&mut self, path: PathBuf, kind: FileKind, reserved: &mut ReservedPaths) -> Result<()> {
        if path.is_file()
            && let Ok(mut output) = Output::reserve(&path, kind, reserved)
        {
            output.retire(reserved)?;
            self.retired.insert(path, output);
        }
        Ok(())
    }

    pub fn restore_all(&mut self) -> Result<()> {
        self.retired.values_mut().try_for_each(Output::restore)
    }

    /// The output for `path`, whether or not a stale file was retired there.
    pub fn take(&mut self, path: &Path, kind: FileKind, reserved: &mut ReservedPaths) -> Result<Output> {
        self.retired.remove(path).map_or_else(|| Output::reserve(path, kind, reserved), Ok)
    }
}
