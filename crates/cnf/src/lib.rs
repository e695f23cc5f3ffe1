//! CNF encodings of circuits.
//!
//! - [`Encoding`] is the transition relation, simplified by bounded variable elimination.
//! - [`Unroller`] instantiates it for many steps on demand, with constant propagation and structural hashing.
//! - [`LazyEncoder`] is a Tseitin encoder for a graph that is still growing.

mod eliminate;
mod encoding;
mod function;
mod gate_kind;
mod lazy;
mod unroll;

pub use encoding::{Encoding, LatchLiterals};
pub use lazy::LazyEncoder;
pub use unroll::{InitialState, Unroller};
