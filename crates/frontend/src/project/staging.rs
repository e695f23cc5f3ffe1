//! The directory in which a task's script finds its files: links for `[files]`, and the text of each `[file]`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use latchproof_notation::nearest;
use latchproof_system::PrivateDirectory;
use regex_lite::Regex;

use super::task::{FileContent, ProjectFile, Task};
use crate::diagnostic::Diagnostic;
use crate::verilog::expand_variables;

/// SymbiYosys runs a script in `TASK/src` beside the project, so this prefix leads back to the project's directory.
const PROJECT_DIRECTORY_PREFIX: &str = "../../";

pub struct StagedFiles {
    directory: PrivateDirectory,
    project_directory: PathBuf,
    /// Each staged path, with the path that the user knows it by.
    pub paths: Vec<(PathBuf, PathBuf)>,
}

impl StagedFiles {
    pub fn new(task: &Task) -> Result<StagedFiles, Diagnostic> {
        let directory = PrivateDirectory::new().map_err(|error| Diagnostic::in_file(&task.path, error))?;
        let mut staged = StagedFiles { directory, project_directory: task.path.with_file_name(""), paths: Vec::new() };
        for file in &task.files {
            staged
                .add_file(file, &task.path)
                .map_err(|cause| Diagnostic::on_line(&task.path, file.line_number, cause))?;
        }
        Ok(staged)
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    fn add_file(&mut self, file: &ProjectFile, project_path: &Path) -> Result<(), String> {
        let staged_path = self.directory().join(&file.name);
        let to_message = |error: io::Error| format!("cannot stage `{}`: {error}", file.name.display());
        let original_path = match &file.content {
            FileContent::Path(text) => {
                let path = find_listed_path(project_path, text)?;
                link_tree(&path, &staged_path).map_err(to_message)?;
                path
            }
            FileContent::Inline(lines) => {
                // With these blank lines, a line number in the file is also that in the project.
                let is_verilog = crate::input::has_extension(&file.name, &["v", "sv", "vh", "svh"]);
                let mut text = "\n".repeat(if is_verilog { file.line_number } else { 0 });
                text.extend(lines.iter().flat_map(|line| [line.text.as_str(), "\n"]));
                prepare_path(&staged_path).and_then(|()| fs::write(&staged_path, text)).map_err(to_message)?;
                project_path.into()
            }
        };
        self.paths.push((staged_path, original_path));
        Ok(())
    }

    /// The path that the script means by `name`.
    pub fn resolve_name(&self, name: &str) -> PathBuf {
        match name.strip_prefix(PROJECT_DIRECTORY_PREFIX) {
            Some(rest) => self.project_directory.join(rest),
            None => self.directory().join(name),
        }
    }

    /// The files that match `pattern`, whose last component may have the wildcards `*` and `?`, sorted by name.
    pub fn find_files(&self, pattern: &str) -> Result<Vec<PathBuf>, String> {
        let path = self.resolve_name(pattern);
        if path.is_file() {
            return Ok(vec![path]);
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let expression = regex_lite::escape(&file_name).replace("\\*", ".*").replace("\\?", ".");
        let expression = Regex::new(&format!("^{expression}$")).map_err(|error| error.to_string())?;
        let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        let matches =
            Vec::from_iter(names.iter().filter(|name| expression.is_match(name)).map(|name| path.with_file_name(name)));
        if matches.is_empty() {
            return Err(format!(
                "`{pattern}` is not in [files]{}",
                nearest(&file_name, names.iter().map(String::as_str))
            ));
        }
        Ok(matches)
    }
}

/// A relative path is resolved against the project's directory or, if nothing is there, the working directory.
fn find_listed_path(project_path: &Path, text: &str) -> Result<PathBuf, String> {
    let text = expand_variables(text)?;
    let path = match text.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home_directory)) => home_directory.join(rest),
        None => PathBuf::from(&text),
    };
    [project_path.with_file_name("").join(&path), path]
        .into_iter()
        .find(|path| path.exists())
        .ok_or(format!("cannot find `{text}`"))
}

impl Task {
    /// The files and directories of `[files]` that exist.
    pub fn list_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter_map(|file| match &file.content {
            FileContent::Path(text) => find_listed_path(&self.path, text).ok(),
            FileContent::Inline(_) => None,
        })
    }
}

/// Creates the parent directories of `path`, and removes an earlier link there so that no write follows it.
fn prepare_path(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    if path.is_symlink() || path.is_file() { fs::remove_file(path) } else { Ok(()) }
}

/// Links each file below `source`. Directories are created, not linked, so that a later file never lands in the user's.
fn link_tree(source: &Path, target: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(source).follow_links(true).into_iter().flatten() {
        if !entry.file_type().is_dir() {
            let relative_path = entry.path().strip_prefix(source).unwrap_or(entry.path());
            let link: PathBuf = target.components().chain(relative_path.components()).collect();
            prepare_path(&link)?;
            std::os::unix::fs::symlink(std::path::absolute(entry.path())?, link)?;
        }
    }
    Ok(())
}
