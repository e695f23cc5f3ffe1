//! The reasons for which evidence is rejected.

use latchproof_aig::PropertyId;
use latchproof_engine::Trace;

/// A condition on an inductive invariant. Each applies only to steps that satisfy the constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Initiation: it holds in step 0 or, for K-induction, in the first K steps.
    HoldsAtReset,
    /// Safety: no bad signal is true where it holds.
    ExcludesBad,
    /// Consecution: if it holds in one step, or in K consecutive steps, it holds in the next.
    ClosedUnderSteps,
}

impl Condition {
    /// All three, in the order in which they are reported.
    pub const ALL: [Condition; 3] = [Condition::HoldsAtReset, Condition::ExcludesBad, Condition::ClosedUnderSteps];

    /// The predicate of a sentence about an invariant that meets the condition.
    pub fn success(self) -> &'static str {
        match self {
            Condition::HoldsAtReset => "holds at reset",
            Condition::ExcludesBad => "excludes the bad states",
            Condition::ClosedUnderSteps => "is closed under steps",
        }
    }

    /// The predicate of a sentence about an invariant that violates the condition.
    pub fn failure(self) -> &'static str {
        match self {
            Condition::HoldsAtReset => "does not hold at reset",
            Condition::ExcludesBad => "allows a bad state",
            Condition::ClosedUnderSteps => "is not closed under steps",
        }
    }
}

/// Why evidence was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The evidence is malformed, or its dimensions differ from those of the model.
    #[error("{0}")]
    Mismatch(String),
    /// The first state of a trace is not a reset state.
    #[error("the first state is not a reset state: latch l{latch} differs from its reset value")]
    NotReset {
        /// The index of a latch that is not at its reset value.
        latch: usize,
    },
    /// A trace violates a constraint before the claimed failure.
    #[error("constraint c{constraint} fails in step {step}")]
    Constraint {
        /// The constraint's index.
        constraint: usize,
        /// The step.
        step: usize,
    },
    /// A trace is a run, but the property does not fail in it.
    #[error("the trace does not violate {0}")]
    NotViolated(PropertyId),
    /// A trace for a justice property does not return to one of its states.
    #[error("the trace does not end in a loop")]
    NoLoop,
    /// An invariant violates one of its three conditions.
    #[error("the invariant {}", .condition.failure())]
    Invariant {
        /// The condition.
        condition: Condition,
        /// The counterexample steps. They start in a reset state only for [`Condition::HoldsAtReset`].
        steps: Trace,
    },
    /// A witness circuit violates the obligation with this name.
    #[error("the {0} check fails")]
    Simulation(&'static str),
    /// A stabilising constraint of a liveness proof cannot be proved.
    #[error("stabilising constraint {0} does not follow from those before it")]
    Stabiliser(usize),
    /// The check was stopped, so nothing is known.
    #[error("the check was stopped")]
    Stopped,
}
