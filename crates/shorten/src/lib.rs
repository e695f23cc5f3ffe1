//! Shortens counterexamples and lassos within a work budget.
//!
//! | Evidence | Method | Module |
//! |---|---|---|
//! | counterexample | BMC up to its length, which gives the shortest one | `engine` |
//! | | deleting ranges of steps, checked by simulation | `deletion` |
//! | lasso | removing cycles, and replacing ranges of steps with shorter paths found by SAT | `lasso` |
//!
//! Nothing here is trusted: the result is verified like any other trace.

mod deletion;
mod engine;
mod lasso;

pub use engine::{ShorteningBudget, ShorteningEngine};
pub use lasso::shorten_lasso;
