//! The state that all tasks of one portfolio run share.

use std::sync::{Arc, Mutex, OnceLock};

use latchproof_aig::{Circuit, PropertyId};
use latchproof_engine::{Stop, Work};
use latchproof_verify::{Rejection, Resources};

use super::memory_budget::MemoryBudget;
use super::problem::Objective;
use super::problem_queue::ProblemQueue;
use super::result_store::{ResultSource, ResultStore};
use super::statistics::{PhaseKind, StatisticsCollector};
use crate::notice::{Notice, Observer};
use crate::options::Options;
use crate::result::{Fault, PropertyResult, Report, Verdict};
use crate::sync::lock;
use crate::validation::{ResultValidator, Validation};

pub(crate) struct Session {
    /// The circuit that evidence is verified against.
    pub model: Arc<Circuit>,
    /// Its `properties` are sorted and not empty.
    pub options: Options,
    /// Requested when every property is solved, or by the parent token.
    pub stop: Stop,
    /// Why the parent token was requested.
    pub stop_reason: OnceLock<String>,
    pub results: ResultStore,
    pub statistics: StatisticsCollector,
    pub memory: MemoryBudget,
    pub queue: ProblemQueue,
    /// The objectives of the bad-state properties, each with its depth offset, for the safe depths in a report.
    pub safety_objectives: Mutex<Vec<(Arc<Objective>, usize)>>,
}

impl Session {
    pub fn new(model: Arc<Circuit>, options: Options, parent_stop: &Stop) -> Arc<Session> {
        Arc::new(Session {
            model,
            stop: parent_stop.child(),
            stop_reason: OnceLock::new(),
            results: ResultStore::default(),
            statistics: StatisticsCollector::new(),
            memory: MemoryBudget::new(options.get_usable_memory()),
            queue: ProblemQueue::default(),
            safety_objectives: Mutex::default(),
            options,
        })
    }

    pub fn unsolved_count(&self) -> usize {
        self.options.properties.len() - self.results.solved_count()
    }

    /// The indices of the requested bad-state properties that have no verdict.
    pub fn get_unsolved_bad_indices(&self) -> Vec<usize> {
        let get_index = |&property: &PropertyId| match property {
            PropertyId::Bad(index) if !self.results.is_solved(property) => Some(index),
            _ => None,
        };
        self.options.properties.iter().filter_map(get_index).collect()
    }

    /// The work that is left of [`Options::max_work`].
    pub fn remaining_work(&self) -> Work {
        self.options.max_work.map_or(Work::MAX, |limit| limit.saturating_sub(self.statistics.total_work()))
    }

    pub fn create_validator(&self) -> ResultValidator<'_> {
        let resources = Resources { threads: self.options.threads, stop: self.stop.clone() };
        ResultValidator { model: &self.model, is_enabled: self.options.verify, resources }
    }

    /// The results so far, without those of the warm start and the vacuity checks.
    pub fn create_report(&self) -> Report {
        let mut safe_depths = vec![None; self.model.bad_signals().len()];
        for (objective, depth_offset) in lock(&self.safety_objectives).iter() {
            let safe_depth = objective.safe_depth().map(|depth| depth + depth_offset);
            objective.properties.iter().for_each(|&property| safe_depths[get_property_index(property)] = safe_depth);
        }
        let reason = self.stop_reason.get().cloned().or_else(|| self.results.get_exit_reason());
        let reason = reason.unwrap_or_else(|| "no engine has decided it".into());
        let statistics = self.statistics.get_primary_statistics();
        let create_unknown = |id: PropertyId| PropertyResult {
            id,
            verdict: Verdict::Unknown(reason.clone()),
            engine: None,
            depth: if let PropertyId::Bad(index) = id { safe_depths[index] } else { None },
            verified: false,
            statistics: statistics.clone(),
            vacuous: None,
        };
        let get_result = |&id: &PropertyId| self.results.get_result(id).unwrap_or_else(|| create_unknown(id));
        let properties = self.options.properties.iter().map(get_result).collect();
        Report { properties, faults: self.results.get_faults(), ..self.statistics.create_report() }
    }
}

/// The index of a property within its section of the model.
pub(crate) fn get_property_index(property: PropertyId) -> usize {
    let (PropertyId::Bad(index) | PropertyId::Justice(index)) = property;
    index
}

/// A session with its observer.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub session: &'a Arc<Session>,
    pub observer: Observer<'a>,
}

impl Context<'_> {
    /// Validates evidence and records its verdicts. The caller decides whether a rejection is a fault.
    pub fn try_submit(
        self,
        source: &ResultSource,
        validate: impl FnOnce(&ResultValidator) -> Validation,
    ) -> Result<(), Rejection> {
        let session = self.session;
        let verdicts = session.statistics.measure(PhaseKind::Verify, || validate(&session.create_validator()))?;
        let results = session.results.record_verdicts(verdicts, source, session.options.verify);
        if !results.is_empty() {
            (self.observer)(Notice::Settled(&results));
        }
        Ok(())
    }

    /// Records a rejection as an internal error, unless the check was only stopped.
    pub fn record_rejection(self, engine: &'static str, rejection: &Rejection) {
        if *rejection != Rejection::Stopped {
            self.session.results.record_fault(Fault::Rejected { engine, reason: rejection.to_string() });
        }
    }

    pub fn stop_if_all_solved(self) {
        if self.session.unsolved_count() == 0 && !self.session.stop.is_requested() {
            self.session.stop.request();
            (self.observer)(Notice::AllSettled);
        }
    }
}
