//! The search for lassos.
//!
//! Under random inputs a run reaches deep states but rarely revisits one. Under periodic inputs it must. So an episode
//! is a sequence of *stimulus segments*, each of which repeats its random choices with some period. As in Brent's cycle
//! detection, the state is saved as a checkpoint at the steps 0, 1, 2, 4, 8 ... of a segment.

use std::sync::Arc;

use fastrand::Rng;
use latchproof_aig::{Circuit, Simulator, Word};
use latchproof_engine::{Engine, Event, Outcome, Statistics, Trace, Work};

use crate::episode::{
    InputBias, create_episode_rng, create_initial_states, extract_run, get_episode_length, work_per_step,
};

const MIN_EPISODE_STEPS: usize = 256;
const MIN_SEGMENT_STEPS: usize = 16;
/// A run that violates the constraints for this many steps may be deadlocked, and undoes its last step.
const MAX_STALLED_STEPS: usize = 4;

/// Looks for a lasso whose loop makes every bad signal of the circuit true. It proves nothing, and its
/// lassos need not be short.
pub struct LassoSimulation {
    circuit: Arc<Circuit>,
    seed: u64,
    max_depth: usize,
    episode: Episode,
    episodes: u64,
    work: Work,
}

impl LassoSimulation {
    /// A search up to step `max_depth`, in a circuit whose resets are 0, 1 or free.
    pub fn new(circuit: Arc<Circuit>, seed: u64, max_depth: usize) -> LassoSimulation {
        LassoSimulation { episode: Episode::new(&circuit, seed, 1), circuit, seed, max_depth, episodes: 1, work: 0 }
    }

    /// Replays the current episode, and returns the trace of `run`.
    fn lasso(&self, run: u32) -> Trace {
        let (circuit, mut replay) = (&self.circuit, Episode::new(&self.circuit, self.seed, self.episodes));
        let initial = extract_run(&replay.simulator, circuit.graph.latches(), run);
        let mut inputs = Vec::new();
        while replay.steps < self.episode.steps {
            let moves = replay.step(circuit);
            if moves.back >> run & 1 == 1 {
                inputs.pop();
            }
            if moves.forward >> run & 1 == 1 {
                inputs.push(extract_run(&replay.simulator, circuit.graph.inputs(), run));
            }
        }
        Trace { initial, inputs }
    }
}

impl Engine for LassoSimulation {
    fn run(&mut self, budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        let (circuit, end) = (&self.circuit, self.work.saturating_add(budget));
        while self.work < end {
            if self.episode.steps >= get_episode_length(circuit, MIN_EPISODE_STEPS, self.episodes, self.max_depth) {
                self.episodes += 1;
                self.episode = Episode::new(circuit, self.seed, self.episodes);
            }
            self.work += work_per_step(circuit);
            let moved = self.episode.step(circuit).forward;
            let looping = self.episode.find_looping_runs(circuit) & moved;
            if looping != 0 {
                return Outcome::Failed(self.lasso(looping.trailing_zeros()));
            }
        }
        Outcome::Paused
    }

    fn retire(&mut self, _property: usize) {}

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
    random: Rng,
    inputs: Vec<Input>,
    segment: StimulusSegment,
    /// For each latch, its values at the checkpoint.
    checkpoint: Vec<Word>,
    /// For each bad signal, the runs in which it has been true since the checkpoint.
    seen: Vec<Word>,
    /// The latches and `seen` before each run's last step.
    state_before: Vec<Word>,
    seen_before: Vec<Word>,
    /// The runs that have advanced: at all, since the checkpoint, and since the last deadlock check.
    moved: Word,
    moved_since_checkpoint: Word,
    moved_recently: Word,
    /// The runs whose last move was forward.
    can_backtrack: Word,
    /// The runs that may have backtracked past the checkpoint.
    checkpoint_invalid: Word,
    steps: usize,
}

struct Input {
    bias: InputBias,
    /// An input that a constraint reads changes rarely, since many simultaneous changes would violate it.
    is_constrained: bool,
    /// Its value in each run's last step.
    last: Word,
}

struct StimulusSegment {
    number: usize,
    length: usize,
    period: usize,
    seed: u64,
    steps: usize,
    /// Reseeded with `seed` at the start of each period.
    random: Rng,
}

/// The runs that have taken a step back, and those that have then taken one forward.
struct Moves {
    back: Word,
    forward: Word,
}

impl StimulusSegment {
    /// Three segments in four are aperiodic, so that runs reach new states.
    fn new(number: usize, random: &mut Rng) -> StimulusSegment {
        let length = MIN_SEGMENT_STEPS << number.trailing_zeros();
        let period = if random.u8(..4) == 0 { 1 << random.u32(..length.ilog2()) } else { length };
        let seed = random.u64(..);
        StimulusSegment { number, length, period, seed, steps: 0, random: Rng::with_seed(seed) }
    }
}

