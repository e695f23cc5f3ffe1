//! The one loader: from a path and [`LoadOptions`] to a [`Design`].
//!
//! It prints nothing. Warnings and the list of files read are returned as data.

mod btor2;
mod diagnostic;
mod input;
mod options;
pub mod project;
mod setup;
mod verilog;

use std::path::{Path, PathBuf};

use latchproof_aig::{self as aig, Circuit};
use latchproof_notation::{Design, Maps, map_files};

pub use crate::btor2::load_btor2;
pub use crate::diagnostic::{Diagnostic, format_path};
pub use crate::input::{has_extension, read_bytes, read_text};
pub use crate::options::LoadOptions;
pub use crate::setup::ProjectSetup;

/// The result of [`load`].
#[derive(Clone, Debug)]
pub struct LoadedDesign {
    /// The circuit with its names. For Verilog, [`Design::elaboration`] has the top module, clocking and warnings.
    pub design: Design,
    /// Every file that was read: the model, maps, sources, includes, file lists and memory images.
    pub files_read: Vec<PathBuf>,
}

/// Loads the model at `path`, or from standard input if `path` is `-`.
///
/// # Errors
/// The file, line and cause, if the model is unreadable, malformed, or cannot be modelled exactly.
pub fn load(path: &Path, options: &LoadOptions) -> Result<LoadedDesign, Diagnostic> {
    if project::is_project(path) {
        let task = project::read_task(path, options.task.as_deref())?;
        return load_task(&task, options);
    } else if options.task.is_some() {
        return Err(Diagnostic::in_file(path, "--task is for .sby projects"));
    }
    let bytes = read_bytes(path)?;
    let content = aig::unpack(&bytes).map_err(|error| Diagnostic::in_file(path, error))?;
    if has_extension(path, &["sv", "v", "f"]) && !aig::is_aiger(&content) && !latchproof_btor::is_btor2(&content) {
        return verilog::load(path, options).map(|(design, files_read)| LoadedDesign { design, files_read });
    }
    if options.has_verilog_options() {
        return Err(Diagnostic::in_file(
            path,
            "--top, -D, -I, -G, --source, --reset, --blackbox and --cutpoint are for .sv and .v designs",
        ));
    }
    if latchproof_btor::is_btor2(&content) {
        let design = load_btor2(path, &content, options)?;
        return Ok(LoadedDesign { design, files_read: list_named_inputs(path, options) });
    }
    let circuit = aig::read(&content).map_err(|error| Diagnostic::in_file(path, error))?;
    let maps = read_maps(path, &circuit)?;
    Ok(LoadedDesign { design: Design::new(circuit, maps), files_read: list_named_inputs(path, options) })
}

/// Loads the design of `task`, with only the properties of its mode. `options` override the task's script.
pub fn load_task(task: &project::Task, options: &LoadOptions) -> Result<LoadedDesign, Diagnostic> {
    project::load_design(task, options).map(|(design, files_read)| LoadedDesign { design, files_read })
}

/// The input files that are known without loading. [`LoadedDesign::files_read`] is the complete list.
pub fn list_named_inputs(path: &Path, options: &LoadOptions) -> Vec<PathBuf> {
    // Standard input may be redirected from a file.
    let model = if path == "-" { "/dev/stdin".into() } else { path.to_path_buf() };
    map_files(&model).into_iter().chain([model]).chain(options.sources.iter().cloned()).collect()
}

/// Reads the Yosys map files that have the same stem as `model`.
pub fn read_maps(model: &Path, circuit: &Circuit) -> Result<Maps, Diagnostic> {
    let mut maps = Maps::default();
    for path in map_files(model).iter().filter(|_| model != "-") {
        maps.read(&read_text(path)?, circuit).map_err(|error| Diagnostic::in_file(path, error))?;
    }
    Ok(maps)
}
