//! The tool that is run on each model, and how its output is parsed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use latchproof_frontend::{has_extension, read_text};
use latchproof_report::{CheckRecord, ReportedVerdict};
use latchproof_system::{ProcessOutput, StopReason};
use serde::Deserialize;

use crate::record::Record;

/// The exit status of `latchproof check` after an internal error.
const INTERNAL_ERROR_STATUS: i32 = 4;
/// SIGILL, SIGABRT and SIGSEGV.
const CRASH_SIGNALS: [i32; 3] = [4, 6, 11];
/// From this status upwards, a shell reports a program that could not start or was killed.
const MIN_SHELL_ERROR_STATUS: i32 = 126;

/// An external model checker, or a configuration of latchproof.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tool {
    /// Its name in results and plots.
    pub name: String,
    /// Options for `latchproof check`, if there is no `command`.
    pub options: Vec<String>,
    /// An external program and its arguments, in which `{model}` and `{timeout}` are replaced.
    command: Vec<String>,
    environment: BTreeMap<String, String>,
    proved: VerdictMatcher,
    failed: VerdictMatcher,
    /// The labels that precede the numbers of failed and of unsolved properties in its output.
    counts: Option<[String; 2]>,
}

/// Recognises a verdict by an exit status, or by a substring of the standard output.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct VerdictMatcher {
    status: Option<i32>,
    output: Option<String>,
}

impl VerdictMatcher {
    fn matches(&self, process: &ProcessOutput) -> bool {
        self.status.is_some_and(|status| process.status.code() == Some(status))
            || self.output.as_ref().is_some_and(|text| process.stdout.contains(text))
    }
}

/// The parsed output of a tool.
pub(crate) struct ToolAnswer {
    pub record: Record,
    /// False if the result may be due to the environment: after an error, a signal or an internal error.
    pub is_reproducible: bool,
}

impl Tool {
    /// Reads a description in TOML.
    pub fn read(path: &Path) -> Result<Tool> {
        let mut tool: Tool = toml::from_str(&read_text(path)?).with_context(|| path.display().to_string())?;
        ensure!(
            tool.is_latchproof() || tool.options.is_empty(),
            "{}: give `command` or `options`, not both",
            path.display()
        );
        if tool.name.is_empty() {
            tool.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        if let Some(program) = tool.command.first_mut().filter(|program| program.contains('/')) {
            *program = std::path::absolute(path.with_file_name("").join(&program))?.to_string_lossy().into();
        }
        Ok(tool)
    }

    /// Whether it is a configuration of latchproof.
    pub fn is_latchproof(&self) -> bool {
        self.command.is_empty()
    }

    /// Whether it stops by itself at the timeout and reports partial results.
    pub(crate) fn enforces_timeout(&self) -> bool {
        self.is_latchproof() || self.command.iter().any(|argument| argument.contains("{timeout}"))
    }

    /// Looks `name` up in the tool's `PATH`, unless it is an absolute path.
    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        let search_path = self.environment.get("PATH").map(OsString::from).or_else(|| std::env::var_os("PATH"));
        std::env::split_paths(&search_path.unwrap_or_default())
            .map(|directory| directory.join(name))
            .find(|path| path.is_file())
    }

    /// The programs and scripts that the command names, also within a shell script in one argument.
    pub(crate) fn list_program_files(&self) -> Vec<PathBuf> {
        let tokens = self.command.iter().flat_map(|argument| argument.split([' ', ';', '=', '"', '\'']));
        self.command.iter().map(String::as_str).chain(tokens).filter_map(|name| self.find_program(name)).collect()
    }

    /// The tool runs in `directory` on a link with a fixed name. Its arguments may be scripts, which would
    /// interpret special characters in the model's own path.
    pub(crate) fn build_external_command(
        &self,
        model: &Path,
        timeout: Option<f64>,
        directory: &Path,
    ) -> Result<Command> {
        let extension =
            ["aag", "btor", "btor2", "sv", "v"].into_iter().find(|extension| has_extension(model, &[extension]));
        let link = format!("model.{}", extension.unwrap_or("aig"));
        std::os::unix::fs::symlink(model, directory.join(&link))?;
        ensure!(timeout.is_some() || !self.enforces_timeout(), "{} needs --timeout", self.name);
        let timeout = timeout.unwrap_or_default().ceil().to_string();
        let substitute = |argument: &String| argument.replace("{model}", &link).replace("{timeout}", &timeout);
        let mut command = Command::new(&self.command[0]);
        command.args(self.command[1..].iter().map(substitute)).current_dir(directory);
        Ok(command)
    }

