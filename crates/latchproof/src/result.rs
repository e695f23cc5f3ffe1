//! What a check has found.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use latchproof_aig::PropertyId;
use latchproof_engine::{Invariant, LivenessProof, Statistics, Trace, Work};

/// A run in which a property fails. Properties that fail in the same run share it.
#[derive(Clone, Debug)]
pub struct Failure {
    trace: Arc<Trace>,
    step_count: usize,
    /// For a justice property, the step whose state follows the last one again.
    pub loop_start: Option<usize>,
}

impl Failure {
    pub(crate) fn new(trace: Arc<Trace>, step_count: usize, loop_start: Option<usize>) -> Failure {
        Failure { trace, step_count, loop_start }
    }

    /// A failure in the last step of `trace`, or a lasso. The trace is not verified.
    pub fn from_trace(trace: Trace, loop_start: Option<usize>) -> Failure {
        Failure { step_count: trace.inputs.len(), trace: Arc::new(trace), loop_start }
    }

    /// The run, up to the step in which the property fails.
    pub fn trace(&self) -> Trace {
        Trace { initial: self.trace.initial.clone(), inputs: self.trace.inputs[..self.step_count].to_vec() }
    }
}

/// Why a property holds.
#[derive(Clone, Debug)]
pub enum Proof {
    /// For a bad-state property. Properties that are proved together share the invariant.
    Safety(Arc<Invariant>),
    /// For a justice property.
    Liveness(Arc<LivenessProof>),
}

impl Proof {
    /// The invariant. That of a justice property is about its safety problem.
    pub fn invariant(&self) -> &Invariant {
        match self {
            Proof::Safety(invariant) => invariant,
            Proof::Liveness(proof) => &proof.invariant,
        }
    }
}

/// The answer for one property, with its evidence in terms of the circuit as it was given.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It holds.
    Proved(Proof),
    /// It fails.
    Failed(Failure),
    /// It is unsolved, for this reason.
    Unknown(String),
}

/// A verdict, and how it came about.
#[derive(Clone, Debug)]
pub struct PropertyResult {
    /// The property.
    pub id: PropertyId,
    /// Its verdict.
    pub verdict: Verdict,
    /// The engine that found the verdict, if there is one.
    pub engine: Option<&'static str>,
    /// The failing step counted from 0, the frame or bound of the proof, or the last step that is
    /// known to be safe.
    pub depth: Option<usize>,
    /// Whether the evidence has been checked.
    pub verified: bool,
    /// That engine's counts.
    pub statistics: Statistics,
    /// For a verified proof, why it checks nothing, if that is so.
    pub vacuous: Option<Vacuity>,
}

/// Why a proof is vacuous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vacuity {
    /// No initial state satisfies the constraints.
    NoInitialState,
    /// The constraints end every trace within a few steps.
    BoundedTraces {
        /// The number of steps of the longest trace.
        max_length: usize,
    },
    /// No infinite path satisfies the constraints and the fairness constraints.
    NoFairPath,
    /// The constraints end every trace, at some depth.
    NoInfinitePath,
    /// No trace reaches a step in which the assertion checks something.
    UnreachableTrigger,
    /// The assertion is under a condition that is constant false.
    DisabledByConstant,
}

impl fmt::Display for Vacuity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Vacuity::NoInitialState => write!(formatter, "no initial state satisfies the constraints"),
            Vacuity::BoundedTraces { max_length } => {
                write!(formatter, "no trace satisfies the constraints beyond step {}", max_length - 1)
            }
            Vacuity::NoInfinitePath => write!(formatter, "the constraints end every trace"),
            Vacuity::UnreachableTrigger => write!(formatter, "the trigger is unreachable"),
            Vacuity::DisabledByConstant => write!(formatter, "the enclosing condition is constant false"),
            Vacuity::NoFairPath => {
                write!(formatter, "no infinite path satisfies the constraints and the fairness constraints")
            }
        }
    }
}

/// A defect of latchproof itself.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// An engine gave evidence that the checker did not accept.
    #[error("the evidence of {engine} was rejected: {reason}")]
    Rejected {
        /// The engine.
        engine: &'static str,
        /// What the checker said.
        reason: String,
    },
    /// An engine panicked. The others went on.
    #[error("{engine} panicked: {message}")]
    Panicked {
        /// The engine.
        engine: &'static str,
        /// The panic's message.
        message: String,
    },
}

/// What one part of the pipeline has cost, over all threads.
#[derive(Clone, Debug)]
pub struct Phase {
    /// An engine, `reduce`, `encode` or `verify`.
    pub name: &'static str,
    /// The time that it ran.
    pub time: Duration,
    /// The work that it counted.
    pub work: Work,
}

/// What has become of a helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelperFate {
    /// It was proved, and given to the engines.
    Used,
    /// It is false in this step of some run.
    False(usize),
    /// It was neither proved nor refuted, and so was ignored.
    Unproved,
}

/// How a search has gone.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Counts over time, by name: `safe depth`, PDR's `frames` and `lemmas`, and interpolation's `bound`
    /// and the `gates` of its interpolants.
    pub series: BTreeMap<&'static str, Vec<(Duration, u64)>>,
    /// The indices of the latches that the main engine's lemmas mention, each with how often.
    pub latch_usage: Vec<(usize, usize)>,
}

/// The state of a check.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// A result for each property that was asked for, in order.
    pub properties: Vec<PropertyResult>,
    /// The defects that showed up.
    pub faults: Vec<Fault>,
    /// Where the time went.
    pub phases: Vec<Phase>,
    /// The engines' phases by task, so that variants such as `pdr` and `pdr.abstraction` can be told apart.
    pub tasks: Vec<Phase>,
    /// What has become of each of [`Options::helpers`](crate::Options::helpers).
    pub helpers: Vec<HelperFate>,
    /// How the search for bad states has gone.
    pub history: History,
    /// If the constraints end every trace within a few steps, the length of the longest one. It is computed when the
    /// first proof is verified.
    pub longest_run: Option<usize>,
    /// Whether a vacuity check exhausted its budget or was stopped, so that a proof may be vacuous without a mark.
    pub is_vacuity_unknown: bool,
    /// For a vacuous proof, a set of assumptions that suffices to make it so; see
    /// [`check_design_vacuity`](crate::check_design_vacuity).
    pub assumptions_at_fault: BTreeMap<PropertyId, Vec<String>>,
}
