//! Signal names, and invariants written in them.
//!
//! A [`Design`] is a circuit with the [`Names`] of its signals, grouped into words. Invariants are
//! [read](read_candidates) and [written](write_invariant) in those names, as one Verilog-style
//! expression on each line.

mod attempts;
mod design;
mod elaboration;
mod names;
mod read;
mod write;
mod yosys;

pub use attempts::{ATTEMPT_PREFIX, AttemptSummary, AttemptTracker};
pub use design::{Design, nearest};
pub use elaboration::{
    Clocking, Declaration, Elaboration, FIRST_STEP_NAME, SignalKind, Statement, StatementKind, TRIGGER_PREFIX,
};
pub use names::{Bit, MAX_WIDTH, Names, Word};
pub use read::{Line, MAX_NESTING, Text, VERSION, declared_version, read_candidates};
pub use write::{write_assertions, write_invariant};
pub use yosys::{Maps, map_files};
