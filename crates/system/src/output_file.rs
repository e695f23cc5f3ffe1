//! Output files that never destroy data.
//!
//! 1. [`ReservedPaths::reserve_output`] validates the path before the work starts.
//! 2. [`OutputFile::retire`] renames a previous output to `NAME.old`, so that it cannot be mistaken for a
//!    result of this run, even after `SIGKILL`.
//! 3. [`OutputFile::write`] creates the replacement atomically, and only then removes that backup.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::atomic_write::{create_temp_file, replace_file, resolve_links};

/// The device and inode numbers, which all links to a file share.
type FileId = (u64, u64);

fn get_file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

/// The files that a run reads or writes.
#[derive(Clone, Debug, Default)]
pub struct ReservedPaths {
    input_ids: HashSet<FileId>,
    output_paths: HashSet<PathBuf>,
}

impl ReservedPaths {
    /// Records files that the run reads. Paths that do not exist are ignored.
    pub fn add_inputs(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let files = paths.into_iter().flat_map(fs::metadata).filter(Metadata::is_file);
        self.input_ids.extend(files.map(|metadata| get_file_id(&metadata)));
    }

    /// Whether `path` is an input, under any of its names.
    pub fn is_input(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| self.input_ids.contains(&get_file_id(&metadata)))
    }

    fn is_reserved(&self, path: &Path) -> bool {
        self.output_paths.contains(path) || self.is_input(path)
    }

    /// Validates `path` as an output, and changes nothing on disk.
    ///
    /// # Errors
    /// If it is an input, another output, a directory or read-only, or if its directory is not writable.
    pub fn reserve_output(&mut self, path: &Path) -> io::Result<OutputFile> {
        let refuse = |reason: &str| Err(io::Error::other(reason));
        if self.is_input(path) {
            return refuse("it is also an input");
        }
        let metadata = fs::metadata(path).ok();
        if metadata.as_ref().is_some_and(Metadata::is_dir) || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return refuse("it is a directory");
        }
        let mut chain = resolve_links(path)?;
        if let Some(metadata) = &metadata {
            let is_descriptor = |link: &PathBuf| {
                link.starts_with("/dev/fd") || (link.starts_with("/proc") && link.with_file_name("").ends_with("fd"))
            };
            if !metadata.is_file() || chain.iter().any(is_descriptor) || find_standard_stream(metadata).is_some() {
                return Ok(OutputFile { path: path.into(), is_stream: true, backup: None });
            }
            if metadata.permissions().readonly() || rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err() {
                return refuse("it is read-only");
            }
        }
        let path = chain.pop().expect("the chain of links is not empty");
        create_temp_file(&path.with_file_name(""))?;
        if !self.output_paths.insert(path.clone()) {
            return refuse("it is also another output");
        }
        Ok(OutputFile { path, is_stream: false, backup: None })
    }
}

/// A duplicate of standard output or standard error, if that is the file with this metadata.
fn find_standard_stream(metadata: &Metadata) -> Option<File> {
    let streams = [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    let is_same = |stream: &File| stream.metadata().is_ok_and(|other| get_file_id(&other) == get_file_id(metadata));
    streams.into_iter().flatten().map(File::from).find(is_same)
}

/// A validated output path.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    is_stream: bool,
    backup: Option<Backup>,
}

#[derive(Debug)]
struct Backup {
    /// Where the previous output is.
    path: PathBuf,
    /// Where the file that was at `path` before has been moved to.
    displaced_path: Option<PathBuf>,
}

impl Backup {
    /// Moves the displaced file back. `path` must be vacant.
    fn restore_displaced_file(self) -> io::Result<()> {
        self.displaced_path.map_or(Ok(()), |displaced_path| fs::rename(displaced_path, self.path))
    }
}

