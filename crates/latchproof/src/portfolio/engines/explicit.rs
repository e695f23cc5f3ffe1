//! The explicit-state reference engine.

use latchproof_reference::{ExplicitEngine, Model};

use crate::portfolio::task::{EngineContext, EngineResult};

pub(crate) fn create_explicit(context: &EngineContext) -> EngineResult {
    let model = Model::new(&context.circuit.circuit).map_err(|error| error.to_string())?;
    Ok(Box::new(ExplicitEngine::new(model, context.max_depth())))
}
