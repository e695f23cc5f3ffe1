//! `latchproof verify`

mod invariant;
mod trace;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use latchproof::aig::{self, Circuit, PropertyId};
use latchproof::frontend::{format_path, read_bytes};
use latchproof::notation::{Design, read_candidates};
use latchproof::verify::{self, Rejection, Resources};
use latchproof_arrays::btor;
use latchproof_report::{pluralise, truncate_list};

use crate::arguments::{VerifyArguments, count_available_threads};
use crate::arrays::{apply_declared_abstraction, replace_abstraction};
use crate::console::print_line;
use crate::exit_status::ExitStatus;
use crate::model;
use crate::output::is_trace_prefix;

pub fn run(arguments: &VerifyArguments) -> Result<ExitStatus> {
    let (design, path) = (model::load_abstracted(&arguments.design)?.design, &arguments.design.model);
    let properties = model::find_properties(&design, path, &arguments.property)?;
    let evidence_name = || format_path(&arguments.evidence);
    let bytes = read_bytes(&arguments.evidence)?;
    let content = aig::unpack(&bytes).with_context(evidence_name)?;
    let witness = aig::is_aiger(&content).then(|| aig::read(&content)).transpose().with_context(evidence_name)?;
    let text = String::from_utf8_lossy(witness.as_ref().map_or(&content[..], |witness| &witness.comment));
    if let Some(lowered) = design.lowered.as_ref().filter(|_| witness.is_none() && btor::is_witness(&text)) {
        let witnesses = btor::parse_witnesses(&text, &lowered.model).with_context(evidence_name)?;
        return print_verdict(trace::validate_btor_witnesses(&lowered.model, &witnesses, &properties));
    }
    let design = rebuild_abstraction(design, &text).with_context(evidence_name)?;
    let resources = Resources { threads: count_available_threads(), ..Resources::default() };

    print_verdict(if let Some(witness) = &witness {
        validate_witness(&design, path, witness, &properties, &resources)?
    } else if is_trace(&text) {
        let claims = verify::read_traces(&text, &design.circuit).with_context(evidence_name)?;
        trace::validate_traces(&design.circuit, &claims, &properties)
    } else {
        let text = read_candidates(&text, &design).with_context(evidence_name)?;
        text.unresolved.first().map_or(Ok(()), |error| Err(error.clone())).with_context(evidence_name)?;
        ensure!(
            !text.lines.is_empty(),
            "{}: the invariant file contains no expressions; write `1` for the trivial invariant",
            evidence_name()
        );
        let bad = model::bad_signals(&design, path, &properties)?;
        let summary = format!("the invariant proves {}", format_coverage(&design.circuit, bad.len(), &[]));
        invariant::validate_invariant(&design, &text, &bad, &resources)?.map(|()| summary)
    })
}

/// Gives `design` the circuit that the evidence with this `text` or comment is about. That is the checker's construction of the
/// array abstraction that a proof declares, and otherwise the exact circuit.
fn rebuild_abstraction(design: Design, text: &str) -> Result<Design> {
    let declared = if is_trace(text) { None } else { apply_declared_abstraction(&design, text)? };
    let Some(design) = declared else {
        let is_exact = design.get_abstracted().is_none();
        return Ok(if is_exact { design } else { replace_abstraction(&design, btor::Abstraction::EXACT)? });
    };
    let Some(lowered) = design.get_abstracted() else { return Ok(design) };
    // The names only help to parse the evidence, which is untrusted anyway.
    Ok(Design { circuit: verify::rebuild_abstraction(lowered.simplified(), lowered.abstraction())?, ..design.clone() })
}

fn print_verdict(verdict: Result<String, Rejection>) -> Result<ExitStatus> {
    match verdict {
        Ok(summary) => print_line(format_args!("valid: {summary}")).map(|()| ExitStatus::Success),
        Err(reason) => print_line(format_args!("invalid: {reason}")).map(|()| ExitStatus::Failure),
    }
}

/// A malformed trace is still recognised by the dot that ends a block.
fn is_trace(text: &str) -> bool {
    is_trace_prefix(text) || text.lines().any(|line| line.trim() == ".")
}

/// The number of proved properties, and the justice properties that were not checked. `justice` is sorted.
fn format_coverage(model: &Circuit, bad_count: usize, justice: &[usize]) -> String {
    let unchecked = (0..model.justice.len()).filter(|index| justice.binary_search(index).is_err());
    let unchecked: Vec<PropertyId> = unchecked.map(PropertyId::Justice).collect();
    let proved = pluralise(bad_count + justice.len(), "property", "properties");
    if unchecked.is_empty() { proved } else { format!("{proved}; not checked: {}", truncate_list(&unchecked)) }
}

/// By default the witness must prove every assertion. Justice properties are skipped if it has no justice
/// signals and there is something else to check.
fn validate_witness(
    design: &Design,
    model_path: &Path,
    witness: &Circuit,
    requested_properties: &[PropertyId],
    resources: &Resources,
) -> Result<Result<String, Rejection>> {
    let model = &design.circuit;
    let mut properties = requested_properties.to_vec();
    if properties.is_empty() {
        properties.extend(model.properties().filter(|id| !design.covers.contains(id)));
        if witness.justice.is_empty() && matches!(properties.first(), Some(PropertyId::Bad(_))) {
            properties.retain(|id| matches!(id, PropertyId::Bad(_)));
        }
    }
    ensure!(!properties.is_empty(), "{}: nothing to check: the model has no assertion", format_path(model_path));
    properties.sort_unstable();
    properties.dedup();
    let (mut bad, mut justice) = (Vec::new(), Vec::new());
    for property in properties {
        match property {
            PropertyId::Bad(index) => bad.push(model.bad_signals()[index]),
            PropertyId::Justice(index) => justice.push(index),
        }
    }
    // Justice properties are matched by index, so a witness for all of them is checked for all.
    if !justice.is_empty() && witness.justice.len() == model.justice.len() {
        justice = (0..model.justice.len()).collect();
    }
    let summary = format!("the witness circuit proves {}", format_coverage(model, bad.len(), &justice));
    Ok(verify::check_witness_with_justice(model, witness, &bad, &justice, resources).map(|()| summary))
}