impl Episode {
    fn new(circuit: &Circuit, seed: u64, number: u64) -> Episode {
        let (graph, mut random) = (&circuit.graph, create_episode_rng(seed, number));
        let simulator = create_initial_states(circuit, &mut random);
        let constrained = graph.cone(circuit.constraints.iter().copied());
        let new_input = |node| Input {
            bias: InputBias { pattern_mask: random.u64(..) & 0xffff, biased_value: random.u64(..) },
            is_constrained: constrained[node],
            last: 0,
        };
        Episode {
            inputs: graph.inputs().map(new_input).collect(),
            segment: StimulusSegment::new(1, &mut random),
            simulator,
            random,
            checkpoint: vec![0; graph.latch_count()],
            seen: vec![0; circuit.bad.len()],
            state_before: vec![0; graph.latch_count()],
            seen_before: vec![0; circuit.bad.len()],
            moved: 0,
            moved_since_checkpoint: 0,
            moved_recently: 0,
            can_backtrack: 0,
            checkpoint_invalid: 0,
            steps: 0,
        }
    }

    fn step(&mut self, circuit: &Circuit) -> Moves {
        let back =
            if self.steps.is_multiple_of(MAX_STALLED_STEPS) { self.backtrack_deadlocked_runs(circuit) } else { 0 };
        if self.segment.steps == self.segment.length {
            self.segment = StimulusSegment::new(self.segment.number + 1, &mut self.random);
        }
        if self.segment.steps.count_ones() <= 1 {
            self.save_checkpoint(circuit);
        }
        self.choose_inputs(circuit);
        self.simulator.evaluate(&circuit.graph);
        let forward = self.simulator.all(&circuit.constraints);
        self.advance(circuit, forward);
        self.segment.steps += 1;
        self.steps += 1;
        Moves { back, forward }
    }

    fn backtrack_deadlocked_runs(&mut self, circuit: &Circuit) -> Word {
        let deadlocked = self.can_backtrack & !std::mem::take(&mut self.moved_recently);
        for (latch, &before) in circuit.graph.latches().zip(&self.state_before) {
            self.simulator.set(latch, select(deadlocked, before, self.simulator.word(latch.signal())));
        }
        self.seen
            .iter_mut()
            .zip(&self.seen_before)
            .for_each(|(seen, &before)| *seen = select(deadlocked, before, *seen));
        self.can_backtrack &= !deadlocked;
        self.checkpoint_invalid |= deadlocked & !self.moved_since_checkpoint;
        deadlocked
    }

    fn save_checkpoint(&mut self, circuit: &Circuit) {
        for (checkpoint, latch) in self.checkpoint.iter_mut().zip(circuit.graph.latches()) {
            *checkpoint = self.simulator.word(latch.signal());
        }
        self.seen.fill(0);
        (self.moved_since_checkpoint, self.checkpoint_invalid) = (0, 0);
    }

    fn choose_inputs(&mut self, circuit: &Circuit) {
        let StimulusSegment { period, seed, steps, random, .. } = &mut self.segment;
        if steps.is_multiple_of(*period) {
            random.seed(*seed);
        }
        for (node, input) in circuit.graph.inputs().zip(&self.inputs) {
            let kept = if input.is_constrained { random.u64(..) | random.u64(..) | random.u64(..) } else { 0 };
            self.simulator.set(node, select(kept & self.moved, input.last, input.bias.sample(!0, random)));
        }
    }

    fn advance(&mut self, circuit: &Circuit, runs: Word) {
        let (graph, simulator) = (&circuit.graph, &mut self.simulator);
        for (input, node) in self.inputs.iter_mut().zip(graph.inputs()) {
            input.last = select(runs, simulator.word(node.signal()), input.last);
        }
        for (before, latch) in self.state_before.iter_mut().zip(graph.latches()) {
            *before = select(runs, simulator.word(latch.signal()), *before);
        }
        for ((seen, before), &bad) in self.seen.iter_mut().zip(&mut self.seen_before).zip(&circuit.bad) {
            *before = select(runs, *seen, *before);
            *seen |= runs & simulator.word(bad);
        }
        simulator.advance_runs(circuit, runs);
        for moved in
            [&mut self.moved, &mut self.moved_since_checkpoint, &mut self.moved_recently, &mut self.can_backtrack]
        {
            *moved |= runs;
        }
    }

    /// Returns the runs that are in the checkpoint's state and have seen every bad signal since.
    fn find_looping_runs(&self, circuit: &Circuit) -> Word {
        let latches = circuit.graph.latches().zip(&self.checkpoint);
        let same = latches.map(|(latch, checkpoint)| !(self.simulator.word(latch.signal()) ^ checkpoint));
        same.chain(self.seen.iter().copied()).fold(!self.checkpoint_invalid, |runs, word| runs & word)
    }
}

fn select(condition: Word, then: Word, otherwise: Word) -> Word {
    (condition & then) | (!condition & otherwise)
}
