//! Finding the models of a suite, and giving each a name that is the same on every machine.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use latchproof_frontend::project::{is_project, list_default_tasks, read_task};
use latchproof_frontend::{has_extension, read_text};

const VERILOG_EXTENSIONS: [&str; 2] = ["sv", "v"];
const NETLIST_EXTENSIONS: [&str; 4] = ["aig", "aag", "btor", "btor2"];

/// A file to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    /// Its path relative to the directory that it was found in, with `/` as the separator.
    pub name: String,
    /// Its absolute path.
    pub path: PathBuf,
    /// Whether the user has named this file, and not only a directory that contains it.
    pub is_explicit: bool,
    /// For a SymbiYosys project, the task. `name` then ends in `:TASK`.
    pub task: Option<String>,
}

impl Model {
    /// Whether it is a Verilog source file.
    pub fn is_verilog(&self) -> bool {
        has_extension(&self.path, &VERILOG_EXTENSIONS)
    }
}

/// One of several equal parts of a suite, written `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Whether it contains the model at `index`. The assignment is round-robin, because adjacent models
    /// often have similar run times.
    pub fn contains(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard { number, count }),
            _ => Err("expected I/N, with I from 1 to N"),
        }
    }
}

/// How a model was found.
struct Origin {
    /// The directory that its name is relative to.
    base_directory: PathBuf,
    is_explicit: bool,
}

type Origins = BTreeMap<PathBuf, Origin>;

fn has_model_extension(path: &Path) -> bool {
    let unpacked_path = if has_extension(path, &["gz"]) { path.with_extension("") } else { path.into() };
    has_extension(&unpacked_path, &NETLIST_EXTENSIONS) || has_extension(path, &VERILOG_EXTENSIONS) || is_project(path)
}

/// A file is a list unless it has the extension or the first bytes of a model.
fn is_list(path: &Path) -> io::Result<bool> {
    let mut prefix = Vec::new();
    fs::File::open(path)?.take(16).read_to_end(&mut prefix)?;
    let prefix = prefix.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&prefix);
    let magic_numbers = [&b"aig "[..], b"aag ", b"1 sort ", b"; ", &[0x1f, 0x8b]];
    Ok(!has_model_extension(path) && !magic_numbers.iter().any(|magic| prefix.starts_with(magic)))
}

/// The models in `paths`, which are directories, lists and models, sorted by name. Each path must
/// contribute a model. `excluded_directories` are not searched.
pub fn find_models(paths: &[PathBuf], excluded_directories: &[&Path]) -> Result<Vec<Model>> {
    let excluded_directories: Vec<PathBuf> = excluded_directories.iter().flat_map(fs::canonicalize).collect();
    let mut origins = Origins::new();
    for argument in paths {
        let context = || argument.display().to_string();
        let path = to_absolute_path(argument).with_context(context)?;
        let found = if path.is_dir() || !is_list(&path).with_context(context)? {
            search_path(&path, &excluded_directories)?
        } else {
            read_list(&path, &excluded_directories).with_context(context)?
        };
        ensure!(
            !found.is_empty(),
            "{}: no model was found: expected .aig, .aag, .btor2, .sv, .v or .sby files",
            context()
        );
        merge_origins(&mut origins, found);
    }

    // If two models would have the same name, all names are relative to the common ancestor directory.
    let mut models = assign_names(&origins, None);
    if models.windows(2).any(|pair| pair[0].name == pair[1].name) {
        let mut ancestors = models[0].path.ancestors();
        models =
            assign_names(&origins, ancestors.find(|ancestor| origins.keys().all(|path| path.starts_with(ancestor))));
    }
    Ok(expand_projects(models))
}

