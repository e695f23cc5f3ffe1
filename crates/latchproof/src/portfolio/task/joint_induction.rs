//! k-induction on the conjunction of all assertions.
//!
//! A design that was written for a k-induction flow has assertions whose only purpose is to strengthen the others.
//! Preprocessing and the other engines drop each property that they prove, and with it such a hypothesis. This task
//! therefore keeps the problem's first circuit and every property that has not failed.

use std::sync::Arc;
use std::time::Instant;

use latchproof_bmc::Induction;
use latchproof_engine::{Engine, Outcome, Work};

use super::interface::{SliceResult, Task, TaskInfo};
use crate::options::SatKind;
use crate::portfolio::driver::{submit_counterexample, submit_proof};
use crate::portfolio::session::{Context, Session};
use crate::preprocess::PreprocessedCircuit;
use crate::replay::find_first_true_steps;
use crate::solver_factory::{SolverConfig, with_solver_factory};

pub(crate) struct JointInductionTask {
    info: TaskInfo,
    circuit: Arc<PreprocessedCircuit>,
    engine: Box<dyn Engine>,
}

impl JointInductionTask {
    pub fn create(session: &Session, info: TaskInfo) -> Option<Box<dyn Task>> {
        let (options, circuit) = (&session.options, info.problem.get_circuit());
        let max_depth =
            options.max_depth.unwrap_or(usize::MAX).min(options.parameters.max_joint_induction_depth as usize);
        let mut config = SolverConfig::new(options, SatKind::Kernel, &info.problem.objective.stop);
        config.circuit_solver.min_learnt_limit = options.parameters.unrolling_learnt_limit as usize;
        let engine: Box<dyn Engine> = with_solver_factory!(config, |new_solver| {
            Box::new(Induction::new(circuit.encoding(), max_depth, &new_solver))
        });
        Some(Box::new(JointInductionTask { info, circuit, engine }))
    }
}

impl Task for JointInductionTask {
    fn run_slice(&mut self, context: Context, budget: Work) -> SliceResult {
        let (start_time, initial_work) = (Instant::now(), self.engine.work());
        let outcome = self.engine.run(budget, &mut |_| {});
        let work = self.engine.work() - initial_work;
        context.session.statistics.add_work(self.info.phase_kind(), start_time.elapsed(), work);
        let (submission, circuit) = (self.info.create_submission(context, self.engine.statistics()), &self.circuit);
        let should_continue = match outcome {
            Outcome::Paused => true,
            Outcome::Proved { properties, invariant, depth } => {
                submit_proof(&submission, circuit, properties, invariant, depth).is_ok()
            }
            Outcome::Failed(trace) => {
                let failures = find_first_true_steps(&circuit.circuit, &trace, &circuit.circuit.bad);
                failures.into_iter().for_each(|(index, _)| self.engine.retire(index));
                submit_counterexample(&submission, circuit, trace).is_ok()
            }
            Outcome::GaveUp(_) => false,
        };
        SliceResult::new(work, should_continue.then(|| self.engine.memory()))
    }
}
