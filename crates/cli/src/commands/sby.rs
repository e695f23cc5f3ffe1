//! `latchproof sby`: an engine for SymbiYosys.
//!
//! The first status line decides the whole task, so at most one block is printed.

use std::sync::Arc;

use anyhow::{Result, ensure};
use latchproof::notation::Design;
use latchproof::{EngineKind, Options, PropertyResult, Report, Verdict};
use latchproof_report::{format_trace_block, format_vacuity_warnings};

use crate::arguments::SbyArguments;
use crate::arrays::is_btor2;
use crate::console::{print_line, print_warning};
use crate::exit_status::{ExitStatus, has_fatal_fault};
use crate::limits::LimitMonitor;
use crate::model;
use crate::search::{has_failed, is_proved, run_until_first_failure};
use crate::vacuity::mark_vacuous_results;

pub fn run(arguments: &SbyArguments) -> Result<ExitStatus> {
    let monitor = LimitMonitor::new(arguments.search.timeout, arguments.search.memory)?;
    let (options, last_step) = (arguments.search.options(), arguments.end.map(|end| end as usize));
    ensure!(last_step.is_none() || options.engine == EngineKind::Bmc, "--end needs --engine bmc");
    let options = Options { max_depth: last_step.or(options.max_depth), ..options };
    let model_path = arguments.model.clone();
    let design = monitor.run(move || model::load_without_maps(&model_path))??;
    if is_btor2(&design) && design.circuit.properties().next().is_none() {
        // SymbiYosys runs its engine also for a design without assertions.
        return print_line("UNSAT").map(|()| ExitStatus::SbyProved);
    }
    let (design, mut report) = run_until_first_failure(&arguments.model, Arc::new(design), options.clone(), &monitor)?;
    if !report.properties.iter().any(has_failed) {
        mark_vacuous_results(&design, &mut report, options, last_step.map(|step| step + 1), &monitor);
        format_vacuity_warnings(&design, &report).into_iter().for_each(print_warning);
    }

    let first_failure = report.properties.iter().filter(|result| has_failed(result)).min_by_key(|result| result.depth);
    let is_safe_to_last_step = |result: &PropertyResult| is_proved(result) || result.depth >= last_step;
    let has_passed = report.faults.is_empty() && report.properties.iter().all(is_safe_to_last_step);
    if is_btor2(&design) {
        return answer_btor2(&design, &report, first_failure, last_step.is_none() || has_passed);
    }
    let property_list: String = report.properties.iter().map(|result| result.id.to_string()).collect();
    let block = if let Some(PropertyResult { id, verdict: Verdict::Failed(failure), .. }) = first_failure {
        let mut trace = failure.trace();
        // SymbiYosys drops empty lines.
        trace.initial.resize(trace.initial.len().max(1), false);
        Some(format_trace_block(*id, &trace))
    } else if last_step.is_none() {
        report.properties.iter().all(is_proved).then(|| format!("0\n{property_list}\n."))
    } else {
        // In BMC mode the status 2 means a pass.
        has_passed.then(|| format!("2\n{property_list}\n."))
    };
    block.iter().try_for_each(|block| print_line(block.trim_end()))?;
    Ok(match (has_fatal_fault(&report), block) {
        (true, _) => ExitStatus::InternalError,
        (false, Some(_)) => ExitStatus::Success,
        (false, None) => ExitStatus::Unknown,
    })
}

/// The protocol of `btor rIC3`. In BMC mode `UNKNOWN` means a pass, so it is printed only if `allows_unknown`.
fn answer_btor2(
    design: &Design,
    report: &Report,
    first_failure: Option<&PropertyResult>,
    allows_unknown: bool,
) -> Result<ExitStatus> {
    let (text, status) = if has_fatal_fault(report) {
        return Ok(ExitStatus::InternalError);
    } else if let Some((result, lowered)) = first_failure.zip(design.lowered.as_ref()) {
        let (witness, depth) = (design.witnesses[&result.id].format(&lowered.model), result.depth.unwrap_or_default());
        (format!("bmc found counter-example in depth {depth}\nSAT\n{}", witness.trim_end()), ExitStatus::SbyFailed)
    } else if report.properties.iter().all(is_proved) {
        ("UNSAT".into(), ExitStatus::SbyProved)
    } else if allows_unknown {
        ("UNKNOWN".into(), ExitStatus::SbyUnknown)
    } else {
        return Ok(ExitStatus::Unknown);
    };
    print_line(text).map(|()| status)
}
