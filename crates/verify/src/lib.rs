//! Checks evidence against a circuit as it was read.
//!
//! This crate shares only the circuit and evidence types, and CaDiCaL, with the engines. It has its own
//! unrolling and its own CNF encoder, so that a defect in theirs cannot also affect the check.

mod arrays;
mod clauses;
mod cone;
mod invariant;
mod liveness;
mod prover;
mod rejection;
mod resources;
mod solver;
mod trace;
mod trace_file;
mod unrolling;
mod witness;

pub use crate::arrays::{are_structurally_equal, rebuild_abstraction};
pub use crate::invariant::{Implication, check_condition, check_invariant, for_each_implication};
pub use crate::liveness::check_liveness;
pub use crate::rejection::{Condition, Rejection};
pub use crate::resources::Resources;
pub use crate::trace::{check_lasso, check_lassos, check_trace};
pub use crate::trace_file::{Claim, read_traces};
pub use crate::witness::{check_witness, check_witness_with_justice};
