//! A circuit as a function from a state and an input to the values of its signals.

use std::collections::BTreeSet;

use latchproof_aig::{Circuit, Signal};
use latchproof_engine::Trace;

/// The maximum number of latches.
pub const MAX_LATCHES: usize = State::BITS as usize;

/// The maximum number of free bits in step 0: inputs, and latches without a constant reset.
pub const MAX_CHOICES: usize = 20;

/// The values of the latches, the first in the lowest bit.
pub type State = u32;

/// A set of states.
pub type States = BTreeSet<State>;

/// One step of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateInputPair {
    /// The latches.
    pub state: State,
    /// The inputs, the first in the lowest bit.
    pub input: u32,
}

/// Why there is no model.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// The circuit is beyond [`MAX_LATCHES`] or [`MAX_CHOICES`].
    #[error(
        "the explicit engine takes at most {MAX_LATCHES} latches, and {MAX_CHOICES} inputs and latches without a constant reset"
    )]
    TooLarge,
    /// The `aiger` crate refused the file.
    #[error("not ASCII AIGER 1.0: {0:?}")]
    Unreadable(aiger::AigerError),
}

/// A circuit in AIGER's own terms: a literal is twice its variable, plus one if negated.
#[derive(Clone, Debug, Default)]
pub struct Model {
    variables: usize,
    inputs: Vec<u32>,
    /// Each latch's own literal, next state and reset.
    latches: Vec<[u32; 3]>,
    /// Each gate's own literal and operands, which come earlier.
    gates: Vec<[u32; 3]>,
    bad: Vec<u32>,
    constraints: Vec<u32>,
    /// Each justice property's literals, with the fairness literals.
    pub(crate) justice: Vec<Vec<u32>>,
}

impl Model {
    /// The model of a circuit.
    pub fn new(circuit: &Circuit) -> Result<Model, ModelError> {
        let graph = &circuit.graph;
        let codes = |signals: &[Signal]| signals.iter().map(|signal| signal.code()).collect::<Vec<u32>>();
        let latches = graph.latches().zip(&circuit.latches);
        Model {
            variables: graph.node_count(),
            inputs: graph.inputs().map(|input| input.signal().code()).collect(),
            latches: latches
                .map(|(own, latch)| {
                    [own.signal(), latch.next, latch.reset.signal().unwrap_or(own.signal())].map(Signal::code)
                })
                .collect(),
            gates: graph.gates().map(|(own, [left, right])| [own.signal(), left, right].map(Signal::code)).collect(),
            bad: codes(circuit.bad_signals()),
            constraints: codes(&circuit.constraints),
            justice: circuit.justice.iter().map(|set| [codes(set), codes(&circuit.fairness)].concat()).collect(),
        }
        .check_limits()
    }

    /// Reads ASCII AIGER 1.0, with its gates in order, through the `aiger` crate. That shares nothing
    /// with latchproof's own reader.
    pub fn read_independently(text: &str) -> Result<Model, ModelError> {
        let reader = aiger::Reader::from_reader(text.as_bytes()).map_err(ModelError::Unreadable)?;
        let mut model = Model { variables: reader.header().m + 1, ..Model::default() };
        let code = |literal: aiger::Literal| literal.0 as u32;
        for record in reader.records() {
            match record.map_err(ModelError::Unreadable)? {
                aiger::Aiger::Input(own) => model.inputs.push(code(own)),
                aiger::Aiger::Latch { output, input } => model.latches.push([code(output), code(input), 0]),
                aiger::Aiger::Output(bad) => model.bad.push(code(bad)),
                aiger::Aiger::AndGate { output, inputs: [left, right] } => {
                    model.gates.push([output, left, right].map(code))
                }
                aiger::Aiger::Symbol { .. } => {}
            }
        }
        model.check_limits()
    }

    fn check_limits(self) -> Result<Model, ModelError> {
        let choices = self.inputs.len() + self.latches.iter().filter(|&&[.., reset]| reset > 1).count();
        if self.latches.len() <= MAX_LATCHES && choices <= MAX_CHOICES { Ok(self) } else { Err(ModelError::TooLarge) }
    }

    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// The number of latches.
    pub fn latch_count(&self) -> usize {
        self.latches.len()
    }

    /// The number of variables, the constant included.
    pub fn variable_count(&self) -> usize {
        self.variables
    }

    /// The number of bad-state properties.
    pub fn bad_count(&self) -> usize {
        self.bad.len()
    }

