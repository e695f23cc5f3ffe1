//! Concurrent SystemVerilog assertions (IEEE 1800, clause 16 and annex F), compiled to monitor circuits.
//!
//! ```text
//! tokens -> Assertion -> NFA of each sequence -> alternating automaton -> Monitor
//! ```
//!
//! Boolean operands and the counts of delays and repetitions stay opaque text. The front end has them elaborated,
//! passes the counts to [`Assertion::compile`], and connects the operands to the inputs of the [`Monitor`].

mod automaton;
mod compile;
mod cube;
mod error;
mod explain;
mod monitor;
mod nfa;
mod parse;
mod syntax;

pub use compile::CompiledAssertion;
pub use error::{CompileError, MAX_MONITOR_STATES, MAX_OPERANDS, SyntaxError};
pub use explain::{Attempt, Explainer, Sample};
pub use monitor::{Monitor, MonitorInput};
pub use parse::{Scope, parse};
pub use syntax::{Assertion, Clock, Count, DerivedOperand, Directive, Property, Range, Sequence};