    pub(crate) fn environment(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    pub(crate) fn parse_answer(&self, process: &ProcessOutput) -> ToolAnswer {
        if self.is_latchproof() {
            return parse_check_output(process);
        }
        let record = self.parse_external_output(process);
        ToolAnswer { is_reproducible: record.verdict != ReportedVerdict::Error, record }
    }

    fn parse_external_output(&self, process: &ProcessOutput) -> Record {
        let find_count = |label: &String| {
            let suffix = process.stdout.rsplit_once(label)?.1.trim_start();
            suffix.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
        };
        let counts = self.counts.as_ref().map(|labels| labels.each_ref().map(find_count));
        if process.exceeded_limit.is_some() {
            build_aborted_record(process)
        } else if let Some([Some(failed_count), Some(unsolved_count)]) = counts {
            build_record_from_counts(failed_count, unsolved_count)
        } else if self.failed.matches(process) {
            Record { verdict: ReportedVerdict::Failed, ..Record::default() }
        } else if self.proved.matches(process) {
            Record { verdict: ReportedVerdict::Proved, ..Record::default() }
        } else if process.status.code().is_none_or(|status| status >= MIN_SHELL_ERROR_STATUS) {
            build_aborted_record(process)
        } else {
            Record::default()
        }
    }
}

fn build_record_from_counts(failed_count: usize, unsolved_count: usize) -> Record {
    let verdict = match (failed_count, unsolved_count) {
        (_, 1..) => ReportedVerdict::Unknown,
        (1.., 0) => ReportedVerdict::Failed,
        (0, 0) => ReportedVerdict::Proved,
    };
    Record { verdict, failed: Some(failed_count), undecided: Some(unsolved_count), ..Record::default() }
}

/// The record of a process that has given no answer.
fn build_aborted_record(process: &ProcessOutput) -> Record {
    if let Some(limit) = process.exceeded_limit {
        return Record { message: Some(limit.to_string()), ..Record::default() };
    }
    let message = match process.stderr.lines().rfind(|line| line.starts_with("error: ")) {
        Some(line) => Some(line),
        None => process.stderr.lines().rfind(|line| !line.trim().is_empty()),
    };
    let message = message.map_or_else(|| format!("the run ended with {}", process.status), String::from);
    Record { verdict: ReportedVerdict::Error, message: Some(message), ..Record::default() }
}

/// `check` prints its verdicts before it writes evidence, so they are taken however the process has ended.
fn parse_check_output(process: &ProcessOutput) -> ToolAnswer {
    let internal_error = process.status.code() == Some(INTERNAL_ERROR_STATUS)
        || process.status.signal().is_some_and(|signal| CRASH_SIGNALS.contains(&signal));
    let Ok(CheckRecord { properties, phases, faults, files, reason, task, .. }) = serde_json::from_str(&process.stdout)
    else {
        return ToolAnswer {
            record: Record { internal_error, ..build_aborted_record(process) },
            is_reproducible: false,
        };
    };
    let mut record = Record { properties, phases, inputs: files, message: reason, internal_error, ..Record::default() };
    if !record.properties.is_empty() {
        let [failed_count, unsolved_count] =
            [ReportedVerdict::Failed, ReportedVerdict::Unknown].map(|verdict| record.count_properties(verdict));
        let Record { verdict, failed, undecided, .. } = build_record_from_counts(failed_count, unsolved_count);
        record = Record { verdict, failed, undecided, ..record };
    }
    if let Some(task) = task {
        record = Record { verdict: task.get_verdict(), task: Some(task), ..record };
    }
    let has_exited_normally = matches!(process.status.code(), Some(0 | 1 | 3));
    if !has_exited_normally {
        let aborted = build_aborted_record(process);
        record.message = aborted.message;
        if aborted.verdict == ReportedVerdict::Error {
            record.verdict = ReportedVerdict::Error;
        }
    }
    if let Some(fault) = faults.first() {
        record.message = Some(format!("internal error: {fault}"));
    }
    let was_interrupted =
        record.properties.iter().any(|property| property.reason.as_deref() == Some(StopReason::Interrupted.as_str()));
    // Without properties, loading was stopped and the list of input files is incomplete.
    let is_reproducible = has_exited_normally && faults.is_empty() && !was_interrupted && !record.properties.is_empty();
    ToolAnswer { record, is_reproducible }
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    fn parse_output(wait_status: i32, exceeded_limit: Option<StopReason>, property: &str, faults: &str) -> ToolAnswer {
        let stdout = format!(
            r#"{{"schema":1,"model":"m","properties":[{{"id":"b0",{property}}}],"phases":{{}},"faults":[{faults}],"files":[]}}"#
        );
        let (status, elapsed, stderr) = (ExitStatus::from_raw(wait_status), Default::default(), String::new());
        parse_check_output(&ProcessOutput { status, exceeded_limit, elapsed, peak_bytes: 0, stdout, stderr })
    }

    #[test]
    fn verdicts_survive_a_kill_during_the_evidence_and_accidents_are_not_reproducible() {
        assert!(parse_output(1 << 8, None, r#""verdict":"failed""#, "").is_reproducible);
        let killed = parse_output(9, Some(StopReason::Timeout), r#""verdict":"failed""#, "");
        assert_eq!((killed.record.verdict, killed.is_reproducible), (ReportedVerdict::Failed, false));
        assert!(
            !parse_output(3 << 8, None, r#""verdict":"unknown","reason":"it was interrupted""#, "").is_reproducible
        );
    }

    #[test]
    fn internal_errors_reach_the_record() {
        for (exit_status, expected) in [(0, ReportedVerdict::Proved), (4, ReportedVerdict::Error)] {
            let answer = parse_output(exit_status << 8, None, r#""verdict":"proved""#, r#""pdr panicked""#);
            assert_eq!(answer.record.message.as_deref(), Some("internal error: pdr panicked"));
            assert_eq!((answer.record.verdict, answer.record.internal_error), (expected, exit_status == 4));
            assert!(!answer.is_reproducible);
        }
    }
}
