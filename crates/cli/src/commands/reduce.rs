//! `latchproof reduce`

use std::sync::Arc;

use anyhow::Result;
use latchproof::Options;
use latchproof::aig::{self, Circuit, Format, PropertyId, Symbol, SymbolKind};
use latchproof::frontend::format_path;
use latchproof::notation::Design;

use super::info::format_sizes;
use crate::arguments::ReduceArguments;
use crate::console::{print_stderr, print_warning, write_stdout};
use crate::exit_status::ExitStatus;
use crate::limits::LimitMonitor;
use crate::model;
use crate::output::{FileKind, Output, REDUCED_MODEL_COMMENT};

pub fn run(arguments: &ReduceArguments) -> Result<ExitStatus> {
    let monitor = LimitMonitor::new(arguments.limits.timeout, arguments.limits.memory)?;
    let (path, model_arguments) = (&arguments.design.model, arguments.design.clone());
    let mut reserved = model::reserve_inputs(&arguments.design);
    let mut output = Output::reserve_optional(&arguments.output, FileKind::ReducedModel, &mut reserved)?;
    let design = monitor.run(move || model::load(&model_arguments))??;
    // AIGER has no covers, and a cover's signal would be read as an assertion.
    let bad = model::bad_signals(&design, path, &[])?;
    if !design.circuit.justice.is_empty() {
        print_warning(format_args!("{}: the reduced circuit has no justice properties", format_path(path)));
    }
    if !design.covers.is_empty() {
        print_warning(format_args!("{}: the reduced circuit has no covers", format_path(path)));
    }
    output.iter_mut().try_for_each(|output| output.retire(&reserved))?;

    // At the timeout the passes stop and return what they have reached.
    let max_work = arguments.max_work.map(|millions| u64::from(millions) * 1_000_000);
    let options = Options { timeout: monitor.get_remaining_time(), max_work, ..Options::default() };
    let assertions = Arc::new(Circuit { bad, ..Circuit::clone(&design.circuit) });
    let reduced = monitor.begin_grace_period()?.run(move || latchproof::reduce(assertions, &options))?;
    let reduced = Circuit {
        symbols: list_assertion_names(&design),
        comment: REDUCED_MODEL_COMMENT.into(),
        ..Arc::unwrap_or_clone(reduced)
    };
    let [before, after] = [&*design.circuit, &reduced].map(|circuit| format_sizes(circuit, circuit.graph.nodes()));
    print_stderr(format_args!("from {before} to {after}"));
    match output {
        Some(mut output) => output.write_bytes(output.encode_circuit(&reduced))?,
        None => write_stdout(|writer| aig::write(&reduced, Format::Ascii, writer))?,
    }
    Ok(ExitStatus::Success)
}

fn list_assertion_names(design: &Design) -> Vec<Symbol> {
    let assertions =
        design.circuit.properties().filter(|id| matches!(id, PropertyId::Bad(_)) && !design.covers.contains(id));
    let to_symbol = |(index, id)| {
        Some(Symbol { kind: SymbolKind::Bad, position: index, name: design.circuit.property_name(id)?.into() })
    };
    assertions.enumerate().filter_map(to_symbol).collect()
}
