//! One task of a project: its options, files and script.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use latchproof_notation::{Clocking, Design, nearest};

use super::expand::Line;
use crate::diagnostic::Diagnostic;

const DEFAULT_DEPTH: usize = 20;
const HONOURED_OPTIONS: &str = "mode depth expect timeout multiclock skip cover_assert";
/// These concern only SymbiYosys's engines and output files.
const IGNORED_OPTIONS: &str =
    "wait vcd vcd_sim fst cycle_width aigsmt tbtop make_model append append_assume witrename aigfolds aigvmap aigsyms";

/// What a task checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskMode {
    /// The safety assertions, without a bound.
    #[default]
    Prove,
    /// The safety assertions, in the first [`Task::depth`] steps.
    Bmc,
    /// That each cover is reached in the first [`Task::depth`] steps.
    Cover,
    /// The liveness assertions, with the safety assertions as assumptions.
    Live,
}

impl TaskMode {
    const ALL: [TaskMode; 4] = [Self::Prove, Self::Bmc, Self::Cover, Self::Live];

    /// The value of the option `mode`.
    pub fn as_str(self) -> &'static str {
        ["prove", "bmc", "cover", "live"][self as usize]
    }
}

/// The result of a whole task, in the terms of the option `expect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskStatus {
    /// Every assertion holds, or every cover is reached.
    Pass,
    /// An assertion fails, or a cover is not reached.
    Fail,
    /// The engines have given up, or were stopped by something other than a timeout.
    Unknown,
    /// The design cannot be loaded.
    Error,
    /// The timeout has expired.
    Timeout,
    /// Accepted in `expect`, and never the result.
    Cancelled,
}

impl TaskStatus {
    const ALL: [TaskStatus; 6] = [Self::Pass, Self::Fail, Self::Unknown, Self::Error, Self::Timeout, Self::Cancelled];

    /// Its name in the option `expect`.
    pub fn as_str(self) -> &'static str {
        ["pass", "fail", "unknown", "error", "timeout", "cancelled"][self as usize]
    }
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

#[derive(Clone, Debug)]
pub(super) enum FileContent {
    /// An entry of `[files]`: the path of a file or directory, as it is written.
    Path(String),
    /// The lines of a `[file NAME]` section.
    Inline(Vec<Line>),
}

/// A file that the script can read under `name`.
#[derive(Clone, Debug)]
pub(super) struct ProjectFile {
    pub name: PathBuf,
    pub line_number: usize,
    pub content: FileContent,
}

/// One task of a SymbiYosys project.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// The path of the `.sby` file.
    pub path: PathBuf,
    /// `None` if the project has no `[tasks]`.
    pub name: Option<String>,
    /// What it checks.
    pub mode: TaskMode,
    /// The number of steps in the modes `bmc` and `cover`; `None` in the others.
    pub depth: Option<usize>,
    /// The statuses that `expect` allows.
    pub expected_statuses: Vec<TaskStatus>,
    /// The option `timeout`.
    pub timeout: Option<Duration>,
    pub(super) is_multiclock: bool,
    pub(super) skipped_step_count: u32,
    pub(super) checks_assertions_with_covers: bool,
    pub(super) files: Vec<ProjectFile>,
    pub(super) script: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    None,
    Options,
    Script,
    Files,
    InlineFile,
    Ignored,
}

/// `text` without a comment, which starts at a `#` that begins a word.
fn strip_comment(text: &str) -> &str {
    let is_word_start = |index: &usize| text[..*index].chars().next_back().is_none_or(char::is_whitespace);
    text[..text.match_indices('#').map(|(index, _)| index).find(is_word_start).unwrap_or(text.len())].trim()
}

fn parse_keyword<T: Copy>(option: &str, value: &str, all: &[T], get_name: fn(T) -> &'static str) -> Result<T, String> {
    all.iter().copied().find(|&candidate| value.eq_ignore_ascii_case(get_name(candidate))).ok_or_else(|| {
        let names: Vec<&str> = all.iter().copied().map(get_name).collect();
        format!("`{option} {value}` is not supported; expected one of {}", names.join(", "))
    })
}

impl Task {
    /// The number of steps of `design`, which is this task's, that [`Self::depth`] stands for. Without `multiclock on`
    /// it counts clock cycles, and a cycle takes two steps if the clocks have to be inputs.
    pub fn get_step_count(&self, design: &Design) -> Option<usize> {
        let has_clock_inputs =
            design.elaboration.as_ref().is_some_and(|elaboration| elaboration.clocking == Clocking::Multiple);
        self.depth.map(|depth| if has_clock_inputs && !self.is_multiclock { 2 * depth } else { depth })
    }

