//! Word-level models: bit-vectors, arrays and the operators of BTOR2.
//!
//! ```
//! use latchproof_btor::{bit_blast, parse};
//!
//! let model = parse(b"1 sort bitvec 4\n2 state 1 count\n3 inc 1 2\n4 next 1 2 3\n")?;
//! assert_eq!(bit_blast(&model.simplify())?.circuit.latches.len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A node reads only earlier nodes, so every pass over a [`Model`] is a loop.

mod abstraction;
pub mod bits;
mod blast;
mod builder;
mod evaluate;
mod lowered;
mod model;
mod op;
mod parse;
mod simulate;
mod sort;
mod value;
mod witness;

pub use num_bigint::BigUint;

pub use crate::abstraction::{Abstraction, DEFAULT_MAX_EXPANDED_BITS, LeafOrigin, MAX_DELAY, Prophecy, TrackedAddress};
pub use crate::blast::{BlastError, Blasted, MAX_BLASTED_NODES, bit_blast};
pub use crate::builder::Builder;
pub use crate::lowered::Lowered;
pub use crate::model::{Input, Justice, Model, Node, NodeId, State, Statement, Wire};
pub use crate::op::{Op, SortError};
pub use crate::parse::{ParseError, is_btor2, parse};
pub use crate::simulate::{ReplayError, Simulator};
pub use crate::sort::{MAX_DIMENSIONS, MAX_INDEX_WIDTH, MAX_WIDTH, Sort};
pub use crate::value::{Array, Value};
pub use crate::witness::{ArrayAssignment, Assignment, Frame, Witness, is_witness, parse_witnesses};
