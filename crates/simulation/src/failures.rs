//! The search for bad states.

use std::collections::BTreeSet;
use std::sync::Arc;

use latchproof_aig::{Circuit, Simulator, Word};
use latchproof_engine::{Engine, Event, Outcome, Statistics, Trace, Work};

use crate::episode::{
    InputBias, create_episode_rng, create_initial_states, extract_run, get_episode_length, work_per_step,
};

/// The steps of the shortest episodes.
const MIN_EPISODE_STEPS: usize = 32;

/// The random simulation engine. It proves nothing, and its traces need not be short.
pub struct Simulation {
    circuit: Arc<Circuit>,
    unsolved_properties: BTreeSet<usize>,
    seed: u64,
    max_depth: usize,
    episode: Episode,
    episodes: u64,
    work: Work,
}

impl Simulation {
    /// A search for failures up to step `max_depth`, in a circuit whose resets are 0, 1 or free.
    pub fn new(circuit: Arc<Circuit>, seed: u64, max_depth: usize) -> Simulation {
        let (unsolved_properties, episode) =
            ((0..circuit.bad_signals().len()).collect(), Episode::new(&circuit, seed, 1));
        Simulation { circuit, unsolved_properties, seed, max_depth, episode, episodes: 1, work: 0 }
    }

    /// Replays the current episode, and returns the trace of `run`.
    fn trace(&self, run: u32) -> Trace {
        let (circuit, mut replay) = (&self.circuit, Episode::new(&self.circuit, self.seed, self.episodes));
        let initial = extract_run(&replay.simulator, circuit.graph.latches(), run);
        let mut inputs = Vec::new();
        while replay.steps < self.episode.steps {
            replay.step(circuit);
            if replay.valid_runs >> run & 1 == 1 {
                inputs.push(extract_run(&replay.simulator, circuit.graph.inputs(), run));
            }
        }
        Trace { initial, inputs }
    }
}

impl Engine for Simulation {
    fn run(&mut self, budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        let end = self.work.saturating_add(budget);
        let work_per_step = work_per_step(&self.circuit) + self.unsolved_properties.len() as Work;
        while self.work < end {
            self.work += work_per_step;
            // After a counterexample the same step is checked again, since other runs may violate other properties.
            let bad = self
                .unsolved_properties
                .iter()
                .map(|&property| self.episode.simulator.word(self.circuit.bad_signals()[property]));
            let failing = bad.fold(0, |runs, bad| runs | bad) & self.episode.valid_runs;
            if failing != 0 {
                self.work += 3 * work_per_step * self.episode.steps as Work;
                return Outcome::Failed(self.trace(failing.trailing_zeros()));
            }
            if self.episode.steps >= get_episode_length(&self.circuit, MIN_EPISODE_STEPS, self.episodes, self.max_depth)
            {
                self.episodes += 1;
                self.episode = Episode::new(&self.circuit, self.seed, self.episodes);
            }
            self.episode.step(&self.circuit);
        }
        Outcome::Paused
    }

    fn retire(&mut self, property: usize) {
        self.unsolved_properties.remove(&property);
    }

    fn work(&self) -> Work {
        self.work
    }

    fn statistics(&self) -> Statistics {
        vec![("episodes", self.episodes), ("work", self.work)]
    }
}

/// 64 runs from the initial states, determined by the seed and the episode's number.
struct Episode {
    simulator: Simulator,
    random: fastrand::Rng,
    biases: Vec<InputBias>,
    /// The runs that kept the constraints in the last step.
    valid_runs: Word,
    steps: usize,
}

impl Episode {
    fn new(circuit: &Circuit, seed: u64, number: u64) -> Episode {
        let mut random = create_episode_rng(seed, number);
        let simulator = create_initial_states(circuit, &mut random);
        // A quarter of the runs has only biased inputs, a quarter has none, and the rest has both kinds.
        let bias =
            |_| InputBias { pattern_mask: (random.u64(..) | 0xffff) & !(0xffff << 48), biased_value: random.u64(..) };
        let biases = circuit.graph.inputs().map(bias).collect();
        Episode { simulator, random, biases, valid_runs: 0, steps: 0 }
    }

    fn step(&mut self, circuit: &Circuit) {
        self.simulator.advance_runs(circuit, self.valid_runs);
        // A run that has just violated a constraint may have the wrong bias, so it gets uniform inputs.
        let bias_mask = if self.steps == 0 { !0 } else { self.valid_runs };
        for (input, bias) in circuit.graph.inputs().zip(&self.biases) {
            self.simulator.set(input, bias.sample(bias_mask, &mut self.random));
        }
        self.simulator.evaluate(&circuit.graph);
        self.valid_runs = self.simulator.all(&circuit.constraints);
        self.steps += 1;
    }
}
