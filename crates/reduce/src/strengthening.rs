//! Strengthening a circuit with an invariant that has been proved of it.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Graph, Signal, Translation};
use latchproof_engine::{Clause, Invariant, Trace};

use crate::pass::{Reduction, WitnessMap};

/// Adds to `circuit` one signal for each conjunction of clauses. The clauses read `graph`, which has the same leaves.
pub fn add_monitor_logic<'a>(
    circuit: &Circuit,
    graph: &Graph,
    conjunctions: impl IntoIterator<Item = &'a [Clause]>,
) -> (Circuit, Vec<Signal>) {
    let mut builder = Builder::extending(circuit.graph.clone());
    let mut translation = Translation::by_position(graph, graph);
    let mut monitors = Vec::new();
    for conjunction in conjunctions {
        let mut holds = Signal::TRUE;
        for clause in conjunction {
            let copies: Clause = clause.iter().map(|&signal| translation.copy(graph, signal, &mut builder)).collect();
            let clause = builder.any(copies);
            holds = builder.and(holds, clause);
        }
        monitors.push(holds);
    }
    (Circuit { graph: builder.finish(), ..circuit.clone() }, monitors)
}

/// Adds `constraints` to the circuit. They are clauses over `invariant.graph` that `invariant` implies, such as
/// its own clauses. `invariant` must be inductive in `original`; every reconstructed invariant includes it.
pub fn assume_invariant(original: &Arc<Circuit>, invariant: Invariant, constraints: &[Clause]) -> Reduction {
    if constraints.is_empty() {
        return Reduction { circuit: original.clone(), witness_map: Arc::new(Strengthening(invariant)) };
    }
    let (mut circuit, monitors) = add_monitor_logic(original, &invariant.graph, constraints.chunks(1));
    circuit.constraints.extend(monitors);
    Reduction::new(circuit, Strengthening(invariant))
}

struct Strengthening(Invariant);

impl WitnessMap for Strengthening {
    fn reconstruct_trace(&self, trace: Trace) -> Trace {
        trace
    }

    fn reconstruct_invariant(&self, invariant: &Invariant) -> Invariant {
        Invariant::conjunction(&self.0.graph, [invariant, &self.0])
    }

    fn original_latch_index(&self, index: usize) -> Option<usize> {
        Some(index)
    }

    fn map_leaf_forward(&self, leaf: Signal) -> Option<Signal> {
        Some(leaf)
    }
}
