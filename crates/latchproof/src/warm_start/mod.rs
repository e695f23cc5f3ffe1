//! The warm start: cached evidence and helper assertions are tried before the portfolio. Nothing is assumed: traces are
//! replayed, and a candidate invariant is used only once it is proved.

mod houdini;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use latchproof_aig::{Builder, Circuit, PropertyId, Signal, Translation};
use latchproof_engine::{Candidates, Invariant, LivenessProof};
use latchproof_reduce::add_monitor_logic;
use latchproof_verify::{Claim, Rejection};

use self::houdini::Houdini;
use crate::options::{EngineKind, Options};
use crate::portfolio::{Context, PhaseKind, ResultSource, Session, run_portfolio};
use crate::result::{HelperFate, Proof, Verdict};
use crate::sync::lock;
use crate::validation::ResultValidator;

/// Records the verdicts that the warm start reaches and the fate of each helper. Returns an inductive invariant.
pub(crate) fn run_warm_start(context: Context, helper_fates: &Mutex<Vec<HelperFate>>) -> Option<Invariant> {
    let (session, graph) = (context.session, &context.session.model.graph);
    let Options { earlier, helpers, .. } = &session.options;
    earlier.traces.iter().for_each(|claim| replay_cached_trace(context, claim));
    earlier.liveness.iter().for_each(|(index, proof)| replay_cached_proof(context, *index, proof));
    let mut invariants = Vec::new();
    if let Some(candidates) = earlier.invariant.as_ref().filter(|_| !session.get_unsolved_bad_indices().is_empty()) {
        invariants.extend(prove_inductive_subset(context, candidates, "stored").map(|subset| subset.invariant));
    }
    if let Some(helpers) = helpers {
        let mut is_proved = vec![false; helpers.claims.len()];
        if let Some(subset) = prove_inductive_subset(context, helpers, "helpers") {
            is_proved = subset.is_member;
            invariants.push(subset.invariant);
        }
        let (proved, unproved): (Vec<usize>, Vec<usize>) = (0..is_proved.len()).partition(|&index| is_proved[index]);
        proved.into_iter().for_each(|index| lock(helper_fates)[index] = HelperFate::Used);
        if !unproved.is_empty() {
            let known = Invariant::conjunction(graph, &invariants);
            invariants.extend(prove_candidates_with_portfolio(session, helpers, &unproved, &known, helper_fates));
        }
    }
    (!invariants.is_empty()).then(|| Invariant::conjunction(graph, &invariants))
}

/// A cached trace is for an earlier version of the model, so its rejection is no fault.
fn replay_cached_trace(context: Context, Claim { properties, trace }: &Claim) {
    let (source, shared_trace) = (ResultSource::new("stored"), Arc::new(trace.clone()));
    for property in properties.iter().filter(|id| context.session.options.properties.binary_search(id).is_ok()) {
        let _ = context.try_submit(&source, |validator| match *property {
            PropertyId::Bad(index) => validator.validate_trace(&[index], shared_trace.clone(), None),
            PropertyId::Justice(index) => validator.validate_lasso(&[index], trace.clone()),
        });
    }
}

/// A cached proof is verified even if verification is disabled. One that no longer fits the model is ignored.
fn replay_cached_proof(context: Context, index: usize, proof: &LivenessProof) {
    if context.session.options.properties.binary_search(&PropertyId::Justice(index)).is_ok() {
        let _ = context.try_submit(&ResultSource::new("stored"), |validator| {
            let validator = ResultValidator { is_enabled: true, resources: validator.resources.clone(), ..*validator };
            validator.validate_liveness_proof(index, proof.clone(), proof.invariant.induction)
        });
    }
}

struct InductiveSubset {
    invariant: Invariant,
    /// For each candidate, whether `invariant` includes it.
    is_member: Vec<bool>,
}

