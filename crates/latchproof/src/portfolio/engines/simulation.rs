//! Random simulation.

use latchproof_simulation::Simulation;

use crate::portfolio::task::{EngineContext, EngineResult};

pub(crate) fn create_simulation(context: &EngineContext) -> EngineResult {
    Ok(Box::new(Simulation::new(context.circuit.circuit.clone(), context.seed, context.max_depth())))
}
