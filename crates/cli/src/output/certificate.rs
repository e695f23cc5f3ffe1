//! Writing a certificate that has been verified in the form in which it is written.

use anyhow::Result;
use latchproof::Report;
use latchproof::aig::{self, Circuit};
use latchproof::notation::Design;
use latchproof::verify::{self, Resources};
use latchproof_report::{Certificate, pluralise, truncate_list};
use latchproof_system::ReservedPaths;

use super::file::{Output, SiblingOutputs};
use super::kind::{CERTIFICATE_COMMENT, FileKind, SUBMODEL_COMMENT};
use crate::arrays::declare_abstraction;
use crate::console::{print_diagnostic, print_warning};
use crate::exit_status::InternalError;

/// `proof.aig` has its sub-model in `proof.model.aig`.
pub const SUBMODEL_INFIX: &str = "model";

/// Writes the certificate of the proved properties, if there is one. It is verified if `resources` are given.
pub fn write_certificate(
    output: &mut Output,
    siblings: &mut SiblingOutputs,
    reserved: &mut ReservedPaths,
    (design, report): (&Design, &Report),
    resources: Option<&Resources>,
) -> Result<()> {
    let (model, mut certificate) = (&*design.circuit, Certificate::new(&design.circuit, report));
    if !certificate.omitted_properties.is_empty() {
        print_warning(format_args!(
            "no certificate for {}: a proof by liveness to safety with K-induction has no witness circuit",
            truncate_list(&certificate.omitted_properties)
        ));
    }
    let Some(mut witness) = certificate.witness.take() else { return Ok(()) };
    for line in declare_abstraction(design) {
        witness.comment.extend(line.bytes().chain([b'\n']));
    }
    witness.comment.extend(CERTIFICATE_COMMENT.as_bytes());
    let bytes = output.encode_circuit(&witness);
    let submodel = Circuit { comment: SUBMODEL_COMMENT.into(), ..certificate.build_submodel(model) };
    if let Some(resources) = resources {
        let reject = |reason: String| InternalError(format!("the certificate was rejected: {reason}"));
        let witness = aig::read(&bytes).map_err(|error| reject(error.to_string()))?;
        verify::check_witness_with_justice(model, &witness, &submodel.bad, &certificate.justice_indices, resources)
            .map_err(|error| reject(error.to_string()))?;
    }

    // Other checkers need an AIGER file that has exactly the covered properties.
    let (covered_count, total_count) = (submodel.properties().count(), model.properties().count());
    let needs_submodel = covered_count < total_count || design.lowered.is_some();
    if needs_submodel && !output.is_stream() {
        let path = output.build_sibling_path(SUBMODEL_INFIX);
        siblings.take(&path, FileKind::Submodel, reserved)?.write_bytes(output.encode_circuit(&submodel))?;
        let coverage = format!("{covered_count} of {}", pluralise(total_count, "property", "properties"));
        print_diagnostic("note", format_args!("the certificate covers {coverage}; its model is {}", path.display()));
    }
    output.write_bytes(bytes)
}
