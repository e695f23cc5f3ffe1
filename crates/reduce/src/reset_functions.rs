//! Reset function elimination: the engines support only resets that are 0, 1 or free.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Latch, Node, NodeKind, Reset, Signal, Simulator, Translation};
use latchproof_engine::{Invariant, Trace};

use crate::pass::{Reduction, WitnessMap};

/// Frees each latch that resets to a signal, and has its readers read that signal in step 0.
pub fn remove_reset_functions(original: &Arc<Circuit>) -> Reduction {
    let graph = &original.graph;
    let mut builder = Builder::new(graph.input_count(), graph.latch_count() + 1);
    let is_first = builder.graph().latch(graph.latch_count());
    let mut translation = Translation::by_position(graph, builder.graph());
    let mut latches = original.latches.clone();
    // In this order a reset is copied only after the latches that it reads have been replaced.
    for node in original.reset_order().expect("resets are acyclic") {
        let NodeKind::Latch(index) = graph.kind(node) else { continue };
        if let Some(reset) = latches[index].reset.signal().filter(|reset| !reset.is_constant()) {
            let reset = translation.copy(graph, reset, &mut builder);
            translation.set(node, builder.select(is_first, reset, node.signal()));
            latches[index].reset = Reset::Free;
        }
    }
    let mut copy = |signal: &Signal| translation.copy(graph, *signal, &mut builder);
    latches.iter_mut().for_each(|latch| latch.next = copy(&latch.next));
    latches.push(Latch { next: Signal::FALSE, reset: Reset::To(Signal::TRUE) });
    let bad = original.bad_signals().iter().map(&mut copy).collect();
    let constraints = original.constraints.iter().map(&mut copy).collect();
    let circuit = Circuit { graph: builder.finish(), latches, bad, constraints, ..Circuit::default() };
    Reduction::new(circuit, ResetFunctionElimination { original: original.clone() })
}

/// The reduced circuit has the leaves of the original, and a last latch that is 1 only in step 0.
struct ResetFunctionElimination {
    original: Arc<Circuit>,
}

impl WitnessMap for ResetFunctionElimination {
    fn reconstruct_trace(&self, trace: Trace) -> Trace {
        let graph = &self.original.graph;
        let mut simulator = Simulator::new(graph);
        simulator.set_all(graph.latches(), &trace.initial);
        simulator.set_all(graph.inputs(), &trace.inputs[0]);
        simulator.reset(&self.original);
        Trace { initial: graph.latches().map(|latch| simulator.bit(latch.signal())).collect(), inputs: trace.inputs }
    }

    /// Quantifies the added latch existentially. The cofactor for step 0 also requires the reset values.
    fn reconstruct_invariant(&self, reduced: &Invariant) -> Invariant {
        let graph = &self.original.graph;
        let mut builder = Builder::with_leaves_of(graph);
        let [later, mut first] = [Signal::FALSE, Signal::TRUE].map(|is_first| {
            let leaves = graph.leaves().map(Node::signal).chain([is_first]);
            reduced.copy_as_signal(&mut Translation::with_leaves(&reduced.graph, leaves), &mut builder)
        });
        let mut translation = Translation::by_position(graph, graph);
        for (node, latch) in graph.latches().zip(&self.original.latches) {
            if let Some(reset) = latch.reset.signal() {
                let reset = translation.copy(graph, reset, &mut builder);
                let differs = builder.xor(node.signal(), reset);
                first = builder.and(first, !differs);
            }
        }
        Invariant { graph: builder.finish(), clauses: vec![vec![later, first]], induction: reduced.induction }
    }

    fn original_latch_index(&self, index: usize) -> Option<usize> {
        (index < self.original.latches.len()).then_some(index)
    }

    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        Some(leaf)
    }

    /// A latch that had a reset function is free in step 0, where a lemma about it may be false.
    fn preserves_lemmas(&self) -> bool {
        false
    }
}
