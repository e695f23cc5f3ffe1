//! The work that the scheduler has not received yet.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use latchproof_engine::Work;
use latchproof_liveness::ConeLasso;

use super::problem::SafetyProblem;
use super::result_store::ResultSource;
use crate::preprocess::PreprocessedCircuit;
use crate::sync::lock;

/// Properties whose problems have not been built. Building them late bounds the memory for thousands of properties.
pub(crate) enum PropertyGroup {
    /// The bad signals of `circuit` with these indices. It has those of the model.
    Safety { circuit: Arc<PreprocessedCircuit>, indices: Vec<usize> },
    /// One justice property. With `use_cone`, it is checked in its cone of influence if that is small.
    Justice { index: usize, use_cone: bool },
}

/// A lasso of a cone that has not been extended to the model.
pub(crate) struct PendingLasso {
    pub lasso: ConeLasso,
    pub source: ResultSource,
}

#[derive(Default)]
struct State {
    groups: VecDeque<PropertyGroup>,
    problems: Vec<Arc<SafetyProblem>>,
    lassos: Vec<PendingLasso>,
    /// The total work when a group was last admitted, and when the lassos were last taken.
    admission_work: Work,
    lasso_work: Work,
}

#[derive(Default)]
pub(crate) struct ProblemQueue(Mutex<State>);

impl ProblemQueue {
    pub fn push_group(&self, group: PropertyGroup) {
        lock(&self.0).groups.push_back(group);
    }

    /// Removes the next group, if at least `min_interval` work has been done since the last one was removed.
    pub fn pop_group(&self, total_work: Work, min_interval: Work) -> Option<PropertyGroup> {
        let mut state = lock(&self.0);
        if total_work.saturating_sub(state.admission_work) < min_interval {
            return None;
        }
        state.admission_work = total_work;
        state.groups.pop_front()
    }

    pub fn push(&self, problem: SafetyProblem) {
        lock(&self.0).problems.push(Arc::new(problem));
    }

    /// Removes and returns the problems that were pushed since the last call.
    pub fn poll_new_problems(&self) -> Vec<Arc<SafetyProblem>> {
        std::mem::take(&mut lock(&self.0).problems)
    }

    pub fn push_lasso(&self, lasso: PendingLasso) {
        lock(&self.0).lassos.push(lasso);
    }

    /// Removes the lassos, if no group is waiting or `min_interval` work has been done since they were last removed.
    pub fn take_lassos(&self, total_work: Work, min_interval: Work) -> Vec<PendingLasso> {
        let mut state = lock(&self.0);
        if state.lassos.is_empty()
            || (!state.groups.is_empty() && total_work.saturating_sub(state.lasso_work) < min_interval)
        {
            return Vec::new();
        }
        state.lasso_work = total_work;
        std::mem::take(&mut state.lassos)
    }
}
