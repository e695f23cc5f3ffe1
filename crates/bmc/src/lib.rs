//! Engines that unroll the transition relation: bounded model checking ([`Bmc`], [`Lookahead`]) and k-induction
//! ([`Induction`]).
//!
//! | Paper | Term | Here |
//! |---|---|---|
//! | Biere, Cimatti, Clarke and Zhu (1999) | the unrolling `I(s_0) && T(s_0, s_1) && ...` | `unrolling` |
//! | | the query `!P(s_k)` | `Bmc::encode_target` |
//! | Gocht and Balyo (2017) | the double-ended encoding | `backward` |
//! | | one query over a range of depths | `lookahead` |
//! | Sheeran, Singh and Stålmarck (2000) | base case, inductive step | `Induction::advance` |

mod backward;
mod bounded;
mod induction;
mod lookahead;
mod unrolling;

pub use bounded::{Bmc, MAX_DEPTH};
pub use induction::Induction;
pub use lookahead::{Lookahead, LookaheadOptions};
