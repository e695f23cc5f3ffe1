//! Loading the design of a task, through the Verilog loader and with its guards.

use std::fs;
use std::path::PathBuf;

use latchproof_notation::{Clocking, Design};

use super::script::{ReadCommand, Script, SourceStep};
use super::staging::StagedFiles;
use super::task::{Task, TaskMode};
use crate::diagnostic::Diagnostic;
use crate::options::LoadOptions;
use crate::setup::{AssertionSelection, Conversion, ProjectSetup, get_original_path};
use crate::verilog;

/// The generated source that includes each file of the script, with the macros that the script gives it.
const MAIN_SOURCE_NAME: &str = ".latchproof-main";

/// How the predefined macros are set for a file that is read without `-formal`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PredefinedMacros {
    /// `SYNTHESIS` and not `FORMAL`, as in Yosys.
    AsInYosys,
    Neither,
    FormalOnly,
}

struct TaskLoader<'a> {
    task: &'a Task,
    script: Script,
    staged: StagedFiles,
    /// The options of the command line.
    options: &'a LoadOptions,
}

fn get_macro_name(define: &str) -> &str {
    define.split('=').next().unwrap_or_default()
}

/// The design of `task`, and the files that it was read from.
pub fn load_design(task: &Task, options: &LoadOptions) -> Result<(Design, Vec<PathBuf>), Diagnostic> {
    let script = Script::interpret(&task.path, &task.script)?;
    TaskLoader { task, script, staged: StagedFiles::new(task)?, options }.load()
}