/// Replaces each project by its default tasks, and drops the sources that they list unless the user has named them.
/// A project that cannot be read stays, so that its check reports the error.
fn expand_projects(models: Vec<Model>) -> Vec<Model> {
    let (mut expanded, mut listed_paths) = (Vec::new(), HashSet::new());
    for model in models {
        let task_names = is_project(&model.path).then(|| list_default_tasks(&model.path).ok()).flatten();
        for task in task_names.iter().flatten().filter_map(|name| read_task(&model.path, name.as_deref()).ok()) {
            listed_paths.extend(task.list_files().flat_map(fs::canonicalize));
        }
        expanded.extend(task_names.unwrap_or(vec![None]).into_iter().map(|task| {
            let suffix = task.as_ref().map(|task| format!(":{}", task.replace('/', "_")));
            Model { name: model.name.clone() + &suffix.unwrap_or_default(), task, ..model.clone() }
        }));
    }
    let is_listed = |path: PathBuf| path.ancestors().any(|ancestor| listed_paths.contains(ancestor));
    expanded.retain(|model| {
        model.is_explicit || !model.is_verilog() || !fs::canonicalize(&model.path).is_ok_and(is_listed)
    });
    expanded
}

fn merge_origins(origins: &mut Origins, found: Origins) {
    for (path, origin) in found {
        let is_explicit = origin.is_explicit;
        origins.entry(path).or_insert(origin).is_explicit |= is_explicit;
    }
}

fn read_list(list_path: &Path, excluded_directories: &[PathBuf]) -> Result<Origins> {
    let (list_directory, mut origins) = (list_path.with_file_name(""), Origins::new());
    for (number, line) in (1..).zip(read_text(list_path)?.lines().map(str::trim)) {
        if !line.is_empty() && !line.starts_with('#') {
            let path =
                to_absolute_path(&list_directory.join(line)).with_context(|| format!("line {number}: {line}"))?;
            merge_origins(&mut origins, search_path(&path, excluded_directories)?);
        }
    }
    // Names that are relative to the list's directory do not change when the list grows.
    for (_, origin) in origins.iter_mut().filter(|(path, _)| path.starts_with(&list_directory)) {
        origin.base_directory.clone_from(&list_directory);
    }
    Ok(origins)
}

/// A link to a file is not resolved, because the model's name maps are beside the link.
fn to_absolute_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((directory, name)) if !fs::metadata(&path)?.is_dir() => Ok(fs::canonicalize(directory)?.join(name)),
        _ => fs::canonicalize(path),
    }
}

/// The file `root`, or the models below the directory `root`. Symbolic links are followed.
fn search_path(root: &Path, excluded_directories: &[PathBuf]) -> Result<Origins> {
    if !root.is_dir() {
        return Ok([(root.into(), Origin { base_directory: root.with_file_name(""), is_explicit: true })].into());
    }
    let is_excluded = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && fs::canonicalize(entry.path()).is_ok_and(|path| excluded_directories.contains(&path))
    };
    let mut origins = Origins::new();
    for entry in walkdir::WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| !is_excluded(entry)) {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A dangling link with a model's name is reported when the model is checked.
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(path) => path.into(),
                None => return Err(error.into()),
            },
        };
        if has_model_extension(&path) && !path.is_dir() {
            origins.insert(path, Origin { base_directory: root.into(), is_explicit: false });
        }
    }
    Ok(origins)
}

fn assign_names(origins: &Origins, common_directory: Option<&Path>) -> Vec<Model> {
    let to_model = |(path, origin): (&PathBuf, &Origin)| {
        let relative_path = path.strip_prefix(common_directory.unwrap_or(&origin.base_directory)).unwrap_or(path);
        let parts: Vec<String> = relative_path.components().map(Component::as_os_str).map(escape_non_utf8).collect();
        Model { name: parts.join("/"), path: path.clone(), is_explicit: origin.is_explicit, task: None }
    };
    let mut models: Vec<Model> = origins.iter().map(to_model).collect();
    models.sort_by(|left, right| left.name.cmp(&right.name));
    models
}

/// Unlike a lossy conversion, this keeps names distinct that differ only in invalid bytes.
fn escape_non_utf8(part: &OsStr) -> String {
    part.to_str().map_or_else(|| part.as_encoded_bytes().escape_ascii().to_string(), String::from)
}
