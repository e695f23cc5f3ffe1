//! `latchproof check`

use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use latchproof::frontend::project::Task;
use latchproof::frontend::{LoadedDesign, format_path, read_text};
use latchproof::notation::{Design, Line, Text, read_candidates};
use latchproof::verify::Resources;
use latchproof::{EngineKind, PropertyResult, Report, ScheduleObserver, Verdict};
use latchproof_arrays::btor::Abstraction;
use latchproof_arrays::{DesignCheck, Progress, is_expansion_affordable};
use latchproof_report::{self as report, CheckRecord, ReportInput, TextReporter};
use latchproof_system::StopReason;

use crate::arguments::{CheckArguments, OutputArguments};
use crate::arrays::{apply_declared_abstraction, replace_abstraction};
use crate::console::{print_lines, print_stderr, print_warning, write_stdout};
use crate::exit_status::ExitStatus;
use crate::limits::LimitMonitor;
use crate::model;
use crate::output::{EvidenceOutputs, FinishedCheck, simplify_for_summary};
use crate::proof_cache::ProofCache;
use crate::search::{Message, is_proved, print_faults, run_event_loop};
use crate::vacuity::mark_vacuous_results;

/// A shorter run shows no progress line.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// For this long the proofs of a design are not printed, so that they follow the failures and carry their vacuity.
const PROOF_DELAY: Duration = Duration::from_secs(5);
const MAX_HELPER_WARNINGS: usize = 5;

struct PreparedCheck {
    check: Arc<DesignCheck>,
    helpers: Vec<Line>,
}

/// One check: of a model, or of one task of a project.
pub struct CheckRequest<'a> {
    pub arguments: &'a CheckArguments,
    /// Replaces `arguments.output`.
    pub output: &'a OutputArguments,
    pub task: Option<Arc<Task>>,
    pub monitor: LimitMonitor,
}

/// Called after the text report and before the evidence is written. With `--json` it gets the record.
pub type ResultHandler<'a> = dyn FnMut(&FinishedCheck, Option<CheckRecord>) -> Result<()> + 'a;

pub fn run(arguments: &CheckArguments) -> Result<ExitStatus> {
    let monitor = LimitMonitor::new(arguments.search.timeout, arguments.search.memory)?;
    let request = CheckRequest { arguments, output: &arguments.output, task: None, monitor };
    run_check(&request, &mut |_, record| record.iter().try_for_each(print_json))
        .or_else(|error| report_stopped_load(arguments, error.downcast()?))
}

/// Loads, searches, reports and writes the evidence. The error is a [`StopReason`] if loading was stopped.
pub fn run_check(request: &CheckRequest, handle_result: &mut ResultHandler) -> Result<ExitStatus> {
    let CheckRequest { arguments, output, task, monitor } = request;
    let model_path = &arguments.design.model;
    let task_name = task.as_ref().and_then(|task| task.name.as_deref()).unwrap_or_default();
    let cache_key = model_path.with_added_extension(task_name.replace('/', "_"));
    let mut reserved = model::reserve_inputs(&arguments.design);
    reserved.add_inputs(arguments.helper.iter().map(|path| if path == "-" { Path::new("/dev/stdin") } else { path }));
    let open_cache = |directory| ProofCache::open(directory, &cache_key, &mut reserved).map(Arc::new);
    let cache = arguments.proofs.as_deref().map(open_cache).transpose()?;
    let mut outputs = EvidenceOutputs::reserve(output, reserved)?;

    let (_, files_read, PreparedCheck { check, helpers }) =
        outputs.load_design(|| prepare_check(request, cache.clone()))?;

    let is_coloured = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let mut reporter = (!output.json && !output.quiet).then(|| TextReporter::new(is_coloured));
    let event_log = outputs.open_event_log()?;
    let (design, mut report) = run_with_progress(output, &check, monitor, reporter.as_mut(), event_log)?;
    let step_count = task.as_ref().and_then(|task| task.get_step_count(&design));
    for result in report.properties.iter_mut().filter(|result| matches!(result.verdict, Verdict::Unknown(_))) {
        if step_count.zip(result.depth).is_some_and(|(step_count, depth)| depth + 1 >= step_count) {
            result.verdict = Verdict::Unknown(report::TASK_DEPTH_REASON.into());
        }
    }
    if design.elaboration.is_some() {
        mark_vacuous_results(
            &design,
            &mut report,
            monitor.apply_memory_limit(arguments.search.options()),
            step_count,
            monitor,
        );
    }
    print_faults(model_path, &report);

    // The verdicts are printed before the evidence is written, which may be slow and may be stopped.
    let options = arguments.search.options();
    let verification = options.verify.then(|| Resources { threads: options.threads, ..Resources::default() });
    let model_name = model_path.to_string_lossy().into();
    let finished = Arc::new(FinishedCheck { model_name, design, report, helpers, verification });
    let grace_monitor = monitor.begin_grace_period()?;
    let simplify = |results: &[PropertyResult]| simplify_for_summary(&finished.design, results, &grace_monitor);
    let record = output.json.then(|| {
        let files = files_read.iter().map(|path| path.to_string_lossy().into()).collect();
        CheckRecord { files, ..report::build_check_record(finished.to_report_input(), &simplify) }
    });
    let lines = reporter.map(|reporter| reporter.finish(finished.to_report_input(), &simplify));
    let print_result = print_lines(lines.unwrap_or_default()).and_then(|()| handle_result(&finished, record));
    outputs.write(finished.clone(), cache, monitor, &grace_monitor)?;
    print_result.map(|()| ExitStatus::from_report(&finished.design, &finished.report))
}

