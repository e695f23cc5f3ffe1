//! Preprocessing passes, each with its witness reconstruction.
//!
//! A [`Pass`] keeps the bad signals in their order, and each fails in exactly the steps in which it did, less a constant offset. Its
//! [`WitnessMap`] turns a trace or an invariant of the reduced circuit into one of the original.

mod cnf;
mod constants;
mod delay_chain;
mod fanouts;
mod minimise;
mod partition;
mod pass;
mod reset_analysis;
mod reset_functions;
mod strengthening;
mod substitution;
mod sweep;
mod transition_solver;

pub use crate::cnf::to_cnf;
pub use crate::constants::remove_constants;
pub use crate::delay_chain::remove_delay_chain;
pub use crate::minimise::minimise_invariant;
pub use crate::partition::partition_properties;
pub use crate::pass::{LinearPass, Pass, PassStatus, Reduction, WitnessMap};
pub use crate::reset_analysis::propagate_reset_values;
pub use crate::reset_functions::remove_reset_functions;
pub use crate::strengthening::{add_monitor_logic, assume_invariant};
pub use crate::substitution::{extract_cone, extract_cone_with_leaves};
pub use crate::sweep::{Sweep, SweepKind, SweepOptions, sweep_cone};
pub use crate::transition_solver::{Step, TransitionSolver};
