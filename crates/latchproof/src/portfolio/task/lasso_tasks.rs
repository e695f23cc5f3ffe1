//! Tasks that search for a lasso in the model itself, not in a safety encoding.

use std::sync::Arc;
use std::time::Instant;

use latchproof_bmc::MAX_DEPTH;
use latchproof_engine::{Engine, Outcome, Statistics, Trace, Work};
use latchproof_liveness::build_lasso_search_circuit;
use latchproof_reference::{Model, find_lasso};
use latchproof_shorten::{ShorteningBudget, shorten_lasso};
use latchproof_simulation::LassoSimulation;

use super::interface::{SliceResult, Task, TaskInfo};
use crate::options::SatKind;
use crate::portfolio::driver::submit_lasso;
use crate::portfolio::problem::ProblemKind;
use crate::portfolio::session::{Context, Session};
use crate::preprocess::PreprocessedCircuit;
use crate::solver_factory::{SolverConfig, with_solver_factory};

/// Random simulation under periodic inputs. Every latch must repeat its value, so no pass that removes one applies.
pub(crate) struct LassoSimulationTask {
    info: TaskInfo,
    circuit: PreprocessedCircuit,
    simulation: LassoSimulation,
}

impl LassoSimulationTask {
    pub fn create(session: &Session, info: TaskInfo) -> Option<Box<dyn Task>> {
        let ProblemKind::Liveness { search, .. } = &info.problem.objective.kind else { return None };
        let (property, options) = (search.property(), &session.options);
        let circuit = build_lasso_search_circuit(&property.model, property.index, &property.stabilisers);
        let circuit = PreprocessedCircuit::new(Arc::new(circuit)).remove_reset_functions();
        let seed = options.seed.wrapping_add(info.seed_offset);
        let simulation = LassoSimulation::new(circuit.circuit.clone(), seed, options.max_depth.unwrap_or(MAX_DEPTH));
        Some(Box::new(LassoSimulationTask { info, circuit, simulation }))
    }

    /// Returns the work done.
    fn shorten_lasso(&self, session: &Session, lasso: &mut Trace) -> Work {
        let (options, circuit) = (&session.options, &self.circuit.circuit);
        if !options.techniques.shortening {
            return 0;
        }
        let (base, percent) = (options.parameters.lasso_shortening_budget, options.parameters.shortening_percent);
        let budget = ShorteningBudget { base, percent }.get_limit(self.simulation.work());
        let config = SolverConfig::new(options, SatKind::Marathon, &self.info.problem.objective.stop);
        with_solver_factory!(config, |new_solver| shorten_lasso(circuit, &circuit.bad, lasso, budget, &new_solver))
    }
}

impl Task for LassoSimulationTask {
    fn run_slice(&mut self, context: Context, budget: Work) -> SliceResult {
        let (start_time, initial_work) = (Instant::now(), self.simulation.work());
        let mut outcome = self.simulation.run(budget, &mut |_| {});
        let mut work = self.simulation.work() - initial_work;
        if let Outcome::Failed(lasso) = &mut outcome {
            work += self.shorten_lasso(context.session, lasso);
        }
        context.session.statistics.add_work(self.info.phase_kind(), start_time.elapsed(), work);
        let is_paused = matches!(outcome, Outcome::Paused);
        if let Outcome::Failed(lasso) = outcome {
            let submission = self.info.create_submission(context, self.simulation.statistics());
            // A rejection has been recorded as a fault, and the task ends either way.
            let _ = submit_lasso(&submission, self.circuit.reconstruct_trace(lasso));
        }
        SliceResult::new(work, is_paused.then(|| self.simulation.memory()))
    }
}

/// The reference engine's search for an accepting strongly connected component. It runs in one slice.
pub(crate) struct ExplicitSccSearch(TaskInfo);

impl ExplicitSccSearch {
    pub fn create(_: &Session, info: TaskInfo) -> Option<Box<dyn Task>> {
        Some(Box::new(ExplicitSccSearch(info)))
    }
}

impl Task for ExplicitSccSearch {
    fn run_slice(&mut self, context: Context, _budget: Work) -> SliceResult {
        let objective = &self.0.problem.objective;
        if let ProblemKind::Liveness { search, .. } = &objective.kind
            && let Ok(model) = Model::new(&search.property().model)
            && let Some(Some(lasso)) = find_lasso(&model, search.property().index, &objective.stop)
        {
            // A rejection has been recorded as a fault, and the task ends either way.
            let _ = submit_lasso(&self.0.create_submission(context, Statistics::default()), lasso);
        }
        SliceResult::FINISHED
    }
}