impl TaskLoader<'_> {
    fn create_diagnostic(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::in_file(&self.task.path, message)
    }

    fn list_read_commands(&self) -> impl Iterator<Item = &ReadCommand> {
        self.script
            .steps
            .iter()
            .filter_map(|step| if let SourceStep::Read(command) = step { Some(command) } else { None })
    }

    fn find_source_files(&self, command: &ReadCommand) -> Result<Vec<PathBuf>, Diagnostic> {
        let matches: Result<Vec<_>, _> =
            command.file_patterns.iter().map(|pattern| self.staged.find_files(pattern)).collect();
        let to_absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let paths = matches.map_err(|cause| Diagnostic::on_line(&self.task.path, command.line_number, cause))?.concat();
        Ok(paths.into_iter().map(to_absolute).collect())
    }

    fn write_main_source(&self, predefined: PredefinedMacros) -> Result<(), Diagnostic> {
        let is_overridden =
            |define: &str| self.options.defines.iter().any(|other| get_macro_name(other) == get_macro_name(define));
        let format_define = |define: &str| match is_overridden(define) {
            true => String::new(),
            false => format!("`define {}\n", define.replacen('=', " ", 1)),
        };
        let format_undefine = |define: &str| match is_overridden(define) {
            true => String::new(),
            false => format!("`undef {}\n", get_macro_name(define)),
        };
        let (mut text, mut global_names) = (format_undefine("FORMAL"), Vec::new());
        for step in &self.script.steps {
            match step {
                SourceStep::Define(define) => {
                    global_names.push(get_macro_name(define));
                    text += &format_define(define);
                }
                SourceStep::Undefine(name) => {
                    global_names.retain(|global_name| global_name != name);
                    text += &format_undefine(name);
                }
                SourceStep::Read(command) => {
                    let mut defines: Vec<&str> = command.defines.iter().map(String::as_str).collect();
                    if command.defines_formal || predefined == PredefinedMacros::FormalOnly {
                        defines.push("FORMAL=1");
                    } else if command.defines_synthesis && predefined == PredefinedMacros::AsInYosys {
                        defines.push("SYNTHESIS=1");
                    }
                    defines.retain(|define| !global_names.contains(&get_macro_name(define)));
                    text.extend(defines.iter().copied().map(format_define));
                    text.extend(
                        self.find_source_files(command)?
                            .iter()
                            .map(|path| format!("`include \"{}\"\n", path.display())),
                    );
                    text.extend(defines.iter().copied().map(format_undefine));
                }
            }
        }
        fs::write(self.staged.directory().join(MAIN_SOURCE_NAME), text).map_err(|error| self.create_diagnostic(error))
    }

    /// Writes the main source so that `SYNTHESIS` hides no statement, and returns a warning for each macro that would.
    fn select_predefined_macros(&self, options: &LoadOptions) -> Result<Vec<Diagnostic>, Diagnostic> {
        let (mut predefined, mut warnings) = (PredefinedMacros::AsInYosys, Vec::new());
        if self.list_read_commands().any(|command| !command.defines_formal) {
            let count_statements =
                |predefined| self.write_main_source(predefined).map(|()| verilog::count_statements(options));
            let count_without_macros = count_statements(PredefinedMacros::Neither)?;
            if count_statements(PredefinedMacros::AsInYosys)? < count_without_macros {
                predefined = PredefinedMacros::Neither;
                warnings.push("`SYNTHESIS` is not defined, since it would hide assertions, assumptions or covers");
            }
            if count_statements(PredefinedMacros::FormalOnly)? > count_without_macros {
                warnings.push("a file is read without -formal, so its statements under `ifdef FORMAL are not checked");
            }
        }
        self.write_main_source(predefined)?;
        Ok(warnings.into_iter().map(|message| self.create_diagnostic(message)).collect())
    }

    fn build_setup(&self) -> Result<ProjectSetup, Diagnostic> {
        let (task, mut conversions) = (self.task, Vec::new());
        for command in self.list_read_commands() {
            let paths = self.find_source_files(command)?;
            conversions.extend(command.conversions.iter().map(|&conversion| (conversion, Some(paths.clone()))));
        }
        if task.mode == TaskMode::Live
            && self.script.conversions.iter().any(|&conversion| conversion != Conversion::RemoveCovers)
        {
            return Err(
                self.create_diagnostic("`chformal` on all assertions or assumptions is not supported in mode live")
            );
        }
        let mode_conversion = match task.mode {
            TaskMode::Cover => (!task.checks_assertions_with_covers).then_some(Conversion::RemoveAssertions),
            _ => Some(Conversion::RemoveCovers),
        };
        conversions
            .extend(self.script.conversions.iter().chain(&mode_conversion).map(|&conversion| (conversion, None)));
        let main_source = (self.staged.directory().join(MAIN_SOURCE_NAME), task.path.clone());
        Ok(ProjectSetup {
            staged_paths: self.staged.paths.iter().cloned().chain([main_source]).collect(),
            parameters: self.script.parameters.clone(),
            conversions,
            assertion_selection: Some(match task.mode {
                TaskMode::Live => AssertionSelection::Liveness,
                _ => AssertionSelection::Safety,
            }),
            is_multiclock: task.is_multiclock || self.script.is_multiclock,
            truncates_addresses: self.script.truncates_addresses,
            prefers_arrays: true,
            skipped_step_count: task.skipped_step_count,
        })
    }

    fn build_options(&self) -> Result<LoadOptions, Diagnostic> {
        let (script, mut options) = (&self.script, self.options.clone());
        if script.needs_yosys && options.top.is_some() {
            return Err(self.create_diagnostic("--top cannot override a script that Yosys has to run"));
        }
        options.top = options.top.or_else(|| script.top.clone());
        options.sources.push(self.staged.directory().join(MAIN_SOURCE_NAME));
        let include_directories = script.include_directories.iter().map(|name| self.staged.resolve_name(name));
        options.include_directories.extend(include_directories.filter(|directory| directory.is_dir()));
        options.working_directory = self.staged.directory().into();
        options.blackboxes.extend_from_slice(&script.blackboxes);
        if script.needs_yosys {
            options.yosys_commands.clone_from(&script.yosys_commands);
        } else {
            options.cutpoints.extend_from_slice(&script.cutpoints);
        }
        options.project_setup = self.build_setup()?;
        Ok(options)
    }

    fn load(&self) -> Result<(Design, Vec<PathBuf>), Diagnostic> {
        let (task, options) = (self.task, self.build_options()?);
        if self.list_read_commands().next().is_none() {
            return Err(self.create_diagnostic("the script reads no Verilog file"));
        }
        let mut warnings = [self.script.warnings.clone(), self.select_predefined_macros(&options)?].concat();
        let (mut design, paths) = verilog::load_sources(&task.path, &options).or_else(|error| {
            // The name in `cutpoint TOP/NAME` may be that of an instance.
            if self.script.needs_yosys || self.script.cutpoints.is_empty() || !error.message.starts_with("--cutpoint") {
                return Err(error);
            }
            let (yosys_commands, cutpoints) = (self.script.yosys_commands.clone(), self.options.cutpoints.clone());
            verilog::load_sources(&task.path, &LoadOptions { yosys_commands, cutpoints, ..options.clone() })
        })?;
        if design.circuit.bad.is_empty() && design.circuit.justice.is_empty() {
            let subject = match task.mode {
                TaskMode::Prove | TaskMode::Bmc => "safety assertion",
                TaskMode::Cover => "cover",
                TaskMode::Live => "liveness assertion",
            };
            let causes: String = warnings.iter().map(|warning| format!("; {}", warning.message)).collect();
            let mode = task.mode.as_str();
            return Err(self
                .create_diagnostic(format!("nothing to check: in mode {mode}, the design has no {subject}{causes}")));
        }
        if let Some(elaboration) = &mut design.elaboration {
            // Yosys sees a concurrent assertion as a probe, which its selections of formal cells do not match.
            let is_selection = |command: &&String| command.starts_with("chformal") || command.starts_with("delete");
            let concurrent = elaboration.statements.iter().find(|statement| statement.text.contains(" property"));
            if let Some((command, statement)) = options.yosys_commands.iter().find(is_selection).zip(concurrent) {
                let statement = statement.describe();
                return Err(
                    self.create_diagnostic(format!("`{command}` cannot be applied to the concurrent {statement}"))
                );
            }
            if elaboration.clocking == Clocking::Multiple && !options.project_setup.is_multiclock {
                warnings.push(self.create_diagnostic(
                    "the design is not single-clocked, so it is checked with `multiclock on` and twice the depth",
                ));
            }
            elaboration.warnings.splice(..0, warnings.iter().map(ToString::to_string));
        }
        let mut files_read = vec![task.path.clone()];
        files_read.extend(paths.iter().map(|path| get_original_path(&options.project_setup.staged_paths, path)));
        files_read.sort();
        files_read.dedup();
        Ok((design, files_read))
    }
}
