//! The interface between the workers and a task.

use std::sync::Arc;

use latchproof_engine::{Statistics, Work};

use crate::portfolio::driver::Submission;
use crate::portfolio::problem::SafetyProblem;
use crate::portfolio::result_store::ResultSource;
use crate::portfolio::session::Context;
use crate::portfolio::statistics::PhaseKind;

/// A resumable computation. It is created on the thread that runs it, so it need not be `Send`.
pub(crate) trait Task {
    /// Runs for about `budget` units of work.
    fn run_slice(&mut self, context: Context, budget: Work) -> SliceResult;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskStatus {
    Paused { memory_bytes: usize },
    Finished,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SliceResult {
    pub status: TaskStatus,
    /// The work that the scheduler charges to the task.
    pub work: Work,
    /// Whether the slice solved more than 1/8 of the unsolved properties. The task is then selected again sooner.
    pub has_progressed: bool,
}

impl SliceResult {
    pub const FINISHED: SliceResult = SliceResult { status: TaskStatus::Finished, work: 0, has_progressed: false };

    /// `memory_bytes` is `None` if the task is finished.
    pub fn new(work: Work, memory_bytes: Option<usize>) -> SliceResult {
        let status = memory_bytes.map_or(TaskStatus::Finished, |memory_bytes| TaskStatus::Paused { memory_bytes });
        SliceResult { status, work, has_progressed: false }
    }
}

/// The identity of a task.
#[derive(Clone)]
pub(crate) struct TaskInfo {
    pub problem: Arc<SafetyProblem>,
    /// The name of its registry entry.
    pub name: &'static str,
    /// The name under which its results are reported.
    pub engine: &'static str,
    /// Added to the seed, so that two tasks of one registry entry differ.
    pub seed_offset: u64,
    /// Whether it is the main task of its problem, whose statistics describe a stalled search.
    pub is_primary: bool,
}

impl TaskInfo {
    pub fn phase_kind(&self) -> PhaseKind {
        PhaseKind::Task { task: self.name, engine: self.engine }
    }

    pub fn create_submission<'a>(&'a self, context: Context<'a>, statistics: Statistics) -> Submission<'a> {
        Submission {
            context,
            objective: &self.problem.objective,
            source: ResultSource { engine: self.engine, statistics },
        }
    }

    /// A submission for properties that preprocessing has proved.
    pub fn create_preprocess_submission<'a>(&'a self, context: Context<'a>) -> Submission<'a> {
        Submission { context, objective: &self.problem.objective, source: ResultSource::new("reduce") }
    }
}
