//! `latchproof suite`

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use latchproof_report::{ReportedVerdict, pluralise, replace_control_characters, truncate_list};
use latchproof_suite::{Baseline, Change, Model, Record, Results, Suite, Tool, find_models, render_junit};
use latchproof_system::ReservedPaths;

use crate::arguments::{SuiteArguments, count_available_threads};
use crate::console::{print_diagnostic, print_line, print_lines, print_warning};
use crate::exit_status::ExitStatus;
use crate::output::{FileKind, Output};

pub fn run(arguments: &SuiteArguments) -> Result<ExitStatus> {
    let suite = build_suite(arguments)?;
    let excluded_directories: Vec<&Path> =
        arguments.out.iter().chain(&arguments.proofs).map(PathBuf::as_path).collect();
    let all_models = find_models(&arguments.paths, &excluded_directories)?;
    let mut reserved = ReservedPaths::default();
    reserved.add_inputs(all_models.iter().map(|model| &model.path).chain(&arguments.paths).chain(&arguments.tool));
    let (mut models, mut other_shards) = (Vec::new(), Vec::new());
    for (index, model) in all_models.into_iter().enumerate() {
        if arguments.shard.is_none_or(|shard| shard.contains(index)) { &mut models } else { &mut other_shards }
            .push(model);
    }
    ensure!(
        !models.is_empty(),
        "the shard is empty: the suite has only {}",
        pluralise(other_shards.len(), "model", "models")
    );

    let mut baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?;
    if let Some(baseline) = &mut baseline {
        baseline.remove_models(other_shards.iter().map(|model| model.name.as_str()));
    }
    // A baseline records what is expected, so it is not retired: it stays until its replacement is ready.
    let baseline_output = Output::reserve_optional(&arguments.save_baseline, FileKind::Baseline, &mut reserved)?;
    baseline_output.iter().try_for_each(|output| read_previous_baseline(output).map(drop))?;
    reserved.add_inputs(&arguments.baseline);
    let mut junit_output = Output::reserve_optional(&arguments.junit, FileKind::Junit, &mut reserved)?;
    junit_output.iter_mut().try_for_each(|output| output.retire(&reserved))?;

    let results = run_with_progress(&suite, &models, arguments.quiet)?;
    let changes = baseline.map(|baseline| baseline.find_changes(&Baseline::from_results(&results)));
    junit_output.iter_mut().try_for_each(|output| output.write_bytes(render_junit(&results, changes.as_deref())))?;
    changes.as_deref().map_or(Ok(()), print_changes)?;
    baseline_output.map_or(Ok(()), |output| save_baseline(output, &results, arguments.shard.is_some()))?;
    ensure!(!results.is_empty() || !other_shards.is_empty(), "nothing to check: no model has a property");
    Ok(get_exit_status(&results, changes.as_deref()))
}

fn build_suite(arguments: &SuiteArguments) -> Result<Suite> {
    let search = &arguments.search;
    search.options().validate()?;
    let mut tool = arguments.tool.as_deref().map(Tool::read).transpose()?.unwrap_or_default();
    // A later option overrides an earlier one, so those of the tool come last.
    tool.options.splice(..0, search.to_check_arguments());
    if tool.name.is_empty() {
        tool.name = format!("latchproof {}", tool.options.join(" "));
    }
    Ok(Suite {
        program: std::env::current_exe()?,
        tool,
        job_count: arguments.jobs.map_or_else(count_available_threads, usize::from),
        timeout: search.timeout,
        memory_mebibytes: search.memory,
        output_directory: arguments.out.clone(),
        proof_directory: arguments.proofs.clone(),
    })
}

/// A directory may contain packages and submodules beside its designs.
fn is_source_without_properties(model: &Model, record: &Record) -> bool {
    let has_nothing_to_check = record.message.as_ref().is_some_and(|message| message.contains(": nothing to check"));
    model.is_verilog() && !model.is_explicit && record.verdict == ReportedVerdict::Error && has_nothing_to_check
}