/// Loads the design, the helpers and the cached proofs within the limits. Also returns the files read.
fn prepare_check(
    CheckRequest { arguments, task, monitor, .. }: &CheckRequest,
    cache: Option<Arc<ProofCache>>,
) -> Result<(Arc<Design>, Vec<PathBuf>, PreparedCheck)> {
    let (model_arguments, helper_path) = (arguments.design.clone(), arguments.helper.clone());
    let requested_properties = arguments.property.clone();
    let mut options = monitor.apply_memory_limit(arguments.search.options());
    options.schedule_observer = (arguments.output.verbose > 1)
        .then(|| ScheduleObserver::new(|decision| print_stderr(format_args!("schedule: {decision}"))));
    let task = task.clone();
    monitor.run(move || {
        let model_path = &model_arguments.model;
        let LoadedDesign { mut design, mut files_read, .. } = match &task {
            Some(task) => model::load_task(task, &model_arguments)?,
            None => model::load_abstracted(&model_arguments)?,
        };
        let has_assertions = design.circuit.properties().any(|id| !design.covers.contains(&id));
        options.joint_induction = design.elaboration.is_some() && has_assertions && options.engine == EngineKind::Auto;
        if let Some(step_count) = task.and_then(|task| task.get_step_count(&design)) {
            options.max_depth = Some(options.max_depth.unwrap_or(usize::MAX).min(step_count - 1));
            options.engine = if options.engine == EngineKind::Auto { EngineKind::Bmc } else { options.engine };
        }
        options.properties = model::find_properties(&design, model_path, &requested_properties)?;
        let mut helpers = Vec::new();
        if let Some(path) = helper_path {
            let text = read_helpers(&path, &mut design)?;
            (options.helpers, helpers) = (Some(Arc::new(text.candidates)), text.lines);
            files_read.push(path);
        } else if let Some(refined) = cache.as_ref().and_then(|cache| cache.apply_stored_abstraction(&design)) {
            design = refined;
        }
        options.earlier = cache.map(|cache| cache.load(&design)).transpose()?.unwrap_or_default();
        let design = Arc::new(design);
        let check = DesignCheck::new(design.clone(), options).with_context(|| format_path(model_path))?;
        Ok((design, files_read, PreparedCheck { check: Arc::new(check), helpers }))
    })?
}

