//! Justice properties as sequences of safety problems.
//!
//! A [`LivenessSearch`] poses one safety problem. The answer to it yields a lasso, a proof, or the next search. The
//! caller solves the problems with any engine, so each algorithm's main loop is its implementation of that trait.
//!
//! | Algorithm | Paper | Type |
//! |---|---|---|
//! | Liveness to safety | Biere, Artho and Schuppan, 2002 | [`LivenessToSafety`] |
//! | k-liveness | Claessen and Sörensson, 2012 | [`KLiveness`] |
//! | rlive | Xia, Cimatti, Griggio and Li, 2024 | [`RliveSearch`] |
//!
//! All three assume the stabilising constraints of [`find_stabilisers`].

mod cone;
mod encoding;
mod k_liveness;
mod lasso;
mod lasso_extension;
mod liveness_to_safety;
mod rlive;
mod search;
mod stabilisers;

pub use crate::cone::JusticeCone;
pub use crate::encoding::{build_lasso_search_circuit, get_acceptance_signals};
pub use crate::k_liveness::KLiveness;
pub use crate::lasso_extension::{ConeLasso, ExtendedLasso, extend_lassos};
pub use crate::liveness_to_safety::LivenessToSafety;
pub use crate::rlive::RliveSearch;
pub use crate::search::{JusticeProperty, LivenessSearch, SearchStep};
pub use crate::stabilisers::{StabiliserLimits, find_stabilisers};
