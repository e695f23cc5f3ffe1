//! Simplifying invariants, and formatting them as verified text.

use anyhow::Result;
use latchproof::aig::Signal;
use latchproof::engine::{Invariant, Work};
use latchproof::notation::{Design, read_candidates, write_invariant};
use latchproof::verify::{Resources, check_invariant};
use latchproof::{PropertyResult, Report};
use latchproof_report::merge_safety_proofs;

use crate::arrays::declare_abstraction;
use crate::exit_status::InternalError;
use crate::limits::LimitMonitor;

/// The work for the invariant that is printed with a verdict: a millisecond or two.
const SUMMARY_WORK_BUDGET: Work = 1_000_000;
/// The work for an invariant that is written to a file is this, plus the search's work over the divisor.
const FILE_WORK_BUDGET: Work = 3_000_000;
const SEARCH_WORK_DIVISOR: Work = 16;

/// Returns `invariant` unchanged if a limit is reached first.
fn simplify_within_limits(
    design: &Design,
    (bad, invariant): (Vec<Signal>, Invariant),
    budget: Work,
    should_verify: bool,
    monitor: &LimitMonitor,
) -> Invariant {
    let (circuit, original) = (design.circuit.clone(), invariant.clone());
    let resources = should_verify.then(Resources::default);
    monitor
        .run(move || latchproof::simplify(&circuit, &original, &bad, budget, resources.as_ref()))
        .unwrap_or(invariant)
}

/// The [`Simplifier`](latchproof_report::Simplifier) of the text and JSON reports.
pub fn simplify_for_summary(design: &Design, results: &[PropertyResult], monitor: &LimitMonitor) -> Option<Invariant> {
    let proof = merge_safety_proofs(&design.circuit, results)?;
    Some(simplify_within_limits(design, proof, SUMMARY_WORK_BUDGET, results[0].verified, monitor))
}

/// The minimised invariant of all proved bad-state properties.
pub struct InvariantText {
    pub invariant: Invariant,
    pub lines: Vec<String>,
    bad: Vec<Signal>,
}

impl InvariantText {
    pub fn new(design: &Design, report: &Report, monitor: &LimitMonitor) -> Option<InvariantText> {
        let (bad, invariant) = merge_safety_proofs(&design.circuit, &report.properties)?;
        let budget =
            FILE_WORK_BUDGET + report.phases.iter().map(|phase| phase.work).sum::<Work>() / SEARCH_WORK_DIVISOR;
        let should_verify = report.properties.iter().any(|result| result.verified);
        let invariant = simplify_within_limits(design, (bad.clone(), invariant), budget, should_verify, monitor);
        Some(InvariantText {
            lines: [declare_abstraction(design), write_invariant(&invariant, design)].concat(),
            invariant,
            bad,
        })
    }

    /// Parses the lines and checks that they prove the properties.
    pub fn verify(&self, design: &Design, resources: &Resources) -> Result<(), InternalError> {
        let reject = |reason: String| InternalError(format!("the invariant's text was rejected: {reason}"));
        let text = read_candidates(&self.lines.join("\n"), design).map_err(|error| reject(error.to_string()))?;
        if let Some(error) = text.unresolved.first() {
            return Err(reject(error.to_string()));
        }
        check_invariant(&design.circuit, &text.candidates.invariant(|_| true), &self.bad, resources)
            .map_err(|rejection| reject(rejection.to_string()))
    }
}
