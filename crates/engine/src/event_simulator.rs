//! Event-driven simulation, whose time per step depends on how many nodes change.

use latchproof_aig::{Circuit, Node, NodeKind, PerNode, Simulator, broadcast};

/// Steps a [`Simulator`] whose gates are up to date.
pub(crate) struct EventSimulator<'circuit> {
    circuit: &'circuit Circuit,
    /// The gates that read each node, and the latches that have it as their next state.
    fanouts: PerNode<Vec<Node>>,
    /// A bit for each gate that must be evaluated again, by node index.
    stale_gates: Vec<u64>,
    /// The indices of the latches whose next state may differ from their value.
    stale_latches: Vec<usize>,
}

impl<'circuit> EventSimulator<'circuit> {
    pub fn new(circuit: &'circuit Circuit) -> EventSimulator<'circuit> {
        let graph = &circuit.graph;
        let mut fanouts = graph.table(Vec::new());
        for (gate, operands) in graph.gates() {
            operands.into_iter().for_each(|operand| fanouts[operand.node()].push(gate));
        }
        graph.latches().zip(&circuit.latches).for_each(|(node, latch)| fanouts[latch.next.node()].push(node));
        let (stale_gates, stale_latches) =
            (vec![0; graph.node_count().div_ceil(64)], (0..graph.latch_count()).collect());
        EventSimulator { circuit, fanouts, stale_gates, stale_latches }
    }

    fn set_value(&mut self, values: &mut Simulator, node: Node, value: bool) {
        if values.bit(node.signal()) == value {
            return;
        }
        values.set(node, broadcast(value));
        for &reader in &self.fanouts[node] {
            match self.circuit.graph.kind(reader) {
                NodeKind::Latch(index) => self.stale_latches.push(index),
                _ => self.stale_gates[reader.index() / 64] |= 1 << (reader.index() % 64),
            }
        }
    }

    /// Advances `values` to the next step, which has these `inputs`.
    pub fn advance(&mut self, values: &mut Simulator, inputs: &[bool]) {
        let Circuit { graph, latches, .. } = self.circuit;
        let get_update = |index: usize| (graph.latch(index).node(), values.bit(latches[index].next));
        let latch_updates: Vec<(Node, bool)> = self.stale_latches.drain(..).map(get_update).collect();
        for (leaf, value) in latch_updates.into_iter().chain(graph.inputs().zip(inputs.iter().copied())) {
            self.set_value(values, leaf, value);
        }
        // A gate's readers have higher indices, so one ascending scan reaches them all.
        for word_index in 0..self.stale_gates.len() {
            while let word @ 1.. = self.stale_gates[word_index] {
                self.stale_gates[word_index] = word & (word - 1);
                let gate = Node::new(64 * word_index + word.trailing_zeros() as usize);
                let [left, right] = graph.operands(gate).expect("it is a gate");
                self.set_value(values, gate, values.bit(left) && values.bit(right));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use latchproof_aig::{Builder, Latch, Reset, Signal};

    use super::*;

    #[test]
    fn every_node_agrees_with_full_evaluation() {
        for seed in 0..50 {
            let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(3, 8));
            let mut draw_signal =
                |builder: &Builder| Signal::from_code(random.u32(..2 * builder.graph().node_count() as u32));
            for _ in 0..60 {
                builder.xor(draw_signal(&builder), draw_signal(&builder));
            }
            let latches = (0..8).map(|_| Latch { next: draw_signal(&builder), reset: Reset::Free }).collect();
            let circuit = Circuit { graph: builder.finish(), latches, ..Circuit::default() };
            let (graph, mut expected) = (&circuit.graph, Simulator::new(&circuit.graph));
            expected.evaluate(graph);
            let (mut actual, mut simulator) = (expected.clone(), EventSimulator::new(&circuit));
            for _ in 0..20 {
                let inputs = [(); 3].map(|()| random.bool());
                simulator.advance(&mut actual, &inputs);
                expected.advance(&circuit);
                expected.set_all(graph.inputs(), &inputs);
                expected.evaluate(graph);
                assert!(
                    graph.nodes().all(|node| actual.word(node.signal()) == expected.word(node.signal())),
                    "seed {seed}"
                );
            }
        }
    }
}
