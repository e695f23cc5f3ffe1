//! Selecting the SAT solver of an engine or pass, which are generic over it.

use latchproof_engine::Stop;
use latchproof_sat::CircuitSolverOptions;

use crate::options::{Options, SatKind};

/// The choice of a solver, with its settings.
#[derive(Clone)]
pub(crate) struct SolverConfig {
    pub kind: SatKind,
    pub seed: u64,
    pub stop: Stop,
    pub circuit_solver: CircuitSolverOptions,
}

impl SolverConfig {
    /// The solver of `options.sat`, or `default_kind` if that is not set.
    pub fn new(options: &Options, default_kind: SatKind, stop: &Stop) -> SolverConfig {
        let kind = options.sat.unwrap_or(default_kind);
        SolverConfig { kind, seed: options.seed, stop: stop.clone(), circuit_solver: CircuitSolverOptions::default() }
    }
}

/// Evaluates `$body` with `$factory` bound to a `SolverFactory<S>` for the solver type `S` that `$config` selects.
/// It is a macro because a closure cannot be generic.
macro_rules! with_solver_factory {
    ($config:expr, |$factory:ident| $body:expr) => {{
        use latchproof_sat::{CircuitSolver, CnfSolverAdapter, SolverFactory};
        use $crate::options::SatKind as Kind;
        let $crate::solver_factory::SolverConfig { kind, seed, stop, circuit_solver } = $config;
        if kind == Kind::Kernel {
            let $factory: SolverFactory<_> = std::rc::Rc::new(move || CircuitSolver::new(circuit_solver, stop.clone()));
            $body
        } else {
            let $factory: SolverFactory<_> = std::rc::Rc::new(move || match kind {
                Kind::Varisat => CnfSolverAdapter::varisat(stop.clone(), false),
                Kind::Cadical => CnfSolverAdapter::cadical(seed, stop.clone(), false),
                Kind::Marathon | Kind::Kernel => CnfSolverAdapter::cdcl(stop.clone()),
            });
            $body
        }
    }};
}

pub(crate) use with_solver_factory;
