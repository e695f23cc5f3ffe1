//! The data that a report is rendered from.

use latchproof::engine::Invariant;
use latchproof::notation::{Design, Line};
use latchproof::{PropertyResult, Report};

/// Returns a more readable form of the safety invariant that these results share, or `None` to show the
/// invariant as it is. The caller supplies it because simplification needs a SAT solver.
pub type Simplifier<'a> = &'a dyn Fn(&[PropertyResult]) -> Option<Invariant>;

/// A finished check and its subject.
#[derive(Clone, Copy)]
pub struct ReportInput<'a> {
    /// The model's path, as the user gave it.
    pub model: &'a str,
    /// The circuit and its names.
    pub design: &'a Design,
    /// The results.
    pub report: &'a Report,
    /// The source line of each helper.
    pub helpers: &'a [Line],
}
