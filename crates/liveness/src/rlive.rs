//! rlive (Xia, Cimatti, Griggio and Li, 2024): liveness as a depth-first search.
//!
//! The search extends a path by *segments*, in each of which every acceptance signal is true at least once. Finding a
//! segment is a safety problem whose initial state is the end of the path. If the path repeats a state, it is a lasso. If
//! no segment exists, the invariant that proves so is a *shoal*: a set of states that no counterexample visits. Later
//! segments avoid it, and the search backtracks. If no first segment exists, the property holds.

use std::sync::Arc;

use latchproof_aig::{Circuit, Reset};
use latchproof_engine::{Invariant, LivenessEncoding, LivenessMethod, LivenessProof, Trace};

use crate::encoding::encode_liveness;
use crate::lasso::{find_lasso_in_trace, project_trace};
use crate::search::{JusticeProperty, LivenessSearch, SearchStep};

/// The current path and the shoals.
#[derive(Clone, Debug)]
pub struct RliveSearch {
    property: Arc<JusticeProperty>,
    shoals: Vec<Arc<Invariant>>,
    segments: Vec<Arc<PathSegment>>,
}

#[derive(Debug)]
struct PathSegment {
    /// A trace of the encoding, up to the step in which the last acceptance signal is true.
    trace: Trace,
    /// The model's state after that step.
    end_state: Vec<bool>,
}

impl RliveSearch {
    /// A search with an empty path.
    pub fn new(property: Arc<JusticeProperty>) -> RliveSearch {
        RliveSearch { property, shoals: Vec::new(), segments: Vec::new() }
    }

    fn push_segment(&mut self, mut trace: Trace, failing_step: usize) {
        let (model, mut end_state) = (&self.property.model, Vec::new());
        project_trace(model, &trace, failing_step + 1).replay(model, |_, values| {
            end_state = model.graph.latches().map(|latch| values.bit(latch.signal())).collect();
        });
        trace.inputs.truncate(failing_step);
        self.segments.push(Arc::new(PathSegment { trace, end_state }));
    }

    fn find_lasso(&self) -> Option<Trace> {
        let steps = self.segments.iter().flat_map(|segment| &segment.trace.inputs);
        // One more step is appended so that the end state is visited. Its inputs are irrelevant.
        let inputs: Vec<Vec<bool>> = steps.clone().chain(steps.take(1)).cloned().collect();
        let path = Trace { initial: self.segments.first()?.trace.initial.clone(), inputs };
        find_lasso_in_trace(&self.property, &path, path.inputs.len() - 1)
    }
}

impl LivenessSearch for RliveSearch {
    fn property(&self) -> &JusticeProperty {
        &self.property
    }

    fn encoding(&self) -> LivenessEncoding {
        LivenessEncoding { shoals: self.shoals.clone(), ..self.property.create_encoding(LivenessMethod::Walk) }
    }

    fn build_circuit(&self) -> Circuit {
        let mut circuit = encode_liveness(&self.property.model, self.property.index, &self.encoding());
        if let Some(last) = self.segments.last() {
            // The latch after those of the model is `started`.
            for (latch, &value) in circuit.latches.iter_mut().zip(last.end_state.iter().chain([&true])) {
                latch.reset = Reset::To(value.into());
            }
        }
        circuit
    }

    fn apply_counterexample(&self, trace: Trace, failing_step: usize) -> SearchStep {
        let mut search = self.clone();
        search.push_segment(trace, failing_step);
        match search.find_lasso() {
            Some(lasso) => SearchStep::Lasso(lasso),
            None => SearchStep::Continue(Arc::new(search)),
        }
    }

    fn apply_invariant(&self, invariant: Invariant) -> SearchStep {
        let mut search = self.clone();
        if search.segments.pop().is_none() {
            return SearchStep::Proof(LivenessProof { encoding: self.encoding(), invariant });
        }
        search.shoals.push(Arc::new(invariant));
        SearchStep::Continue(Arc::new(search))
    }
}