/// Finds the largest inductive subset of the candidates, and records the properties that it proves.
fn prove_inductive_subset(context: Context, candidates: &Candidates, engine: &'static str) -> Option<InductiveSubset> {
    let (session, model) = (context.session, &context.session.model);
    let (source, unsolved) = (ResultSource::new(engine), session.get_unsolved_bad_indices());
    let submit = |invariant: &Invariant, indices: &[usize]| {
        let (invariant, depth) = (Arc::new(invariant.clone()), invariant.induction);
        context.try_submit(&source, |validator| validator.validate_invariant(indices, invariant, depth))
    };
    let bad = Vec::from_iter(unsolved.iter().map(|&index| model.bad_signals()[index]));

    // Usually the model is unchanged, and one check of the whole invariant is enough.
    let (invariant, candidate_count) = (candidates.invariant(|_| true), candidates.claims.len());
    if session.options.verify {
        match submit(&invariant, &unsolved) {
            Ok(()) => return Some(InductiveSubset { invariant, is_member: vec![true; candidate_count] }),
            Err(Rejection::Stopped) => return None,
            Err(_) => {}
        }
    }

    // A candidate may be inductive only relative to a property, so the properties are candidates too.
    let (start_time, extended) = (Instant::now(), add_property_candidates(candidates, model, &bad));
    let budget = session.options.parameters.houdini_budget.min(session.remaining_work());
    let mut houdini = Houdini::new(model, &extended, budget, &session.stop);
    let is_member = houdini.find_inductive_subset();
    session.statistics.add_work(PhaseKind::Helpers, start_time.elapsed(), houdini.work);
    let mut is_member = is_member.ok()?;
    let invariant = extended.invariant(|index| is_member[index]);
    let proved = unsolved.iter().zip(is_member.split_off(candidate_count)).filter(|&(_, is_member)| is_member);
    let proved = Vec::from_iter(proved.map(|(&index, _)| index));
    submit(&invariant, &proved).map_err(|rejection| context.record_rejection(engine, &rejection)).ok()?;
    Some(InductiveSubset { invariant, is_member })
}

fn add_property_candidates(candidates: &Candidates, model: &Circuit, bad: &[Signal]) -> Candidates {
    let mut builder = Builder::extending(candidates.graph.clone());
    let mut translation = Translation::by_position(&model.graph, &model.graph);
    let properties = bad.iter().map(|&bad| vec![vec![!translation.copy(&model.graph, bad, &mut builder)]]);
    let claims = candidates.claims.iter().cloned().chain(properties).collect();
    Candidates { graph: builder.finish(), claims, induction: candidates.induction }
}

/// Checks the helpers with these indices as properties, assuming `known`. Returns the invariants that this proves.
fn prove_candidates_with_portfolio(
    session: &Session,
    helpers: &Candidates,
    indices: &[usize],
    known: &Invariant,
    helper_fates: &Mutex<Vec<HelperFate>>,
) -> Vec<Invariant> {
    let claims = indices.iter().map(|&index| helpers.claims[index].as_slice());
    let (circuit, monitors) = add_monitor_logic(&session.model, &helpers.graph, claims);
    let circuit = Circuit { bad: monitors.into_iter().map(|holds| !holds).collect(), justice: Vec::new(), ..circuit };
    let parameters = &session.options.parameters;
    let is_needed = !session.get_unsolved_bad_indices().is_empty();
    let slice_count = if is_needed { parameters.helper_slices } else { parameters.unneeded_helper_slices };
    let options = Options {
        engine: EngineKind::Auto,
        properties: circuit.properties().collect(),
        // At least half of the remaining work is left for the user's properties.
        max_work: Some(slice_count.saturating_mul(session.options.slice).min(session.remaining_work() / 2)),
        helpers: None,
        ..session.options.clone()
    };
    let (start_time, helper_session) = (Instant::now(), Session::new(Arc::new(circuit), options, &session.stop));
    run_portfolio(Context { session: &helper_session, observer: &|_| {} }, Some(known));
    session.statistics.add_work(PhaseKind::Helpers, start_time.elapsed(), helper_session.statistics.total_work());

    let report = helper_session.create_report();
    report.faults.into_iter().for_each(|fault| session.results.record_fault(fault));
    let (mut is_proved, mut proofs) = (vec![false; helpers.claims.len()], Vec::new());
    for (&index, result) in indices.iter().zip(report.properties) {
        lock(helper_fates)[index] = match result.verdict {
            Verdict::Proved(Proof::Safety(invariant)) => {
                is_proved[index] = true;
                proofs.push(invariant);
                HelperFate::Used
            }
            Verdict::Failed(_) => HelperFate::False(result.depth.unwrap_or_default()),
            _ => HelperFate::Unproved,
        };
    }
    let mut seen = HashSet::new();
    proofs.retain(|invariant| seen.insert(Arc::as_ptr(invariant)));
    let proved_helpers = Invariant { induction: 1, ..helpers.invariant(|index| is_proved[index]) };
    proofs.into_iter().map(Arc::unwrap_or_clone).chain([proved_helpers]).collect()
}
