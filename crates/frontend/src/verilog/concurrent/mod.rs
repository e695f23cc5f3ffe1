//! Concurrent assertions: their operands for the instrumenter, and their monitors for the translator.
//! The crate `latchproof-sva` parses and compiles them.

mod monitor;
mod outline;
mod scope;

pub use self::monitor::{Monitor, MonitorInputs, Obligation, build_boolean_monitor, build_eventually_monitor};
pub use self::outline::{NameKind, declares_static_variable};
pub use self::scope::{Expansion, Scope};

/// A concurrent assertion, apart from the values of its operands.
pub struct Template {
    assertion: Box<latchproof_sva::Assertion>,
    /// Whether an attempt starts at the first tick only, as in an `initial` procedure.
    pub has_single_attempt: bool,
}
