//! What a SymbiYosys task asks of the Verilog loader beyond the options of the command line.

use std::path::{Path, PathBuf};

use latchproof_notation::StatementKind;

/// A change to the directive of statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    RemoveAssertions,
    RemoveAssumptions,
    /// Only the assumptions that are written `restrict`.
    RemoveRestrictions,
    RemoveCovers,
    AssertionsToAssumptions,
    AssumptionsToAssertions,
}

/// A parameter value from a script.
#[derive(Clone, Debug)]
pub struct ModuleParameter {
    /// `None` for the top module.
    pub module: Option<String>,
    pub name: String,
    pub value: String,
    /// The line of the project file.
    pub line_number: usize,
}

impl ModuleParameter {
    /// As the `module`, each module that has the parameter.
    pub const ALL_MODULES: &str = "*";
}

/// Which assertions are checked, if not all are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssertionSelection {
    /// Liveness assertions are removed.
    Safety,
    /// Safety assertions are assumed.
    Liveness,
}

/// The part of [`LoadOptions`](crate::LoadOptions) that the loader derives from a project. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct ProjectSetup {
    /// Each staged file or directory, with the path that the user knows it by.
    pub(crate) staged_paths: Vec<(PathBuf, PathBuf)>,
    pub(crate) parameters: Vec<ModuleParameter>,
    /// Applied in order, each to the statements in one of its files, or to all statements.
    pub(crate) conversions: Vec<(Conversion, Option<Vec<PathBuf>>)>,
    pub(crate) assertion_selection: Option<AssertionSelection>,
    /// Whether the clocks are free inputs even if there is only one.
    pub(crate) is_multiclock: bool,
    /// Whether a memory ignores the address bits that none of its words needs.
    pub(crate) truncates_addresses: bool,
    /// Whether each memory with many words is an abstracted array, as projects for SMT solvers assume.
    pub(crate) prefers_arrays: bool,
    /// The number of initial steps in which assertions and covers are not checked.
    pub(crate) skipped_step_count: u32,
}

/// The path that the user knows the file at `path` by. The last of `staged_paths` that contains it decides.
pub fn get_original_path(staged_paths: &[(PathBuf, PathBuf)], path: &Path) -> PathBuf {
    let find_original = |(staged, original): &(PathBuf, PathBuf)| {
        Some(original.components().chain(path.strip_prefix(staged).ok()?.components()).collect())
    };
    staged_paths.iter().rev().find_map(find_original).unwrap_or_else(|| path.into())
}

impl ProjectSetup {
    /// The directive of a statement with this `text` in the file at `path`; `None` if it is removed.
    pub(crate) fn convert_directive(&self, kind: StatementKind, text: &str, path: &Path) -> Option<StatementKind> {
        use StatementKind::{Assert, Assume, Cover};
        if text.starts_with("--reset") {
            return Some(kind);
        }
        let mut applicable = self
            .conversions
            .iter()
            .filter(|(_, files)| files.as_ref().is_none_or(|files| files.iter().any(|file| file == path)));
        applicable.try_fold(kind, |kind, (conversion, _)| match (conversion, kind) {
            (Conversion::RemoveAssertions, Assert) | (Conversion::RemoveAssumptions, Assume) => None,
            (Conversion::RemoveCovers, Cover) => None,
            (Conversion::RemoveRestrictions, Assume) if text.starts_with("restrict") => None,
            (Conversion::AssertionsToAssumptions, Assert) => Some(Assume),
            (Conversion::AssumptionsToAssertions, Assume) => Some(Assert),
            _ => Some(kind),
        })
    }
}
