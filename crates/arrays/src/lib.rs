//! Checks designs that may have a word-level model, and large arrays in it.
//!
//! ```
//! use std::sync::Arc;
//!
//! use latchproof::notation::Design;
//! use latchproof::{Options, Verdict};
//! use latchproof_arrays::{DesignCheck, btor};
//!
//! // A ROM of 2^32 zeros. The bad state is a read of another value.
//! let model = btor::parse(
//!     b"1 sort bitvec 32\n2 sort array 1 1\n3 zero 1\n4 state 2 rom\n5 init 2 4 3\n6 next 2 4 4
//!       7 input 1 address\n8 read 1 4 7\n9 sort bitvec 1\n10 redor 9 8\n11 bad 10",
//! )?;
//! let design = Design::from_lowered(Arc::new(btor::Lowered::new(model)?));
//! let check = DesignCheck::new(Arc::new(design), Options::default())?;
//! check.run(&|_, _| {});
//! let (_design, report) = check.take_snapshot();
//! assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Term | Where |
//! |---|---|
//! | The CEGAR loop | `check` |
//! | Counterexample-guided prophecy (Mann et al., TACAS 2021) | `refine` |
//! | Lemmas on demand (Brummayer and Biere, 2009) | `bmc`, with the consistency check in `concretise` |

mod bmc;
mod check;
mod concretise;
mod evidence;
mod refine;
mod results;
mod run;
mod state;
mod validate;

pub use latchproof_btor as btor;

pub use crate::check::{DesignCheck, Observer, Progress};
pub use crate::refine::is_expansion_affordable;
