//! Errors that prevent a check from starting.

use latchproof_aig::PropertyId;

/// Why a check cannot start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// The circuit has no property.
    #[error("nothing to check: the model has no bad-state property, justice property or output")]
    NothingToCheck,
    /// A requested property does not exist.
    #[error("the model has no property {0}")]
    NoSuchProperty(PropertyId),
    /// The options contradict each other.
    #[error("{0}")]
    Options(&'static str),
}