fn run_with_progress(suite: &Suite, models: &[Model], is_quiet: bool) -> Result<Results> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} models, {elapsed}")?;
    let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::new(models.len() as u64).with_style(style) };
    let reused_count = AtomicUsize::new(0);
    let results = suite.run(models, &|model, record, is_reused| {
        reused_count.fetch_add(is_reused.into(), Ordering::Relaxed);
        let has_error = record.verdict == ReportedVerdict::Error
            || record.message.as_ref().is_some_and(|message| message.starts_with("internal error"));
        if is_source_without_properties(model, record) {
            bar.suspend(|| print_diagnostic("note", format_args!("skipped {}: it has no property", model.name)));
        } else if !is_quiet || has_error {
            // If standard output cannot be written, printing the summary reports it.
            let _ = bar.suspend(|| print_line(format_record(&model.name, record, is_reused)));
        }
        bar.inc(1);
    });
    bar.finish_and_clear();
    let mut results = results?;
    for model in models {
        if results.get(&model.name).is_some_and(|record| is_source_without_properties(model, record)) {
            results.remove(&model.name);
        }
    }

    let format_count = |verdict| {
        format!("{} {verdict}", results.values().filter(|record| record.get_overall_verdict() == verdict).count())
    };
    let mut summary = format!("{} models: {}", results.len(), ReportedVerdict::ALL.map(format_count).join(", "));
    if let count @ 1.. = results.values().map(count_vacuous_proofs).sum() {
        summary += &format!("; {}", pluralise(count, "vacuous proof", "vacuous proofs"));
    }
    if let count @ 1.. = reused_count.into_inner() {
        summary += &format!("; {count} kept from an earlier run");
    }
    print_line(summary)?;
    Ok(results)
}

fn count_vacuous_proofs(record: &Record) -> usize {
    record.properties.iter().filter(|property| property.vacuous.is_some()).count()
}

fn format_record(name: &str, record: &Record, is_reused: bool) -> String {
    let [proved, failed, unknown, _] = ReportedVerdict::ALL.map(|verdict| record.count_properties(verdict));
    let notes = [
        record.task.as_ref().map(|task| format!("{}, expected {}", task.status, task.expect.join(" or "))),
        (record.properties.len() > 1).then(|| format!("{proved} proved, {failed} failed, {unknown} unknown")),
        Some(count_vacuous_proofs(record)).filter(|&count| count > 0).map(|count| format!("{count} vacuous")),
        record.message.clone(),
        is_reused.then(|| "kept".into()),
    ];
    let notes: String = notes.into_iter().flatten().map(|note| format!(" ({note})")).collect();
    replace_control_characters(&format!("{:7} {:8.2} s  {name}{notes}", record.get_overall_verdict(), record.seconds))
}

fn print_changes(changes: &[Change]) -> Result<()> {
    let (regressions, others) = changes.split_at(changes.partition_point(|change| change.kind.is_regression()));
    for (title, changes) in [("Regressions:", regressions), ("New and newly solved:", others)] {
        if !changes.is_empty() {
            print_line(title)?;
            print_lines(changes.iter().map(|change| replace_control_characters(&format!("  {change}"))))?;
        }
    }
    print_lines(regressions.is_empty().then_some("Nothing has regressed."))
}

fn read_previous_baseline(output: &Output) -> Result<Baseline> {
    let has_content = !output.is_stream() && output.path().metadata().is_ok_and(|metadata| metadata.len() > 0);
    if has_content { Baseline::read(output.path()) } else { Ok(Baseline::default()) }
}

/// Merges `results` into the baseline at `output`. A shard leaves the lines of all other models unchanged.
fn save_baseline(mut output: Output, results: &Results, is_shard: bool) -> Result<()> {
    let path = output.path().display().to_string();
    if results.values().all(|record| record.verdict == ReportedVerdict::Error) {
        ensure!(is_shard, "{path} is not written: no model was checked without an error");
    }
    // Concurrent shards update one file. Not every file system supports locks.
    let _directory_lock = File::open(output.path().with_file_name(".")).inspect(|directory| drop(directory.lock()));
    let mut baseline = read_previous_baseline(&output)?;
    let unchanged_models = baseline.update(results);
    if !unchanged_models.is_empty() {
        print_warning(format_args!(
            "{path} keeps its lines for models without verdicts: {}",
            truncate_list(&unchanged_models)
        ));
    }
    let removed_models = if is_shard { Vec::new() } else { baseline.retain_models(results) };
    if !removed_models.is_empty() {
        output.retire(&ReservedPaths::default())?;
        output.keep_backup();
        print_warning(format_args!(
            "{path} no longer has {}; the previous file is {path}.old",
            truncate_list(&removed_models)
        ));
    }
    output.write_bytes(baseline.to_string())
}

fn get_exit_status(results: &Results, changes: Option<&[Change]>) -> ExitStatus {
    let has_verdict = |verdict| results.values().any(|record| record.verdict == verdict);
    if results.values().any(|record| record.internal_error) {
        ExitStatus::InternalError
    } else if let Some(changes) = changes {
        if changes.iter().any(|change| change.kind.is_regression()) { ExitStatus::Failure } else { ExitStatus::Success }
    } else if results.values().any(Record::has_failure) {
        ExitStatus::Failure
    } else if has_verdict(ReportedVerdict::Error) {
        ExitStatus::BadInput
    } else if has_verdict(ReportedVerdict::Unknown) {
        ExitStatus::Unknown
    } else {
        ExitStatus::Success
    }
}
