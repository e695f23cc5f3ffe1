//! Circuits and cross-checks shared by latchproof's tests and fuzzers. The tests that span several crates are in this
//! crate's `tests` directory.

mod audit;
mod case;
mod counter;
mod differential;
mod parsers;
mod random;
pub mod scalable;
mod truth_tables;
pub mod verilog;

pub use audit::{Audit, Audited, AuditedQuery, FaultInjectingSolver, FaultKind};
pub use case::random_case;
pub use counter::{SAFE, UNSAFE, counter, counter_text, enumerate_states, format_states};
pub use differential::{compare_with_reference, find_shortest_failure, random_options};
pub use parsers::{PARSERS, Samples};
pub use random::{Shape, random_circuit};
