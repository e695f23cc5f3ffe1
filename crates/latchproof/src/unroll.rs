//! Unrolling a circuit into combinational logic.

use latchproof_aig::{Builder, Circuit, Graph, Node, Reset, Signal, Translation};

/// Some steps of a circuit from reset, as logic without latches.
#[derive(Clone, Debug)]
pub struct Unrolled {
    /// The logic.
    pub graph: Graph,
    /// The step and the circuit's input or latch behind each input of the graph.
    pub origins: Vec<(usize, Node)>,
    /// True if one of the properties fails in one of the steps.
    pub fails: Signal,
}

/// Steps 0 to `depth`, for the bad signals `bad`. Returns `None` if they have more than `max_node_count` nodes.
pub fn unroll(circuit: &Circuit, bad: &[Signal], depth: usize, max_node_count: usize) -> Option<Unrolled> {
    let graph = &circuit.graph;
    graph.node_count().checked_mul(depth.checked_add(1)?).filter(|&nodes| nodes <= max_node_count)?;
    let is_unconstrained = |&(_, latch): &(Node, &latchproof_aig::Latch)| latch.reset.constant().is_none();
    let free = graph.latches().zip(&circuit.latches).filter(is_unconstrained).map(|(node, _)| (0, node));
    let origins: Vec<(usize, Node)> =
        free.chain((0..=depth).flat_map(|step| graph.inputs().map(move |input| (step, input)))).collect();
    let mut builder = Builder::new(origins.len(), 0);
    let mut fresh = builder.graph().inputs().map(Node::signal);
    let mut state: Vec<Signal> = circuit
        .latches
        .iter()
        .filter_map(|latch| latch.reset.constant().map(Signal::from).or_else(|| fresh.next()))
        .collect();
    let (mut constraints_hold, mut fails) = (Signal::TRUE, Signal::FALSE);
    for step in 0..=depth {
        let mut translation =
            Translation::with_leaves(graph, fresh.by_ref().take(graph.input_count()).chain(state.iter().copied()));
        for (&value, latch) in state.iter().zip(&circuit.latches) {
            if let (0, Reset::To(reset)) = (step, latch.reset) {
                let reset = translation.copy(graph, reset, &mut builder);
                let differs = builder.xor(value, reset);
                constraints_hold = builder.and(constraints_hold, !differs);
            }
        }
        let mut copy = |signal: &Signal| translation.copy(graph, *signal, &mut builder);
        let [constraints, bad] =
            [&circuit.constraints[..], bad].map(|signals| Vec::from_iter(signals.iter().map(&mut copy)));
        state = circuit.latches.iter().map(|latch| copy(&latch.next)).collect();
        constraints_hold = builder.all([constraints_hold].into_iter().chain(constraints));
        let is_bad = builder.any(bad);
        let fails_now = builder.and(constraints_hold, is_bad);
        fails = builder.or(fails, fails_now);
    }
    Some(Unrolled { graph: builder.finish(), origins, fails })
}
