//! Preprocessing: a circuit with the chain of reductions that produced it, and the manager that runs the passes.

mod circuit;
mod pass_manager;

pub(crate) use self::circuit::PreprocessedCircuit;
pub(crate) use self::pass_manager::{PassManager, apply_linear_passes};