    /// Returns a function that gives the value of each literal in `pair`.
    pub fn evaluate(&self, pair: StateInputPair) -> impl Fn(u32) -> bool + use<> {
        let read = |values: &[bool], literal: u32| values[literal as usize / 2] ^ (literal % 2 == 1);
        let mut values = vec![false; self.variables];
        for (bit, &input) in self.inputs.iter().enumerate() {
            values[input as usize / 2] = pair.input >> bit & 1 == 1;
        }
        for (bit, &[latch, ..]) in self.latches.iter().enumerate() {
            values[latch as usize / 2] = pair.state >> bit & 1 == 1;
        }
        for &[gate, left, right] in &self.gates {
            values[gate as usize / 2] = read(&values, left) && read(&values, right);
        }
        move |literal| read(&values, literal)
    }

    /// Every state, reachable or not.
    pub fn all_states(&self) -> States {
        (0..1u64 << self.latches.len()).map(|state| state as State).collect()
    }

    /// The state with each input.
    pub fn pairs(&self, state: State) -> impl Iterator<Item = StateInputPair> + use<> {
        (0..1 << self.inputs.len()).map(move |input| StateInputPair { state, input })
    }

    /// Whether a run may begin with this pair, as far as the resets go.
    pub fn is_initial(&self, pair: StateInputPair) -> bool {
        let value = self.evaluate(pair);
        self.latches.iter().all(|&[own, _, reset]| value(own) == value(reset))
    }

    /// Whether the constraints hold.
    pub fn satisfies_constraints(&self, pair: StateInputPair) -> bool {
        self.constraints.iter().copied().all(self.evaluate(pair))
    }

    /// Whether the property fails at this pair, if it is reached.
    pub fn is_bad(&self, pair: StateInputPair, property: usize) -> bool {
        self.satisfies_constraints(pair) && self.evaluate(pair)(self.bad[property])
    }

    /// The state after this pair, whether or not the constraints hold.
    pub fn next_state(&self, pair: StateInputPair) -> State {
        let value = self.evaluate(pair);
        self.latches.iter().enumerate().map(|(bit, &[_, next, _])| State::from(value(next)) << bit).sum()
    }

    /// The pairs that runs begin with, as far as the resets go.
    pub fn initial_pairs(&self) -> Vec<StateInputPair> {
        let mut states = vec![0];
        for (bit, &[.., reset]) in self.latches.iter().enumerate() {
            let values = if reset > 1 { 0..=1 } else { reset..=reset };
            states = values.flat_map(|value| states.iter().map(move |state| state | value << bit)).collect();
        }
        states.into_iter().flat_map(|state| self.pairs(state)).filter(|&pair| self.is_initial(pair)).collect()
    }

    /// The states that runs begin in. Sets of states describe a model fully only if no reset reads an input.
    pub fn initial_states(&self) -> States {
        self.initial_pairs().into_iter().map(|pair| pair.state).collect()
    }

    /// The states in which some input makes the property fail.
    pub fn bad_states(&self, property: usize) -> States {
        self.all_states()
            .into_iter()
            .filter(|&state| self.pairs(state).any(|pair| self.is_bad(pair, property)))
            .collect()
    }

    /// The states that follow `state` under the constraints.
    pub fn successors(&self, state: State) -> States {
        self.pairs(state).filter(|&pair| self.satisfies_constraints(pair)).map(|pair| self.next_state(pair)).collect()
    }

    /// The states that follow some state of the set.
    pub fn image(&self, states: &States) -> States {
        states.iter().flat_map(|&state| self.successors(state)).collect()
    }

    /// The states that can reach a state of the set within this many steps.
    pub fn compute_backward_reachable(&self, states: &States, steps: usize) -> States {
        (0..steps).fold(states.clone(), |so_far, _| {
            let leads_there = |state: &State| so_far.contains(state) || !self.successors(*state).is_disjoint(&so_far);
            self.all_states().into_iter().filter(leads_there).collect()
        })
    }

    /// The trace of a run.
    pub fn trace(&self, run: &[StateInputPair]) -> Trace {
        let bits = |word: u32, count: usize| (0..count).map(|bit| word >> bit & 1 == 1).collect();
        Trace {
            initial: bits(run[0].state, self.latches.len()),
            inputs: run.iter().map(|pair| bits(pair.input, self.inputs.len())).collect(),
        }
    }
}
