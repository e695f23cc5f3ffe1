//! The exit statuses.

use std::fmt;

use latchproof::notation::Design;
use latchproof::{Fault, Report, Verdict};
use latchproof_report::ReportedVerdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    /// Every property is proved, or the evidence is valid.
    Success = 0,
    /// Some property has failed, or the evidence is invalid.
    Failure = 1,
    BadInput = 2,
    Unknown = 3,
    InternalError = 4,
    /// The three answers of `sby` for a BTOR2 model.
    SbyFailed = 10,
    SbyProved = 20,
    SbyUnknown = 30,
}

/// An error that is caused by a defect of latchproof and not by its input.
#[derive(Debug)]
pub struct InternalError(pub String);

impl fmt::Display for InternalError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "internal error: {}", self.0)
    }
}

impl std::error::Error for InternalError {}

/// Whether evidence was rejected, or a panic may have left a property unsolved. A panic does not
/// invalidate the verdicts of other engines.
pub fn has_fatal_fault(report: &Report) -> bool {
    let has_unknown = report.properties.iter().any(|result| matches!(result.verdict, Verdict::Unknown(_)));
    report.faults.iter().any(|fault| has_unknown || matches!(fault, Fault::Rejected { .. }))
}

impl ExitStatus {
    pub fn from_error(error: &anyhow::Error) -> ExitStatus {
        if error.is::<InternalError>() {
            ExitStatus::InternalError
        } else if error.is::<latchproof_system::StopReason>() {
            ExitStatus::Unknown
        } else {
            ExitStatus::BadInput
        }
    }

    pub fn from_report(design: &Design, report: &Report) -> ExitStatus {
        let has_verdict =
            |verdict| report.properties.iter().any(|result| ReportedVerdict::from_result(design, result) == verdict);
        if has_fatal_fault(report) {
            ExitStatus::InternalError
        } else if has_verdict(ReportedVerdict::Failed) {
            ExitStatus::Failure
        } else if has_verdict(ReportedVerdict::Unknown) {
            ExitStatus::Unknown
        } else {
            ExitStatus::Success
        }
    }
}
