//! Array abstraction: large arrays are replaced by their words at a few tracked addresses.
//!
//! This module has the description of an abstraction, which is part of a proof. `build` constructs the abstract
//! model from it, and so does the checker, independently. `docs/btor2.md` has the soundness argument.

mod build;
mod description;

pub use build::LeafOrigin;
pub(crate) use build::{AbstractModel, build_abstract_model};
pub use description::{Abstraction, DEFAULT_MAX_EXPANDED_BITS, MAX_DELAY, Prophecy, TrackedAddress};
