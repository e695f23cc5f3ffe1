//! Validated verdicts from several abstractions, and their evidence in terms of one.

use std::sync::Arc;

use latchproof::engine::Invariant;
use latchproof::notation::Design;
use latchproof::{Failure, Proof, PropertyResult, Verdict};
use latchproof_btor::Lowered;
use rustc_hash::FxHashMap;

use crate::concretise::Counterexample;
use crate::evidence::{Substitution, create_trace};

/// The maximum number of constant addresses that are tracked only for waveforms.
const MAX_DISPLAYED_ADDRESSES: usize = 32;

/// A verdict that holds for the word-level model.
#[derive(Clone)]
pub struct Solution {
    pub result: PropertyResult,
    /// What the evidence in `result` is about.
    pub source: Arc<Lowered>,
    /// For a failure. Unless `source` is exact, it replaces the evidence in `result`.
    pub counterexample: Option<Arc<Counterexample>>,
}

impl Solution {
    /// A failure. `result` supplies the property, the engine and its statistics.
    pub fn from_counterexample(
        result: &PropertyResult,
        source: &Arc<Lowered>,
        counterexample: Counterexample,
    ) -> Solution {
        let depth = Some(counterexample.witness.frames.len() - 1);
        let result =
            if source.is_exact() { result.clone() } else { PropertyResult { depth, verified: true, ..result.clone() } };
        Solution { result, source: source.clone(), counterexample: Some(Arc::new(counterexample)) }
    }

    /// Whether the evidence can be restated for `target`, which is `source` with more addresses, or exact.
    pub fn is_transferable(&self, target: &Lowered) -> bool {
        match self.result.verdict {
            Verdict::Proved(Proof::Safety(_)) => !target.is_exact() || self.source.abstraction().addresses.is_empty(),
            Verdict::Proved(Proof::Liveness(_)) => false,
            _ => true,
        }
    }
}

/// `design`, which has a word-level model, with cells for the words that the failures read.
pub fn add_displayed_words(design: &Arc<Design>, lowered: &Lowered, solutions: &[Solution]) -> Arc<Design> {
    let mut abstraction = lowered.abstraction().clone();
    let max_count = abstraction.addresses.len() + MAX_DISPLAYED_ADDRESSES;
    let counterexamples = solutions.iter().filter_map(|solution| solution.counterexample.as_ref());
    for address in counterexamples.flat_map(|counterexample| &counterexample.read_addresses) {
        if abstraction.addresses.len() < max_count && !abstraction.addresses.contains(address) {
            abstraction.addresses.push(address.clone());
        }
    }
    let is_extensible = !lowered.is_exact() && solutions.iter().all(|solution| solution.is_transferable(lowered));
    let extended =
        (is_extensible && abstraction != *lowered.abstraction()).then(|| lowered.replace_abstraction(abstraction));
    match extended {
        Some(Ok(extended)) => Arc::new(design.replace_lowered(Arc::new(extended))),
        _ => design.clone(),
    }
}

/// The results of `solutions`, with evidence about the circuit of `target`.
pub fn restate_results(solutions: &[Solution], target: &Arc<Lowered>) -> Vec<PropertyResult> {
    // Properties that share an invariant go on sharing it.
    let mut invariants: FxHashMap<*const Invariant, Arc<Invariant>> = FxHashMap::default();
    let restate = |Solution { result, source, counterexample }: &Solution| {
        let is_same_circuit = Arc::ptr_eq(source, target);
        let verdict = match (&result.verdict, counterexample) {
            (_, Some(counterexample)) if !is_same_circuit || !target.is_exact() => {
                let trace = create_trace(target, &counterexample.witness);
                Verdict::Failed(Failure::from_trace(trace, counterexample.loop_start))
            }
            (Verdict::Proved(Proof::Safety(invariant)), _) if !is_same_circuit => {
                let substitute = || Arc::new(Substitution::new(source, target).apply_to_invariant(invariant));
                Verdict::Proved(Proof::Safety(
                    invariants.entry(Arc::as_ptr(invariant)).or_insert_with(substitute).clone(),
                ))
            }
            (verdict, _) => verdict.clone(),
        };
        PropertyResult { verdict, ..result.clone() }
    };
    solutions.iter().map(restate).collect()
}
