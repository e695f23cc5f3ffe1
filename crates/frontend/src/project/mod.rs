//! SymbiYosys projects (`.sby`).
//!
//! ```text
//! text -> expand (tags, pycode) -> task (sections) -> script, staging -> load -> Verilog loader
//! ```

mod expand;
mod load;
mod pycode;
mod script;
mod staging;
mod task;

use std::path::Path;

use latchproof_notation::nearest;

use self::expand::expand_project;
pub(crate) use self::load::load_design;
pub use self::task::{Task, TaskMode, TaskStatus};
use crate::diagnostic::Diagnostic;
use crate::input::{has_extension, read_text};

/// Whether `path` names a project, by its extension.
pub fn is_project(path: &Path) -> bool {
    has_extension(path, &["sby"])
}

/// The tasks that run if none is selected: those with the tag `default`, or else all. A project without `[tasks]` has
/// one task without a name. This runs the project's pycode blocks.
pub fn list_default_tasks(path: &Path) -> Result<Vec<Option<String>>, Diagnostic> {
    let expansion = expand_project(path, &read_text(path)?, None)?;
    let mut candidates = [expansion.default_task_names, expansion.task_names].into_iter();
    Ok(candidates.find(|names| !names.is_empty()).map_or(vec![None], |names| names.into_iter().map(Some).collect()))
}

/// Reads the task `name` of the project at `path`, or its only default task. This runs the project's pycode blocks.
pub fn read_task(path: &Path, name: Option<&str>) -> Result<Task, Diagnostic> {
    let name = match name {
        Some(name) => Some(name.to_string()),
        None => match &list_default_tasks(path)?[..] {
            [only] => only.clone(),
            names => {
                let names: Vec<&str> = names.iter().flatten().map(String::as_str).collect();
                return Err(Diagnostic::in_file(path, format!("select one of {} with --task", names.join(", "))));
            }
        },
    };
    let expansion = expand_project(path, &read_text(path)?, name.as_deref())?;
    if let Some(name) = name.as_ref().filter(|_| !expansion.is_task_declared) {
        let hint = nearest(name, expansion.task_names.iter().map(String::as_str));
        return Err(Diagnostic::in_file(path, format!("the project has no task `{name}`{hint}")));
    }
    Task::parse(path, name.as_deref(), expansion.lines)
}
