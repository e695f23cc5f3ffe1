//! Regression suites and benchmarks.
//!
//! A [`Suite`] runs a [`Tool`] on each [`Model`] in a separate process, which yields a [`Record`]. A
//! [`Baseline`] holds the verdicts that later runs are compared with, and a [`Comparison`] compares the
//! times of two runs.

mod baseline;
mod compare;
mod fingerprint;
mod junit;
mod models;
mod record;
mod run;
mod tool;

pub use baseline::{Baseline, Change, ChangeKind};
pub use compare::{Comparison, RunTotals, Speedup};
pub use junit::render_junit;
pub use models::{Model, Shard, find_models};
pub use record::{PropertyStatus, Record, Results, read_results};
pub use run::Suite;
pub use tool::Tool;
