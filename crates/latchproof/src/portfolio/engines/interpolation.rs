//! Interpolation-based model checking.

use std::rc::Rc;

use latchproof_interpolation::{Avy, AvyOptions, Interpolation, InterpolationOptions};
use latchproof_reduce::{SweepOptions, sweep_cone};
use latchproof_sat::{CnfSolverAdapter, SolverFactory};

use super::pdr::get_pdr_options;
use crate::options::SatKind;
use crate::portfolio::task::{EngineContext, EngineResult};
use crate::solver_factory::with_solver_factory;

fn create_proof_solver_factory(context: &EngineContext) -> SolverFactory<CnfSolverAdapter> {
    let (sat, seed, stop) = (context.options().sat, context.seed, context.stop().clone());
    Rc::new(move || match sat {
        Some(SatKind::Varisat) => CnfSolverAdapter::varisat(stop.clone(), true),
        _ => CnfSolverAdapter::cadical(seed, stop.clone(), true),
    })
}

pub(crate) fn create_avy(context: &EngineContext) -> EngineResult {
    let options = AvyOptions {
        kind: context.options().interpolant,
        blocking_percent: context.options().parameters.avy_blocking_percent,
        pdr: get_pdr_options(context),
    };
    with_solver_factory!(context.solver_config(SatKind::Kernel), |new_solver| {
        Ok(Box::new(Avy::new(context.circuit.encoding(), options, create_proof_solver_factory(context), new_solver)))
    })
}

pub(crate) fn create_interpolation(context: &EngineContext) -> EngineResult {
    let (options, seed, new_proof_solver) = (context.options(), context.seed, create_proof_solver_factory(context));
    let settings =
        InterpolationOptions { kind: options.interpolant, prefix: options.prefix, max_bound: context.max_depth() };
    let sweep_options = SweepOptions { seed, query_budget: options.parameters.sweep_query_budget };
    with_solver_factory!(context.solver_config(SatKind::Kernel), |new_solver| {
        let mut engine = Interpolation::new(context.circuit.encoding(), settings, new_proof_solver, new_solver.clone());
        if options.techniques.compaction {
            engine = engine
                .with_compactor(Box::new(move |graph, signal| sweep_cone(graph, signal, sweep_options, &new_solver)));
        }
        Ok(Box::new(engine))
    })
}
