//! The interface between a liveness algorithm and the code that solves its safety problems.

use std::sync::Arc;

use latchproof_aig::Circuit;
use latchproof_engine::{Invariant, LivenessEncoding, LivenessMethod, LivenessProof, Stabiliser, Trace};

use crate::encoding::encode_liveness;

/// A justice property with its stabilising constraints.
#[derive(Debug)]
pub struct JusticeProperty {
    /// The circuit.
    pub model: Arc<Circuit>,
    /// The index of the property in `model.justice`.
    pub index: usize,
    /// The result of [`find_stabilisers`](crate::find_stabilisers), or a prefix of it.
    pub stabilisers: Vec<Stabiliser>,
}

impl JusticeProperty {
    pub(crate) fn create_encoding(&self, method: LivenessMethod) -> LivenessEncoding {
        LivenessEncoding { method, stabilisers: self.stabilisers.clone(), shoals: Vec::new() }
    }
}

/// What follows from the answer to a search's safety problem.
pub enum SearchStep {
    /// The property fails in this lasso of the model.
    Lasso(Trace),
    /// The property holds.
    Proof(LivenessProof),
    /// The search continues with another safety problem.
    Continue(Arc<dyn LivenessSearch>),
}

/// The state of a liveness algorithm between two safety problems.
pub trait LivenessSearch: Send + Sync {
    /// The property being checked.
    fn property(&self) -> &JusticeProperty;

    /// The description of the current safety problem.
    fn encoding(&self) -> LivenessEncoding;

    /// The current safety problem. It has one bad signal.
    fn build_circuit(&self) -> Circuit {
        encode_liveness(&self.property().model, self.property().index, &self.encoding())
    }

    /// Takes a trace of the safety problem that first reaches a bad state in `failing_step`.
    fn apply_counterexample(&self, trace: Trace, failing_step: usize) -> SearchStep;

    /// Takes an invariant that proves the safety problem.
    fn apply_invariant(&self, invariant: Invariant) -> SearchStep {
        SearchStep::Proof(LivenessProof { encoding: self.encoding(), invariant })
    }
}
