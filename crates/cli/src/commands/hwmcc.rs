//! `latchproof hwmcc`: the interface of the Hardware Model Checking Competition.

use std::sync::Arc;

use anyhow::{Result, ensure};
use latchproof::verify::Resources;
use latchproof_system::ReservedPaths;

use crate::arguments::{HwmccArguments, OutputArguments};
use crate::arrays::is_btor2;
use crate::console::print_line;
use crate::exit_status::{ExitStatus, has_fatal_fault};
use crate::limits::LimitMonitor;
use crate::model;
use crate::output::{EvidenceOutputs, FinishedCheck};
use crate::search::{has_failed, is_proved, run_until_first_failure};

pub fn run(arguments: &HwmccArguments) -> Result<ExitStatus> {
    let monitor = LimitMonitor::new(arguments.search.timeout, arguments.search.memory)?;
    let options = arguments.search.options();
    options.validate()?;
    let verification = options.verify.then(|| Resources { threads: options.threads, ..Resources::default() });
    let mut reserved = ReservedPaths::default();
    reserved.add_inputs([&arguments.model]);
    let (trace, certificate) = (Some(arguments.trace.clone()), arguments.certificate.clone());
    let mut outputs =
        EvidenceOutputs::reserve(&OutputArguments { trace, certificate, ..Default::default() }, reserved)?;
    let model_path = arguments.model.clone();
    let load = || {
        let design = monitor.run(move || model::load_without_maps(&model_path))??;
        ensure!(arguments.certificate.is_some() || is_btor2(&design), "an AIGER model needs the argument CERTIFICATE");
        Ok((Arc::new(design), Vec::new(), ()))
    };
    let (design, ..) = outputs.load_design(load)?;

    let (design, mut report) = run_until_first_failure(&arguments.model, design, options, &monitor)?;
    let has_fatal_fault = has_fatal_fault(&report);
    let answer = if report.properties.iter().any(has_failed) {
        report.properties.retain(has_failed);
        Some("sat")
    } else {
        report.properties.iter().all(is_proved).then_some("unsat")
    };
    // The answer is printed last: it promises that the matching file is complete.
    let finished = FinishedCheck { model_name: String::new(), design, report, helpers: Vec::new(), verification };
    let is_written =
        answer.is_some() && outputs.write(Arc::new(finished), None, &monitor, &monitor.begin_grace_period()?)?;
    print_line(answer.filter(|_| is_written).unwrap_or("unknown"))?;
    Ok(match (has_fatal_fault, is_written) {
        (true, _) => ExitStatus::InternalError,
        (false, true) => ExitStatus::Success,
        (false, false) => ExitStatus::Unknown,
    })
}
