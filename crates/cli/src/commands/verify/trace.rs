//! Verifying AIGER traces and BTOR2 witnesses.

use std::collections::HashSet;

use latchproof::aig::{Circuit, PropertyId};
use latchproof::verify::{self, Claim, Rejection};
use latchproof_arrays::btor;

/// Each claim is a property with the step of its failure or the start of its loop. All must be valid, and
/// they must include the `requested_properties`.
fn summarise_claims(
    claims: impl Iterator<Item = Result<(PropertyId, usize), Rejection>>,
    requested_properties: &[PropertyId],
) -> Result<String, Rejection> {
    let claims: Vec<(PropertyId, usize)> = claims.collect::<Result<_, _>>()?;
    let failed_properties: HashSet<PropertyId> = claims.iter().map(|&(id, _)| id).collect();
    if let Some(&missing) = requested_properties.iter().find(|id| !failed_properties.contains(id)) {
        return Err(Rejection::NotViolated(missing));
    } else if claims.is_empty() {
        return Err(Rejection::Mismatch("the file has no block that claims a failure".into()));
    }
    let format_claim = |&(id, step): &(PropertyId, usize)| match id {
        PropertyId::Bad(_) => format!("{id} fails in step {step}"),
        PropertyId::Justice(_) => format!("{id} fails in a loop from step {step}"),
    };
    Ok(claims.iter().map(format_claim).collect::<Vec<_>>().join("; "))
}

pub fn validate_traces(
    model: &Circuit,
    claims: &[Claim],
    requested_properties: &[PropertyId],
) -> Result<String, Rejection> {
    let replay_claim = |(claim, id): (&Claim, PropertyId)| match id {
        _ if !model.has_property(id) => Err(Rejection::Mismatch(format!("the model has no property {id}"))),
        PropertyId::Bad(index) => Ok((id, verify::check_trace(model, &claim.trace, &[index])?[0])),
        PropertyId::Justice(index) => Ok((id, verify::check_lasso(model, &claim.trace, index)?)),
    };
    let claims = claims.iter().flat_map(|claim| claim.properties.iter().map(move |&id| (claim, id)));
    summarise_claims(claims.map(replay_claim), requested_properties)
}

pub fn validate_btor_witnesses(
    model: &btor::Model,
    witnesses: &[btor::Witness],
    requested_properties: &[PropertyId],
) -> Result<String, Rejection> {
    let replay_claim = |(witness, id): (&btor::Witness, PropertyId)| {
        Ok((id, witness.replay(model, id).map_err(|error| Rejection::Mismatch(error.to_string()))?))
    };
    let claims = witnesses.iter().flat_map(|witness| witness.properties.iter().map(move |&id| (witness, id)));
    summarise_claims(claims.map(replay_claim), requested_properties)
}
