//! Simulation under inputs that are constant after step 0, for failures that are very deep but need no stimulus, such
//! as the expiry of a timer. It runs one episode of 64 runs, until each has repeated a state or violated a constraint.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Circuit, Simulator, Word, broadcast};
use latchproof_engine::{Engine, Event, Outcome, Statistics, Trace, Work, run_in_steps};

use crate::portfolio::task::{EngineContext, EngineResult};

/// The maximum size of a trace.
const MAX_TRACE_BITS: usize = 1 << 26;

struct ConstantInputSimulation {
    circuit: Arc<Circuit>,
    unsolved_properties: BTreeSet<usize>,
    initial_state: Vec<Word>,
    first_inputs: Vec<Word>,
    later_inputs: Vec<Word>,
    /// The values of step `step`.
    simulator: Simulator,
    step: usize,
    max_depth: usize,
    /// The runs that have neither violated a constraint nor returned to `checkpoint`.
    active_runs: Word,
    /// The state in the last step that was a power of two, as in Brent's cycle detection.
    checkpoint: Vec<Word>,
    work: Work,
}

pub(crate) fn create_constant_input_simulation(context: &EngineContext) -> EngineResult {
    let (circuit, mut random) = (context.circuit.circuit.clone(), fastrand::Rng::with_seed(context.seed));
    let graph = &circuit.graph;
    // Run 0 has all inputs at 0, and run 1 has all at 1.
    let [first_inputs, later_inputs] =
        [(); 2].map(|()| Vec::from_iter(graph.inputs().map(|_| random.u64(..) & !1 | 2)));
    let resets = circuit.latches.iter().map(|latch| latch.reset.constant());
    let initial_state = Vec::from_iter(resets.map(|reset| reset.map_or_else(|| random.u64(..), broadcast)));
    let mut simulator = Simulator::new(graph);
    graph.leaves().zip(first_inputs.iter().chain(&initial_state)).for_each(|(leaf, &word)| simulator.set(leaf, word));
    simulator.evaluate(graph);
    Ok(Box::new(ConstantInputSimulation {
        unsolved_properties: (0..circuit.bad.len()).collect(),
        active_runs: simulator.all(&circuit.constraints),
        max_depth: context.max_depth().min(MAX_TRACE_BITS / graph.input_count().max(1)),
        checkpoint: Vec::new(),
        step: 0,
        work: 0,
        initial_state,
        first_inputs,
        later_inputs,
        simulator,
        circuit,
    }))
}

impl ConstantInputSimulation {
    fn extract_trace(&self, run: u32) -> Trace {
        let extract = |words: &[Word]| Vec::from_iter(words.iter().map(|word| word >> run & 1 == 1));
        let mut inputs = vec![extract(&self.later_inputs); self.step + 1];
        inputs[0] = extract(&self.first_inputs);
        Trace { initial: extract(&self.initial_state), inputs }
    }

    fn advance(&mut self) -> Option<Outcome> {
        let (circuit, graph) = (&self.circuit, &self.circuit.graph);
        self.work += (graph.node_count() / 2 + graph.leaves().len() + self.unsolved_properties.len()) as Work + 1;
        let bad_runs =
            self.unsolved_properties.iter().fold(0, |runs, &index| runs | self.simulator.word(circuit.bad[index]));
        if bad_runs & self.active_runs != 0 {
            return Some(Outcome::Failed(self.extract_trace((bad_runs & self.active_runs).trailing_zeros())));
        }
        if self.active_runs == 0 || self.step >= self.max_depth {
            return Some(Outcome::GaveUp(String::new()));
        }
        self.step += 1;
        self.simulator.advance(circuit);
        graph.inputs().zip(&self.later_inputs).for_each(|(input, &word)| self.simulator.set(input, word));
        self.simulator.evaluate(graph);
        self.active_runs &= self.simulator.all(&circuit.constraints);
        let state = graph.latches().map(|latch| self.simulator.word(latch.signal()));
        if self.step.is_power_of_two() {
            self.checkpoint = state.collect();
        } else {
            self.active_runs &=
                state.zip(&self.checkpoint).fold(0, |differing, (word, saved)| differing | (word ^ saved));
        }
        None
    }
}

impl Engine for ConstantInputSimulation {
    fn run(&mut self, budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        run_in_steps(self, budget, |engine, _| engine.advance())
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
    }

    fn work(&self) -> Work {
        self.work
    }

    fn statistics(&self) -> Statistics {
        vec![("steps", self.step as u64), ("work", self.work)]
    }
}
