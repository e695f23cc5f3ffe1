//! k-liveness (Claessen and Sörensson, 2012): a property holds if no path satisfies all its acceptance signals more
//! than k times. A counterexample for one k either contains a lasso or calls for a larger k.

use std::sync::Arc;

use latchproof_engine::{LivenessEncoding, LivenessMethod, Trace};

use crate::lasso::find_lasso_in_trace;
use crate::search::{JusticeProperty, LivenessSearch, SearchStep};

/// The search for a bound k.
pub struct KLiveness {
    property: Arc<JusticeProperty>,
    k: usize,
    growth: usize,
}

impl KLiveness {
    /// A search that starts at k = 0. After each counterexample, `k + 1` is multiplied by `growth`, which is at least 2.
    pub fn new(property: Arc<JusticeProperty>, growth: usize) -> KLiveness {
        KLiveness { property, k: 0, growth }
    }
}

impl LivenessSearch for KLiveness {
    fn property(&self) -> &JusticeProperty {
        &self.property
    }

    fn encoding(&self) -> LivenessEncoding {
        self.property.create_encoding(LivenessMethod::Count(self.k))
    }

    fn apply_counterexample(&self, trace: Trace, failing_step: usize) -> SearchStep {
        if let Some(lasso) = find_lasso_in_trace(&self.property, &trace, failing_step) {
            return SearchStep::Lasso(lasso);
        }
        let k = (self.k + 1) * self.growth - 1;
        SearchStep::Continue(Arc::new(KLiveness { property: self.property.clone(), k, growth: self.growth }))
    }
}
