//! `latchproof check project.sby`: one check for each task, with an exit status that follows `expect`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use latchproof::frontend::Diagnostic;
use latchproof::frontend::project::{Task, TaskMode, TaskStatus, list_default_tasks, read_task};
use latchproof::{PropertyResult, Verdict};
use latchproof_report::{CheckRecord, TaskRecord, has_reached_task_depth, pluralise, replace_control_characters};
use latchproof_system::StopReason;

use super::check::{CheckRequest, print_json, report_stopped_load, run_check};
use crate::arguments::{CheckArguments, OutputArguments};
use crate::console::{print_diagnostic, print_line};
use crate::exit_status::ExitStatus;
use crate::limits::LimitMonitor;
use crate::output::FinishedCheck;

/// A load error with one of these is a limit of latchproof, and does not satisfy `expect error`.
const REFUSAL_PHRASES: [&str; 5] =
    ["not supported", "cannot be modelled", "cannot be applied", "nothing to check", "on the PATH"];

/// With several tasks, the exit status is the first of these that some task has.
const STATUS_PRECEDENCE: [ExitStatus; 4] =
    [ExitStatus::InternalError, ExitStatus::Failure, ExitStatus::BadInput, ExitStatus::Unknown];

pub fn run(arguments: &CheckArguments) -> Result<ExitStatus> {
    let monitor = LimitMonitor::new(arguments.search.timeout, arguments.search.memory)?;
    let (path, selected_name) = (arguments.design.model.clone(), arguments.design.task.clone());
    let read_tasks = move || -> Result<Vec<Task>, Diagnostic> {
        let names = if selected_name.is_some() { vec![selected_name] } else { list_default_tasks(&path)? };
        names.iter().map(|name| read_task(&path, name.as_deref())).collect()
    };
    let tasks = match monitor.run(read_tasks) {
        Ok(tasks) => tasks?,
        Err(reason) => return report_stopped_load(arguments, reason),
    };
    let has_several_tasks = tasks.len() > 1;
    ensure!(
        !has_several_tasks || arguments.property.is_empty(),
        "--property needs --task, since the project has several tasks"
    );

    let (mut statuses, mut records) = (Vec::new(), Vec::new());
    for task in tasks {
        let (status, record) = run_task(arguments, Arc::new(task), has_several_tasks, &monitor)?;
        statuses.push(status);
        records.push(record);
    }
    if has_several_tasks && arguments.output.json {
        print_json(&CheckRecord::from_tasks(records))?;
    } else if has_several_tasks && !arguments.output.quiet {
        let tasks = Vec::from_iter(records.iter().filter_map(|record| record.task.as_ref()));
        let expected_count = tasks.iter().filter(|task| task.as_expected).count();
        print_line(format_args!("{expected_count} of {} tasks have the expected status", tasks.len()))?;
    }
    Ok(STATUS_PRECEDENCE.into_iter().find(|status| statuses.contains(status)).unwrap_or(ExitStatus::Success))
}

/// `out.vcd` becomes `out.TASK.vcd`. A stream such as `/dev/stdout` is shared by the tasks.
fn insert_task_name(path: &Path, task_name: &str) -> PathBuf {
    if path == "-" || path.starts_with("/dev") || (path.exists() && !path.is_file()) {
        return path.into();
    }
    let mut task_path = path.with_extension(task_name.replace('/', "_"));
    task_path.add_extension(path.extension().unwrap_or_default());
    task_path
}

fn separate_outputs(output: &OutputArguments, task_name: &str) -> OutputArguments {
    let mut output = output.clone();
    let OutputArguments { trace, certificate, invariant, vcd, html, events, .. } = &mut output;
    for path in [trace, certificate, invariant, vcd, html, events].into_iter().flatten() {
        *path = insert_task_name(path, task_name);
    }
    output
}

