//! The verdicts of a run. The first validated verdict for a property is final.

use std::collections::hash_map::Entry;
use std::sync::Mutex;

use latchproof_aig::PropertyId;
use latchproof_engine::Statistics;
use rustc_hash::FxHashMap;

use crate::result::{Fault, PropertyResult};
use crate::sync::lock;
use crate::validation::{PropertyVerdict, Validated};

/// The engine that produced some evidence, with its statistics at that time.
#[derive(Clone)]
pub(crate) struct ResultSource {
    pub engine: &'static str,
    pub statistics: Statistics,
}

impl ResultSource {
    pub fn new(engine: &'static str) -> ResultSource {
        ResultSource { engine, statistics: Statistics::default() }
    }
}

#[derive(Default)]
struct State {
    results: FxHashMap<PropertyId, PropertyResult>,
    faults: Vec<Fault>,
    /// Why the last task that ended without a verdict did so.
    exit_reason: Option<String>,
}

#[derive(Default)]
pub(crate) struct ResultStore(Mutex<State>);

impl ResultStore {
    /// Stores the verdicts of the properties that have none yet, and returns those results.
    pub fn record_verdicts(
        &self,
        verdicts: Validated<Vec<PropertyVerdict>>,
        source: &ResultSource,
        verified: bool,
    ) -> Vec<PropertyResult> {
        let (mut state, mut new_results) = (lock(&self.0), Vec::new());
        for PropertyVerdict { id, verdict, depth } in verdicts.into_inner() {
            if let Entry::Vacant(entry) = state.results.entry(id) {
                let (engine, depth, statistics) = (Some(source.engine), Some(depth), source.statistics.clone());
                let result = PropertyResult { id, verdict, engine, depth, verified, statistics, vacuous: None };
                entry.insert(result.clone());
                new_results.push(result);
            }
        }
        new_results
    }

    pub fn get_result(&self, property: PropertyId) -> Option<PropertyResult> {
        lock(&self.0).results.get(&property).cloned()
    }

    pub fn is_solved(&self, property: PropertyId) -> bool {
        lock(&self.0).results.contains_key(&property)
    }

    pub fn solved_count(&self) -> usize {
        lock(&self.0).results.len()
    }

    pub fn record_exit_reason(&self, reason: impl Into<String>) {
        lock(&self.0).exit_reason = Some(reason.into());
    }

    pub fn get_exit_reason(&self) -> Option<String> {
        lock(&self.0).exit_reason.clone()
    }

    pub fn record_fault(&self, fault: Fault) {
        self.record_exit_reason("an internal error");
        lock(&self.0).faults.push(fault);
    }

    pub fn get_faults(&self) -> Vec<Fault> {
        lock(&self.0).faults.clone()
    }
}
