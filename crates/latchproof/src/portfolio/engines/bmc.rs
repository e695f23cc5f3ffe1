//! BMC and k-induction.

use latchproof_bmc::{Bmc, Induction, Lookahead, LookaheadOptions};

use crate::options::SatKind;
use crate::portfolio::task::{EngineContext, EngineResult};
use crate::solver_factory::{SolverConfig, with_solver_factory};

/// Queries on an unrolling are long and each builds on the last, so more learnt clauses are kept than for PDR.
fn create_solver_config(context: &EngineContext, default_kind: SatKind) -> SolverConfig {
    let mut config = context.solver_config(default_kind);
    config.circuit_solver.min_learnt_limit = context.options().parameters.unrolling_learnt_limit as usize;
    config
}

pub(crate) fn create_bmc(context: &EngineContext) -> EngineResult {
    let options = context.options();
    let conflict_threshold = options.slice / options.parameters.slice_per_conflict;
    with_solver_factory!(create_solver_config(context, SatKind::Marathon), |new_solver| {
        let bmc = Bmc::new(context.circuit.encoding(), context.max_depth(), new_solver());
        Ok(Box::new(if options.techniques.tail { bmc.with_backward_unrolling(conflict_threshold) } else { bmc }))
    })
}

pub(crate) fn create_lookahead(context: &EngineContext) -> EngineResult {
    let parameters = &context.options().parameters;
    let options = LookaheadOptions {
        max_depth: context.max_depth(),
        min_stride: parameters.lookahead_stride as usize,
        max_memory: (parameters.lookahead_mebibytes as usize).saturating_mul(1 << 20),
    };
    with_solver_factory!(create_solver_config(context, SatKind::Marathon), |new_solver| {
        Ok(Box::new(Lookahead::new(context.circuit.encoding(), options, new_solver)))
    })
}

pub(crate) fn create_induction(context: &EngineContext) -> EngineResult {
    with_solver_factory!(create_solver_config(context, SatKind::Kernel), |new_solver| {
        Ok(Box::new(Induction::new(context.circuit.encoding(), context.max_depth(), &new_solver)))
    })
}
