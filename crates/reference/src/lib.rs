//! Explicit-state model checking, written for clarity instead of speed.
//!
//! It uses no SAT solver. It is the oracle for the other engines' tests, and has the textbook forms of PDR and
//! interpolation that the manual describes.

mod candidates;
mod engine;
mod interpolation;
mod liveness;
mod model;
mod pdr;

pub use candidates::{Violation, check_interpolant, check_invariant};
pub use engine::{ExplicitEngine, MAX_PAIRS};
pub use interpolation::{InterpolationRun, interpolate};
pub use liveness::find_lasso;
pub use model::{MAX_CHOICES, MAX_LATCHES, Model, ModelError, State, StateInputPair, States};
pub use pdr::{PdrRun, pdr};
