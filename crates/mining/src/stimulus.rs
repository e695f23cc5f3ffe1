//! Random simulation, which weakens the domain far more cheaply than SAT queries do.

use latchproof_aig::{Circuit, Simulator, broadcast};
use latchproof_engine::Work;

pub(crate) struct Stimulus {
    pub random: fastrand::Rng,
    pub work: Work,
}

impl Stimulus {
    /// Random values of the inputs and latches in step 0.
    pub fn draw_initial_step(&mut self, circuit: &Circuit) -> Vec<u64> {
        let resets =
            circuit.graph.inputs().map(|_| None).chain(circuit.latches.iter().map(|latch| latch.reset.constant()));
        resets.map(|reset| reset.map_or_else(|| self.random.u64(..), broadcast)).collect()
    }

    /// Simulates 64 runs from the step whose inputs and latches are `leaves`. `visit` gets each step and the runs in
    /// which it keeps the constraints, and returns whether to continue. The other runs repeat the step with new inputs.
    pub fn simulate(
        &mut self,
        circuit: &Circuit,
        leaves: &[u64],
        max_step_count: usize,
        mut visit: impl FnMut(&Simulator, u64, &mut fastrand::Rng) -> bool,
    ) {
        let (graph, random) = (&circuit.graph, &mut self.random);
        let mut simulator = Simulator::new(graph);
        graph.leaves().zip(leaves).for_each(|(leaf, &value)| simulator.set(leaf, value));
        // In half of the runs an input is mostly constant, so that a reset or an enable lets the design get deep.
        let biases = Vec::from_iter(graph.inputs().map(|_| [random.u64(..), random.u64(..)]));
        for _ in 0..max_step_count {
            simulator.evaluate(graph);
            self.work += (graph.node_count() / 2 + 8 * graph.leaves().len()) as Work;
            let valid_runs = simulator.all(&circuit.constraints);
            if !visit(&simulator, valid_runs, random) {
                return;
            }
            simulator.advance_runs(circuit, valid_runs);
            for (input, &[is_biased, biased_value]) in graph.inputs().zip(&biases) {
                let (uniform, mask) = (random.u64(..), random.u64(..) & random.u64(..));
                let rare = uniform & mask & mask.rotate_left(21) & uniform.rotate_left(37);
                simulator.set(input, is_biased & (biased_value ^ rare) | !is_biased & uniform);
            }
        }
    }
}
