//! Errors and size limits.

/// The maximum number of automaton states, and so of state latches, in one monitor.
pub const MAX_MONITOR_STATES: usize = 20_000;
/// The maximum number of distinct Boolean operands in one assertion.
pub const MAX_OPERANDS: usize = 128;
/// The maximum number of nodes and transitions that the construction of one automaton may visit.
pub(crate) const MAX_CONSTRUCTION_STEPS: usize = 1_000_000;

/// A syntax error or an unsupported construct.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// The index of the offending token. Inside a named sequence or property, that of its instance.
    pub token_index: usize,
    /// The cause.
    pub message: String,
}

/// Why an assertion has no monitor for the given counts.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum CompileError {
    #[error("the monitor exceeds the limit of {MAX_MONITOR_STATES} states or {MAX_CONSTRUCTION_STEPS} transitions")]
    TooLarge,
    #[error("the range [{min}:{max}] has its minimum above its maximum")]
    ReversedRange { min: usize, max: usize },
    #[error("a sequence that admits an empty match, such as `x[*0:1]`, is used as a property (IEEE 1800, 16.12.22)")]
    EmptyMatch,
    #[error("a sequence has no nonempty match, whatever the values of its operands (IEEE 1800, 16.12.22)")]
    DegenerateSequence,
    #[error("a cover that needs an infinite trace, such as one of `always`, `until` or `weak`, is not supported")]
    InfiniteCover,
}

/// Counts construction steps against [`MAX_CONSTRUCTION_STEPS`].
#[derive(Debug, Default)]
pub(crate) struct Budget {
    step_count: usize,
}

impl Budget {
    pub(crate) fn add_steps(&mut self, step_count: usize) -> Result<(), CompileError> {
        self.step_count += step_count;
        if self.step_count > MAX_CONSTRUCTION_STEPS { Err(CompileError::TooLarge) } else { Ok(()) }
    }
}
