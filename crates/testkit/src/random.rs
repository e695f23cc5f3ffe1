//! Small random circuits with constraints, uninitialised latches, reset functions and justice properties.

use fastrand::Rng;
use latchproof::aig::{Builder, Circuit, Latch, Node, Reset, Signal};

/// What a random circuit may have.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The maximum number of inputs.
    pub inputs: usize,
    /// The maximum number of latches.
    pub latches: usize,
    /// Whether a latch may reset to a signal.
    pub reset_functions: bool,
    /// Whether there may be justice properties.
    pub justice: bool,
}

impl Shape {
    /// Circuits for the whole pipeline.
    pub const ANY: Shape = Shape { inputs: 3, latches: 7, reset_functions: true, justice: true };
    /// Circuits that an engine can be given as they are, small enough to audit when unrolled.
    pub const PLAIN: Shape = Shape { inputs: 1, latches: 4, reset_functions: false, justice: false };
}

struct Generator<'a> {
    random: &'a mut Rng,
    builder: Builder,
    signals: Vec<Signal>,
}

impl Generator<'_> {
    fn pick(&mut self) -> Signal {
        self.signals[self.random.usize(..self.signals.len())] ^ self.random.bool()
    }

    fn grow(&mut self, gates: usize) {
        for _ in 0..gates {
            let [first, second, third] = [(); 3].map(|()| self.pick());
            let gate = match self.random.u8(..8) {
                0 | 1 => self.builder.xor(first, second),
                2 => self.builder.select(first, second, third),
                // The same function twice over, for sweeping to find.
                3 => {
                    let (left, right) = (self.builder.and(first, second), self.builder.and(second, third));
                    self.signals.push(self.builder.and(left, third));
                    self.builder.and(first, right)
                }
                _ => self.builder.and(first, second),
            };
            self.signals.push(gate);
        }
    }

    /// A conjunction, which is true seldom enough to make a property that is not trivial.
    fn build_conjunction(&mut self, max_length: usize) -> Signal {
        let signals: Vec<Signal> = (0..self.random.usize(1..=max_length)).map(|_| self.pick()).collect();
        self.builder.all(signals)
    }

    /// Makes latch 0 a flag for step 0, in which input 0 resets some other latches, as in a design from Verilog.
    /// Sometimes the constraint leaves that input free in later steps.
    fn add_reset_step(&mut self, circuit: &mut Circuit) {
        let (flip, reset) = (self.random.bool(), self.builder.graph().input(0) ^ self.random.bool());
        let is_first = self.builder.graph().latch(0) ^ flip;
        circuit.latches[0] = Latch { next: flip.into(), reset: Reset::To((!flip).into()) };
        for latch in &mut circuit.latches[1..] {
            let (value, kind) = (self.random.bool().into(), self.random.u8(..8));
            match kind {
                0 => latch.next = value,
                1..6 => *latch = Latch { next: self.builder.select(reset, value, latch.next), reset: Reset::Free },
                _ => {}
            }
        }
        let last = self.builder.graph().latch(circuit.latches.len() - 1) ^ self.random.bool();
        let later = [!reset, !reset, Signal::TRUE, self.builder.or(!reset, last)][self.random.usize(..4)];
        circuit.constraints.push(self.builder.select(is_first, reset, later));
        circuit.bad.iter_mut().for_each(|bad| *bad = self.builder.and(*bad, !is_first));
    }
}

/// A circuit with at least one property.
pub fn random_circuit(random: &mut Rng, shape: Shape) -> Circuit {
    let builder =
        Builder::new(random.usize(..=shape.inputs), random.usize(..=shape.latches).max(random.usize(..=shape.latches)));
    let state: Vec<Signal> = builder.graph().latches().map(Node::signal).collect();
    let signals = [Node::CONSTANT].into_iter().chain(builder.graph().inputs()).map(Node::signal).collect();
    let mut generator = Generator { random, builder, signals };

    // A reset reads only what exists before its latch does, so resets are acyclic.
    let mut resets = Vec::new();
    for &latch in &state {
        resets.push(match generator.random.u8(..12) {
            0 => Reset::Free,
            1 if shape.reset_functions => Reset::To(generator.build_conjunction(2)),
            kind => Reset::To(Signal::from(kind < 4)),
        });
        generator.signals.push(latch);
    }
    let gates = generator.random.usize(..=3 * shape.latches);
    generator.grow(gates);

    let (mut latches, mut carry) = (Vec::<Latch>::new(), generator.pick());
    for (index, reset) in resets.into_iter().enumerate() {
        let (own, other) = (state[index], generator.pick());
        let latch = match generator.random.u8(..10) {
            // Counters make deep traces. Duplicate and stuck-at latches exercise preprocessing.
            0..4 => {
                let next = generator.builder.xor(own, carry);
                carry = generator.builder.and(own, carry);
                Latch { next, reset }
            }
            4 if index > 0 => latches[index - 1],
            5 => Latch {
                next: generator.builder.and(own ^ (reset.constant() == Some(true)), other)
                    ^ (reset.constant() == Some(true)),
                reset,
            },
            6 => Latch { next: generator.builder.or(own, other), reset },
            _ => Latch { next: other, reset },
        };
        latches.push(latch);
    }

    let mut circuit = Circuit { latches, ..Circuit::default() };
    let counts = [3, 4, 5, 4].map(|bound| generator.random.usize(..bound));
    circuit.bad = (0..=counts[0]).map(|_| generator.build_conjunction(5)).collect();
    circuit.constraints = (1..counts[1]).map(|_| !generator.build_conjunction(4)).collect();
    if shape.justice {
        circuit.justice = (2..counts[2])
            .map(|_| (0..generator.random.usize(..3)).map(|_| generator.build_conjunction(2)).collect())
            .collect();
        circuit.fairness = (2..counts[3]).map(|_| generator.pick()).collect();
    }
    if generator.builder.graph().input_count() > 0 && state.len() > 1 && generator.random.u8(..4) == 0 {
        generator.add_reset_step(&mut circuit);
    }
    Circuit { graph: generator.builder.finish(), ..circuit }
}
