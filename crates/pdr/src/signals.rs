//! Lemmas over internal signals (Dureja et al., 2021).
//!
//! A gate that reads only latches is a function of the state, so it can serve as a state variable, and one of its
//! literals can replace many cubes over latches. Its next-state function is a copy of its logic over the latches'
//! next-state functions.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, NodeKind, PerNode, Signal, Translation};
use latchproof_cnf::{Encoding, LatchLiterals};

/// Encodes the circuit of `plain` again, with the next-state functions of such gates. Also returns those gates as state
/// variables.
pub(crate) fn encode_internal_signals(plain: &Encoding) -> (Arc<Encoding>, Vec<LatchLiterals>) {
    let (circuit, graph) = (&plain.circuit, &plain.circuit.graph);
    // The syntactic test `intersects_initial_states` is exact only for gates that are constant on the initial states.
    let mut resets: PerNode<Option<bool>> = graph.table(None);
    for node in graph.nodes() {
        let reset = |signal: Signal| resets[signal.node()].map(|value| value ^ signal.is_inverted());
        resets[node] = match graph.kind(node) {
            NodeKind::Latch(index) => circuit.latches[index].reset.constant(),
            NodeKind::Gate([left, right]) => reset(left).zip(reset(right)).map(|(left, right)| left && right),
            NodeKind::Constant | NodeKind::Input(_) => None,
        };
    }

    let mut builder = Builder::extending(graph.clone());
    let mut to_next_state = Translation::new(graph);
    graph.latches().zip(&circuit.latches).for_each(|(node, latch)| to_next_state.set(node, latch.next));
    let encoded_gates = graph.gates().map(|(gate, _)| gate.signal()).filter(|&gate| plain.literal(gate).is_some());
    let gates = encoded_gates.filter(|gate| resets[gate.node()].is_some());
    let pairs: Vec<[Signal; 2]> = gates.map(|gate| [gate, to_next_state.copy(graph, gate, &mut builder)]).collect();

    let outputs = pairs.iter().flatten().copied().collect();
    let bad = circuit.bad_signals().to_vec();
    let encoding =
        Encoding::new(Arc::new(Circuit { graph: builder.finish(), outputs, bad, ..Circuit::clone(circuit) }));
    let as_latch = |&[gate, next]: &[Signal; 2]| {
        let (current, next) = (encoding.literal(gate)?, encoding.literal(next)?);
        (encoding.signal(current) == gate).then_some(LatchLiterals { current, next, reset: resets[gate.node()] })
    };
    let signals = pairs.iter().filter_map(as_latch).collect();
    (Arc::new(encoding), signals)
}
