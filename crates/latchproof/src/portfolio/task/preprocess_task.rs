//! The SAT-based passes as a task. The engines restart on its result when that is enough smaller.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use latchproof_engine::{Event, Work};

use super::interface::{SliceResult, Task, TaskInfo};
use crate::notice::Notice;
use crate::portfolio::driver::submit_trivial_proofs;
use crate::portfolio::session::{Context, Session};
use crate::preprocess::PassManager;

pub(crate) struct PreprocessTask {
    info: TaskInfo,
    passes: PassManager,
    /// The work done since the primary task ended.
    final_work: Work,
}

impl PreprocessTask {
    pub fn create(session: &Session, info: TaskInfo) -> Option<Box<dyn Task>> {
        Some(Box::new(PreprocessTask {
            passes: PassManager::new(info.problem.get_circuit(), &session.options),
            info,
            final_work: 0,
        }))
    }
}

impl Task for PreprocessTask {
    fn run_slice(&mut self, context: Context, budget: Work) -> SliceResult {
        let (session, problem, start_time) = (context.session, &self.info.problem, Instant::now());
        let work = self.passes.run(budget, &session.options, &problem.objective.stop);
        session.statistics.add_work(self.info.phase_kind(), start_time.elapsed(), work);
        let in_use = problem.get_circuit();
        if self.passes.should_restart_engines(&in_use.circuit, &session.options) {
            if session.options.techniques.keep_lemmas {
                self.passes.current = Arc::new(self.passes.current.inherit_lemmas(&in_use));
            }
            let reduced = &self.passes.current;
            let graph = &reduced.circuit.graph;
            let event = Event::Reduced { latches: graph.latch_count(), gates: graph.gate_count() };
            (context.observer)(Notice::Progress { engine: self.info.engine, event: &event });
            if submit_trivial_proofs(&self.info.create_preprocess_submission(context), reduced).is_err() {
                return SliceResult::new(work, None);
            }
            problem.replace_circuit(reduced.clone());
        }
        // Once BMC has reached its depth limit, say, the user should not wait for passes that may take much longer.
        if problem.primary_task_exited.load(Ordering::Relaxed) {
            self.final_work += work;
        }
        let max_final_work = session.options.slice.saturating_mul(session.options.parameters.reduce_grace_slices);
        SliceResult::new(
            work,
            (!self.passes.is_finished() && self.final_work <= max_final_work).then(|| self.passes.memory()),
        )
    }
}
