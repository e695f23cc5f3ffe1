//! What the CEGAR loop shares with the threads that watch or stop it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use latchproof::aig::PropertyId;
use latchproof::notation::Design;
use latchproof::{Check, Fault, Phase, PropertyResult, Report, Verdict};

use crate::results::Solution;

pub struct State {
    /// The design and the check of the current round.
    pub design: Arc<Design>,
    pub check: Arc<Check>,
    /// A result without a verdict for each property, with its safe depth and the reason if one is known.
    pub unsolved: BTreeMap<PropertyId, PropertyResult>,
    pub solutions: BTreeMap<PropertyId, Solution>,
    /// The properties that the observer has heard of. A proof that is not transferable is found twice.
    pub announced: BTreeSet<PropertyId>,
    /// The faults and phases of everything but the current round.
    pub faults: Vec<Fault>,
    pub phases: Vec<Phase>,
    pub stop_reason: Option<String>,
}

/// Adds each of `additions` to the phase of the same name.
pub fn merge_phases(phases: &mut Vec<Phase>, additions: impl IntoIterator<Item = Phase>) {
    for addition in additions {
        match phases.iter_mut().find(|phase| phase.name == addition.name) {
            Some(phase) => (phase.time, phase.work) = (phase.time + addition.time, phase.work + addition.work),
            None => phases.push(addition),
        }
    }
}

impl State {
    pub fn new(design: Arc<Design>, check: Arc<Check>) -> State {
        State {
            unsolved: check.report().properties.into_iter().map(|result| (result.id, result)).collect(),
            design,
            check,
            solutions: BTreeMap::new(),
            announced: BTreeSet::new(),
            faults: Vec::new(),
            phases: Vec::new(),
            stop_reason: None,
        }
    }

    pub fn record_safe_depth(&mut self, property: PropertyId, depth: Option<usize>) {
        self.unsolved.entry(property).and_modify(|result| result.depth = result.depth.max(depth));
    }

    /// The results so far. The evidence of each is still about the circuit that it was found on.
    pub fn create_report(&self) -> Report {
        let mut report = self.check.report();
        let Some(lowered) = &self.design.lowered else { return report };
        let mut current: BTreeMap<PropertyId, PropertyResult> =
            report.properties.into_iter().map(|result| (result.id, result)).collect();
        let create_result =
            |(id, unsolved): (&PropertyId, &PropertyResult)| match (self.solutions.get(id), current.remove(id)) {
                (Some(solution), _) => solution.result.clone(),
                (None, Some(result @ PropertyResult { verdict: Verdict::Proved(_), .. })) if lowered.is_exact() => {
                    result
                }
                (None, Some(result @ PropertyResult { verdict: Verdict::Unknown(_), .. }))
                    if self.stop_reason.is_none() =>
                {
                    PropertyResult { depth: result.depth.max(unsolved.depth), ..result }
                }
                (None, result) => {
                    let reason = self.stop_reason.as_deref().unwrap_or(match lowered.is_exact() {
                        true => "its evidence was not accepted",
                        false => "the array abstraction has only spurious counterexamples, and BMC reached its limit",
                    });
                    let depth = result.filter(|result| result.engine.is_none()).and_then(|result| result.depth);
                    PropertyResult {
                        verdict: Verdict::Unknown(reason.into()),
                        depth: depth.max(unsolved.depth),
                        ..unsolved.clone()
                    }
                }
            };
        report.properties = self.unsolved.iter().map(create_result).collect();
        report.faults.extend(self.faults.iter().cloned());
        merge_phases(&mut report.phases, self.phases.iter().cloned());
        report
    }
}