/// The status of a task whose check has ended, and what it means.
fn decide_status(task: &Task, FinishedCheck { design, report, .. }: &FinishedCheck) -> (TaskStatus, String) {
    let step_count = task.get_step_count(design);
    let is_within_depth = |result: &PropertyResult| step_count.is_none() || result.depth < step_count;
    let get_status = |result: &PropertyResult| match (&result.verdict, design.covers.contains(&result.id)) {
        (Verdict::Failed(_), _) if !is_within_depth(result) => TaskStatus::Unknown,
        (Verdict::Failed(_), true) | (Verdict::Proved(_), false) => TaskStatus::Pass,
        (Verdict::Failed(_), false) | (Verdict::Proved(_), true) => TaskStatus::Fail,
        (_, is_cover) if has_reached_task_depth(result) => {
            if is_cover {
                TaskStatus::Fail
            } else {
                TaskStatus::Pass
            }
        }
        (Verdict::Unknown(reason), _) if reason == StopReason::Timeout.as_str() => TaskStatus::Timeout,
        (Verdict::Unknown(_), _) => TaskStatus::Unknown,
    };
    let statuses: Vec<TaskStatus> = report.properties.iter().map(get_status).collect();
    let mut precedence = [TaskStatus::Fail, TaskStatus::Timeout, TaskStatus::Unknown].into_iter();
    let status = precedence.find(|status| statuses.contains(status)).unwrap_or(TaskStatus::Pass);
    let steps = pluralise(step_count.unwrap_or_default(), "step", "steps");
    let mut details = match (status, task.mode) {
        (TaskStatus::Pass, TaskMode::Bmc) => format!("; no assertion fails within {steps}"),
        (TaskStatus::Pass, TaskMode::Cover) => format!("; each cover is reached within {steps}"),
        _ => String::new(),
    };
    let is_vacuous = |result: &&PropertyResult| result.vacuous.is_some() && !design.covers.contains(&result.id);
    if let count @ 1.. = report.properties.iter().filter(is_vacuous).count() {
        details += &format!("; {} vacuous", pluralise(count, "assertion is", "assertions are"));
    }
    (status, details)
}

/// Checks `task` and prints its result. With `has_several_tasks`, the JSON record is only returned.
fn run_task(
    arguments: &CheckArguments,
    task: Arc<Task>,
    has_several_tasks: bool,
    monitor: &LimitMonitor,
) -> Result<(ExitStatus, CheckRecord)> {
    let task_name = task.name.as_deref().unwrap_or_default();
    let output =
        if has_several_tasks { separate_outputs(&arguments.output, task_name) } else { arguments.output.clone() };
    let title = replace_control_characters(format!("task {task_name}").trim_end());
    let is_text = !output.json && !output.quiet;
    if is_text && has_several_tasks {
        print_line(format_args!("{title} (mode {})", task.mode.as_str()))?;
    }

    let mut task_result = None;
    let mut report_status = |status: TaskStatus, details: &str, can_be_expected: bool, record: CheckRecord| {
        let as_expected = can_be_expected && task.expected_statuses.contains(&status);
        let record = CheckRecord { task: Some(TaskRecord::new(&task, status, as_expected)), ..record };
        let expected = Vec::from_iter(task.expected_statuses.iter().map(|status| status.as_str())).join(" or ");
        let comparison = match as_expected {
            true if status == TaskStatus::Pass => String::new(),
            true => ", as expected".into(),
            false => format!(", expected {expected}"),
        };
        let print_result = match output.json && !has_several_tasks {
            true => print_json(&record),
            false if is_text => print_line(format_args!("{title}: {status}{comparison}{details}")),
            false => Ok(()),
        };
        let exit_status = match status {
            _ if as_expected => ExitStatus::Success,
            TaskStatus::Pass | TaskStatus::Fail => ExitStatus::Failure,
            TaskStatus::Error => ExitStatus::BadInput,
            _ => ExitStatus::Unknown,
        };
        task_result = Some((exit_status, record));
        print_result
    };

    let request = CheckRequest {
        arguments,
        output: &output,
        task: Some(task.clone()),
        monitor: monitor.restrict_timeout(task.timeout),
    };
    let is_interrupted = || monitor.get_stop_reason() == Some(StopReason::Interrupted);
    let check_result = run_check(&request, &mut |check, record| {
        let (status, details) = decide_status(&task, check);
        report_status(status, &details, status != TaskStatus::Unknown || !is_interrupted(), record.unwrap_or_default())
    });
    let has_internal_error = matches!(check_result, Ok(ExitStatus::InternalError));
    if let Err(error) = check_result {
        let record = CheckRecord::without_properties(&task.path, format!("{error:#}"));
        if let Some(&reason) = error.downcast_ref::<StopReason>() {
            let status = if reason == StopReason::Timeout { TaskStatus::Timeout } else { TaskStatus::Unknown };
            report_status(status, &format!("; {reason} while it was being loaded"), !is_interrupted(), record)?;
        } else if let Some(diagnostic) = error.downcast_ref::<Diagnostic>() {
            let can_be_expected = !REFUSAL_PHRASES.iter().any(|phrase| diagnostic.message.contains(phrase));
            let is_expected = can_be_expected && task.expected_statuses.contains(&TaskStatus::Error);
            if !is_expected && !has_several_tasks {
                return Err(error);
            }
            print_diagnostic("error", diagnostic);
            report_status(TaskStatus::Error, "", can_be_expected, record)?;
        } else {
            return Err(error);
        }
    }
    let (status, record) = task_result.expect("each path above has reported a status");
    Ok((if has_internal_error { ExitStatus::InternalError } else { status }, record))
}