    /// Parses the `lines` that apply to the task `name` of the project at `path`.
    pub(super) fn parse(path: &Path, name: Option<&str>, lines: Vec<Line>) -> Result<Task, Diagnostic> {
        let mut task = Task {
            path: path.into(),
            name: name.map(String::from),
            depth: Some(DEFAULT_DEPTH),
            expected_statuses: vec![TaskStatus::Pass],
            ..Task::default()
        };
        let (mut section, mut has_mode) = (Section::None, false);
        for line in lines {
            let (number, text) = (line.number, strip_comment(&line.text));
            let to_diagnostic = |message: String| Diagnostic::on_line(path, number, message);
            if let Some(header) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                section = task.begin_section(header, number).map_err(to_diagnostic)?;
                continue;
            }
            match (section, task.files.last_mut()) {
                (Section::InlineFile, Some(ProjectFile { content: FileContent::Inline(lines), .. })) => {
                    lines.push(line)
                }
                (Section::Script, _) => task.script.push(line),
                _ if text.is_empty() || section == Section::Ignored => {}
                (Section::Options, _) => {
                    let (option, value) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
                    has_mode |= option == "mode";
                    task.set_option(option, value.trim()).map_err(to_diagnostic)?;
                }
                (Section::Files, _) => task.add_listed_file(text, number).map_err(to_diagnostic)?,
                _ => return Err(to_diagnostic(format!("expected a section such as [options], found `{text}`"))),
            }
        }
        task.depth = task.depth.filter(|_| matches!(task.mode, TaskMode::Bmc | TaskMode::Cover));
        if has_mode { Ok(task) } else { Err(Diagnostic::in_file(path, "the option `mode` is missing")) }
    }

    fn begin_section(&mut self, header: &str, line_number: usize) -> Result<Section, String> {
        Ok(match Vec::from_iter(header.split_whitespace())[..] {
            ["options"] => Section::Options,
            ["script"] => Section::Script,
            ["files"] => Section::Files,
            ["engines" | "autotune" | "cancelledby", ..] => Section::Ignored,
            ["file", name] => {
                self.add_file(Path::new(name), line_number, FileContent::Inline(Vec::new()))?;
                Section::InlineFile
            }
            _ => return Err(format!("the section [{header}] is not supported")),
        })
    }

    fn add_listed_file(&mut self, entry: &str, line_number: usize) -> Result<(), String> {
        let (name, path) = match Vec::from_iter(entry.split_whitespace())[..] {
            [path] => (Path::new(path).file_name().unwrap_or_default().as_ref(), path),
            [name, path] => (Path::new(name), path),
            _ => return Err(format!("expected `PATH` or `NAME PATH`, found `{entry}`")),
        };
        self.add_file(name, line_number, FileContent::Path(path.into()))
    }

    /// A later file replaces an earlier one of the same name.
    fn add_file(&mut self, name: &Path, line_number: usize, content: FileContent) -> Result<(), String> {
        if !name.components().all(|component| matches!(component, Component::Normal(_) | Component::CurDir)) {
            return Err(format!("the name `{}` must be a relative path without `..`", name.display()));
        }
        self.files.push(ProjectFile { name: name.into(), line_number, content });
        Ok(())
    }

    fn set_option(&mut self, option: &str, value: &str) -> Result<(), String> {
        let parse_number = |minimum: u32| {
            let number = value.parse::<u32>().ok().filter(|&number| number >= minimum);
            number.ok_or_else(|| format!("`{option} {value}`: expected an integer of at least {minimum}"))
        };
        let parse_switch = || parse_keyword(option, value, &[true, false], |is_on| if is_on { "on" } else { "off" });
        match (option, value) {
            ("mode", _) => self.mode = parse_keyword(option, value, &TaskMode::ALL, TaskMode::as_str)?,
            ("depth", _) => self.depth = Some(parse_number(1)? as usize),
            ("timeout", "none") => self.timeout = None,
            ("timeout", _) => self.timeout = Some(Duration::from_secs(parse_number(0)?.into())),
            ("skip", _) => self.skipped_step_count = parse_number(0)?,
            ("multiclock", _) => self.is_multiclock = parse_switch()?,
            ("cover_assert", _) => self.checks_assertions_with_covers = parse_switch()?,
            ("expect", _) => {
                let parse_status =
                    |name: &str| parse_keyword(option, name.trim(), &TaskStatus::ALL, TaskStatus::as_str);
                self.expected_statuses = value.split(',').map(parse_status).collect::<Result<_, _>>()?;
            }
            ("assume_early", "on") | ("skip_prep", "off") => {}
            ("assume_early" | "skip_prep" | "smtc", _) => return Err(format!("`{option} {value}` is not supported")),
            _ if IGNORED_OPTIONS.split(' ').any(|ignored| ignored == option) => {}
            _ => {
                let hint = nearest(option, HONOURED_OPTIONS.split(' ').chain(IGNORED_OPTIONS.split(' ')));
                return Err(format!("unknown option `{option}`{hint}"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_task(text: &str) -> Result<Task, String> {
        let lines = (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.into() }).collect();
        Task::parse(Path::new("p.sby"), None, lines).map_err(|error| error.to_string())
    }

    #[test]
    fn parses_options_and_files() {
        let task =
            parse_task("# a\n[options]\nmode\tcover # b\nexpect FAIL,error\n[files]\n../x#1.v\ny.v z.v").unwrap();
        assert_eq!((task.mode, task.depth), (TaskMode::Cover, Some(DEFAULT_DEPTH)));
        assert_eq!(task.expected_statuses, [TaskStatus::Fail, TaskStatus::Error]);
        assert_eq!(Vec::from_iter(task.files.iter().map(|file| file.name.as_path())), ["x#1.v", "y.v"]);
        assert_eq!(parse_task("[options]\ndepth 4\nmode prove").unwrap().depth, None);
    }

    #[test]
    fn refuses_by_name_what_it_cannot_honour() {
        for (text, expected) in [
            ("[options]\nsmtc a.smtc", "p.sby:2: `smtc a.smtc` is not supported"),
            ("[options]\nmode prep", "p.sby:2: `mode prep` is not supported; expected one of prove, bmc, cover, live"),
            ("[options]\ndepht 3", "p.sby:2: unknown option `depht`; did you mean `depth`?"),
            ("[options]\ndepth 0", "p.sby:2: `depth 0`: expected an integer of at least 1"),
            ("[stage one]", "p.sby:1: the section [stage one] is not supported"),
            ("[file ../a.v]", "p.sby:1: the name `../a.v` must be a relative path without `..`"),
            ("[script]", "p.sby: the option `mode` is missing"),
        ] {
            assert_eq!(parse_task(text).unwrap_err(), expected);
        }
    }
}
