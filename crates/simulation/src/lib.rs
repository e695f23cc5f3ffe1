//! Random simulation, 64 runs at a time, to find counterexamples and lassos.
//!
//! A search is a sequence of *episodes* from the initial states. A run whose inputs violate a constraint stays in its
//! state, and that step is omitted from the trace. Inputs are not recorded: an episode that finds a counterexample is
//! replayed from its seed.

mod episode;
mod failures;
mod lassos;

pub use crate::failures::Simulation;
pub use crate::lassos::LassoSimulation;
