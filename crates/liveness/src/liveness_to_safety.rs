//! Liveness to safety (Biere, Artho and Schuppan, 2002): one safety problem, whose counterexamples are lassos.

use std::sync::Arc;

use latchproof_engine::{LivenessEncoding, LivenessMethod, Trace};

use crate::lasso::project_trace;
use crate::search::{JusticeProperty, LivenessSearch, SearchStep};

/// The search for a state that repeats with every acceptance signal true in between.
pub struct LivenessToSafety(pub Arc<JusticeProperty>);

impl LivenessSearch for LivenessToSafety {
    fn property(&self) -> &JusticeProperty {
        &self.0
    }

    fn encoding(&self) -> LivenessEncoding {
        self.0.create_encoding(LivenessMethod::Loop)
    }

    fn apply_counterexample(&self, trace: Trace, failing_step: usize) -> SearchStep {
        SearchStep::Lasso(project_trace(&self.0.model, &trace, failing_step))
    }
}
