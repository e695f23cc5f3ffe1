//! Shortening of counterexamples.

use latchproof_engine::{Engine, LivenessMethod};
use latchproof_shorten::{ShorteningBudget, ShorteningEngine};

use crate::options::{EngineKind, Options, SatKind};
use crate::portfolio::task::EngineContext;
use crate::solver_factory::with_solver_factory;

/// `None` if shortening is disabled. The explicit engine is the reference, and uses no SAT solver.
fn get_shortening_budget(options: &Options) -> Option<ShorteningBudget> {
    let (base, percent) = (options.parameters.shortening_budget, options.parameters.shortening_percent);
    (options.techniques.shortening && options.engine != EngineKind::Explicit)
        .then_some(ShorteningBudget { base, percent })
}

/// Wraps `engine` so that it shortens its counterexamples, unless they are intermediate results of k-liveness or rlive.
pub(crate) fn add_trace_shortening(context: &EngineContext, engine: Box<dyn Engine>) -> Box<dyn Engine> {
    let is_final = matches!(context.problem.objective.get_liveness_method(), None | Some(LivenessMethod::Loop));
    let Some(budget) = get_shortening_budget(context.options()).filter(|_| is_final) else { return engine };
    with_solver_factory!(context.solver_config(SatKind::Marathon), |new_solver| {
        Box::new(ShorteningEngine::new(engine, context.circuit.encoding(), budget, new_solver))
    })
}