/// Lines that name a signal that the design no longer has are skipped with a warning, unless all do.
/// `design` gets the array abstraction that the helpers need.
fn read_helpers(path: &Path, design: &mut Design) -> Result<Text> {
    let name = format_path(path);
    let content = read_text(path)?;
    // The abstraction refers to nodes by number, so one that was saved for another version of the design may not fit.
    if let Ok(Some(refined)) = apply_declared_abstraction(design, &content) {
        *design = refined;
    }
    let mut text = read_candidates(&content, design).context(name.clone())?;
    if !text.unresolved.is_empty() && design.get_abstracted().is_some_and(|lowered| is_expansion_affordable(lowered)) {
        let expanded = replace_abstraction(design, Abstraction::EXACT)?;
        let expanded_text = read_candidates(&content, &expanded).context(name.clone())?;
        if expanded_text.unresolved.len() < text.unresolved.len() {
            (*design, text) = (expanded, expanded_text);
        }
    }
    if let Some(error) = text.unresolved.first().filter(|_| text.lines.is_empty()) {
        return Err(error.clone()).context(name);
    }
    for error in text.unresolved.iter().take(MAX_HELPER_WARNINGS) {
        print_warning(format_args!("{name}: skipped {error}"));
    }
    if text.unresolved.len() > MAX_HELPER_WARNINGS {
        print_warning(format_args!("{name}: skipped {} lines in total", text.unresolved.len()));
    }
    Ok(text)
}

pub fn print_json(record: &CheckRecord) -> Result<()> {
    write_stdout(|writer| {
        serde_json::to_writer(&mut *writer, record)?;
        writeln!(writer)
    })
}

pub fn report_stopped_load(arguments: &CheckArguments, reason: StopReason) -> Result<ExitStatus> {
    let (model_path, reason) = (&arguments.design.model, format!("{reason} while it was being loaded"));
    print_stderr(format_args!("{}: unknown: {reason}", format_path(model_path)));
    if arguments.output.json {
        let (design, report) = (&Design::new(Default::default(), Default::default()), &Report::default());
        let input = ReportInput { model: &model_path.to_string_lossy(), design, report, helpers: &[] };
        print_json(&CheckRecord { reason: Some(reason), ..report::build_check_record(input, &|_| None) })?;
    }
    Ok(ExitStatus::Unknown)
}

/// Runs `check`, and prints its results and progress as they arrive.
fn run_with_progress(
    arguments: &OutputArguments,
    check: &Arc<DesignCheck>,
    monitor: &LimitMonitor,
    mut reporter: Option<&mut TextReporter>,
    mut event_log: Option<File>,
) -> Result<(Arc<Design>, Report)> {
    let is_verbose = arguments.verbose > 0;
    let spinner = if arguments.quiet || is_verbose { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    let (mut pending, proof_release_time) = (Vec::new(), monitor.elapsed() + PROOF_DELAY);
    let mut next_update_time = PROGRESS_DELAY;
    let report = run_event_loop(check, monitor, is_verbose || event_log.is_some(), |message| {
        match message {
            Message::Solved(design, results) => {
                let is_held_back = design.elaboration.is_some() && results.iter().any(is_proved);
                pending.extend(reporter.is_some().then_some((is_held_back, design, results)));
            }
            Message::Progress { time, engine, event } => {
                if let Some(description) = is_verbose.then(|| report::describe_event(&event)).flatten() {
                    print_stderr(format_args!("[{:7.2}s] {engine}: {description}", time.as_secs_f64()));
                }
                if let Some(file) = &mut event_log {
                    let line = format!("{}\n", report::event_to_json(time, engine, &event));
                    file.write_all(line.as_bytes()).context("cannot write the events")?;
                }
            }
            Message::Idle => {}
        }
        let is_due = |(is_held_back, ..): &mut (bool, _, _)| !*is_held_back || monitor.elapsed() > proof_release_time;
        for (_, design, results) in pending.extract_if(.., is_due) {
            let simplify = |results: &[PropertyResult]| simplify_for_summary(&design, results, monitor);
            let lines = reporter.as_mut().map(|reporter| reporter.format_results(&design, &results, &simplify));
            spinner.suspend(|| print_lines(lines.unwrap_or_default()))?;
        }
        if !spinner.is_hidden() && monitor.elapsed() > next_update_time {
            spinner.set_message(format_progress(check, monitor.elapsed()));
            spinner.tick();
            next_update_time = monitor.elapsed() + PROGRESS_INTERVAL;
        }
        Ok(ControlFlow::Continue(()))
    });
    spinner.finish_and_clear();
    report
}

fn format_progress(check: &DesignCheck, elapsed: Duration) -> String {
    let Progress { unsolved_count, property_count, safe_depth } = check.get_progress();
    let safe_depth = safe_depth.map(|depth| format!(", safe up to step {depth}")).unwrap_or_default();
    format!("{} s: {unsolved_count} of {property_count} unsolved{safe_depth}", elapsed.as_secs())
}
