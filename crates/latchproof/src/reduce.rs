//! Preprocessing as an operation of its own.

use std::sync::Arc;

use latchproof_aig::Circuit;
use latchproof_engine::{Stop, Work};

use crate::options::Options;
use crate::preprocess::{PassManager, PreprocessedCircuit, apply_linear_passes};
use crate::timeout::run_with_timeout;

/// The circuit after preprocessing. It has the bad signals in their order, each of which fails in exactly the steps in
/// which it did, and no justice property.
///
/// At `options.timeout`, `options.max_work` or `options.memory`, it returns the result of the passes that have finished.
pub fn reduce(circuit: Arc<Circuit>, options: &Options) -> Arc<Circuit> {
    let stop = Stop::default();
    let run_passes = || {
        let indices = Vec::from_iter(0..circuit.bad_signals().len());
        let cone = PreprocessedCircuit::new(circuit).remove_reset_functions().extract_cone(&indices);
        let mut passes = PassManager::new(Arc::new(apply_linear_passes(cone, options)), options);
        let mut remaining_work = options.max_work.unwrap_or(Work::MAX);
        while !passes.is_finished()
            && !stop.is_requested()
            && remaining_work > 0
            && options.get_usable_memory().is_none_or(|limit| passes.memory() <= limit)
        {
            let work = passes.run(options.slice.clamp(1, remaining_work), options, &stop);
            remaining_work = remaining_work.saturating_sub(work);
        }
        passes.current.circuit.clone()
    };
    run_with_timeout(options.timeout, || stop.request(), run_passes)
}
