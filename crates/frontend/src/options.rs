//! The options of the loader.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use latchproof_btor::{Abstraction, BlastError, Lowered, Model};

use crate::setup::ProjectSetup;

/// How a model is loaded. The default suits AIGER, and a Verilog design in one file.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The top module; by default the only module that no other instantiates.
    pub top: Option<String>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Source files that are read before the model.
    pub sources: Vec<PathBuf>,
    /// Directories that are searched for included files.
    pub include_directories: Vec<PathBuf>,
    /// Directories that are searched for `NAME.sv` and `NAME.v` if no source defines the module `NAME`.
    pub library_directories: Vec<PathBuf>,
    /// Included files and memory images may be relative to this directory; by default the process's own.
    pub working_directory: PathBuf,
    /// Parameters of the top module, as `NAME=VALUE`.
    pub parameters: Vec<String>,
    /// An expression over the top module's signals that is true in the first [`Self::reset_step_count`] steps.
    /// Assertions and covers are not checked in those steps.
    pub reset: Option<String>,
    /// The number of steps of [`Self::reset`]; 0 means 1.
    pub reset_step_count: u32,
    /// Modules whose outputs are free.
    pub blackboxes: Vec<String>,
    /// The hierarchical names of signals that are free.
    pub cutpoints: Vec<String>,
    /// If there are any, the sources are read with `read_verilog -sv -formal -defer` and these Yosys commands elaborate
    /// them, in a temporary directory. They are trusted, and must include `hierarchy -top` or `prep -top`.
    pub yosys_commands: Vec<String>,
    /// The task of a `.sby` project; by default its only one.
    pub task: Option<String>,
    /// Set by the loader for a task of a project.
    pub project_setup: ProjectSetup,
    /// The timeout for Yosys.
    pub timeout: Option<Duration>,
    /// The memory limit for Yosys, in bytes.
    pub memory_limit: Option<u64>,
    /// Whether large arrays are abstracted, not expanded. The circuit may then have spurious failures, and must be
    /// checked with `latchproof_arrays::DesignCheck`.
    pub abstract_arrays: bool,
}

impl LoadOptions {
    /// Builds the circuit of a word-level model.
    pub(crate) fn lower_model(&self, model: Model) -> Result<Arc<Lowered>, BlastError> {
        let abstraction = match self.abstract_arrays {
            true if self.project_setup.prefers_arrays => Abstraction { max_expanded_bits: 0, ..Abstraction::default() },
            true => Abstraction::default(),
            false => Abstraction::EXACT,
        };
        Ok(Arc::new(Lowered::with_abstraction(model, abstraction)?))
    }

    pub(crate) fn has_verilog_options(&self) -> bool {
        let are_lists_empty =
            [&self.defines, &self.parameters, &self.blackboxes, &self.cutpoints].iter().all(|list| list.is_empty());
        self.top.is_some()
            || self.reset.is_some()
            || !are_lists_empty
            || self.sources.len() + self.include_directories.len() > 0
    }
}