impl OutputFile {
    /// The path of the file itself, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is a device, a pipe or an inherited descriptor. A stream is appended to, never replaced.
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// At most `max_bytes` of the content that a write would replace. Empty for a stream or a new file.
    pub fn read_existing(&self, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if !self.is_stream && self.path.exists() {
            File::open(&self.path)?.take(max_bytes).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// Renames a previous non-empty output to `NAME.old`. An existing `NAME.old` moves to the first free
    /// `NAME.old.N`; if it is in `reserved` or not a regular file it stays, and the output takes that name.
    pub fn retire(&mut self, reserved: &ReservedPaths) -> io::Result<()> {
        if self.is_stream || !fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() > 0) {
            return Ok(());
        }
        let is_free = |path: &PathBuf| path.symlink_metadata().is_err() && !reserved.is_reserved(path);
        let mut backup = Backup { path: self.path.with_added_extension("old"), displaced_path: None };
        if !is_free(&backup.path) {
            let numbered_paths = (1..=u16::MAX).map(|number| backup.path.with_added_extension(number.to_string()));
            let free_path = numbered_paths.into_iter().find(is_free).ok_or(io::ErrorKind::AlreadyExists)?;
            if backup.path.is_file() && !backup.path.is_symlink() && !reserved.is_reserved(&backup.path) {
                fs::rename(&backup.path, &free_path)?;
                backup.displaced_path = Some(free_path);
            } else {
                backup.path = free_path;
            }
        }
        fs::rename(&self.path, &backup.path)?;
        self.backup = Some(backup);
        Ok(())
    }

    /// Undoes [`retire`](Self::retire).
    pub fn restore(&mut self) -> io::Result<()> {
        let Some(backup) = self.backup.take() else { return Ok(()) };
        fs::rename(&backup.path, &self.path)?;
        backup.restore_displaced_file()
    }

    /// Keeps the backup that [`retire`](Self::retire) has made, even after a write.
    pub fn keep_backup(&mut self) {
        self.backup = None;
    }

    /// Appends to a stream, or replaces a file atomically with the permissions of the previous output.
    pub fn write(&mut self, write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        if self.is_stream {
            let mut writer = BufWriter::new(self.open_for_appending()?);
            return write_content(&mut writer).and_then(|()| writer.flush());
        }
        let previous_path = self.backup.as_ref().map_or(&self.path, |backup| &backup.path);
        let permissions = fs::metadata(previous_path).ok().map(|metadata| metadata.permissions());
        replace_file(&self.path, permissions, write_content)?;
        let Some(backup) = self.backup.take() else { return Ok(()) };
        fs::remove_file(&backup.path)?;
        backup.restore_displaced_file()
    }

    /// Opens a stream, or a file that [`write`](Self::write) has created, for incremental output.
    pub fn open_for_appending(&self) -> io::Result<File> {
        // A duplicate shares the file offset with the standard stream, so neither overwrites the other.
        match find_standard_stream(&fs::metadata(&self.path)?) {
            Some(stream) => Ok(stream),
            None => File::options().append(true).open(&self.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backup_is_removed_only_by_the_write_that_replaces_it() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["proof", "proof.old", "proof.old.1"].map(|name| directory.path().join(name));
        let read_all = || paths.each_ref().map(|path| fs::read_to_string(path).unwrap_or_default());
        fs::write(&paths[0], "second").and(fs::write(&paths[1], "first")).unwrap();
        let mut reserved = ReservedPaths::default();
        let mut output = reserved.reserve_output(&paths[0]).unwrap();

        output.retire(&reserved).unwrap();
        assert_eq!(read_all(), ["", "second", "first"]);
        output.restore().unwrap();
        assert_eq!(read_all(), ["second", "first", ""]);

        reserved.add_inputs([&paths[1]]);
        output.retire(&reserved).unwrap();
        assert_eq!(read_all(), ["", "first", "second"]);
        output.write(|file| file.write_all(b"third")).unwrap();
        assert_eq!(read_all(), ["third", "first", ""]);
    }

    #[test]
    fn an_input_is_refused_under_every_name() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["model", "hard", "soft"].map(|name| directory.path().join(name));
        fs::write(&paths[0], "aag").and(fs::hard_link(&paths[0], &paths[1])).unwrap();
        std::os::unix::fs::symlink("model", &paths[2]).unwrap();
        let mut reserved = ReservedPaths::default();
        reserved.add_inputs([&paths[0]]);
        assert!(paths.iter().all(|path| reserved.reserve_output(path).is_err()));
    }
}
