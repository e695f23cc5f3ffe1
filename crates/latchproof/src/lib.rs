//! A hardware model checker for AIGER circuits that checks its own evidence.
//!
//! ```
//! use latchproof::{Options, Verdict, aig};
//!
//! // One latch that starts at 0 and keeps its value. The bad state is 1.
//! let circuit = aig::read(b"aag 1 0 1 0 0 1\n2 2\n2\n")?;
//! let report = latchproof::check(circuit, Options::default())?;
//! assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The pipeline is *load, preprocess, solve, reconstruct, verify, report*. [`Check`] runs it, and can be
//! watched and stopped from other threads.
//!
//! | To | Use |
//! |---|---|
//! | load or build a circuit | [`frontend::load`], [`aig::read`], [`aig::Builder`] |
//! | read the evidence | [`Verdict`], and [`simplify`] with [`notation::write_invariant`] |
//! | watch and cancel | [`Check::run`], [`Check::stop`] |
//! | generalise PDR's cubes your way | [`Strategy`] |
//! | add an engine | [`engine::Engine`], [`CustomEngine`] |
//!
//! The package has an example of each.

mod check;
mod design_vacuity;
mod error;
mod notice;
mod options;
mod parameters;
mod portfolio;
mod preprocess;
mod reduce;
mod replay;
mod result;
mod settings;
mod simplify;
mod solver_factory;
mod sync;
mod timeout;
mod unroll;
mod vacuity;
mod validation;
mod warm_start;

use std::sync::Arc;

pub use latchproof_aig as aig;
pub use latchproof_engine as engine;
pub use latchproof_frontend as frontend;
pub use latchproof_interpolation::InterpolantKind;
pub use latchproof_notation as notation;
pub use latchproof_pdr::{BlockedCube, Strategy};
pub use latchproof_verify as verify;

pub use crate::check::Check;
pub use crate::design_vacuity::check_design_vacuity;
pub use crate::error::SetupError;
pub use crate::notice::{Notice, ScheduleObserver};
pub use crate::options::{CustomEngine, Earlier, EngineKind, NewEngine, Options, SatKind, Techniques};
pub use crate::parameters::{ParameterInfo, Parameters};
pub use crate::reduce::reduce;
pub use crate::result::{Failure, Fault, HelperFate, History, Phase, Proof, PropertyResult, Report, Vacuity, Verdict};
pub use crate::settings::{SettingError, list_parameters};
pub use crate::simplify::simplify;
pub use crate::unroll::{Unrolled, unroll};

/// Checks a circuit's properties, and returns when each has a verdict or a limit is reached.
pub fn check(circuit: impl Into<Arc<aig::Circuit>>, options: Options) -> Result<Report, SetupError> {
    Ok(Check::new(circuit, options)?.run(&|_| {}))
}
