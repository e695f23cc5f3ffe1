//! Models of any size with known verdicts, for measuring growth and for testing the handling of many properties.

use latchproof::aig::{Builder, Circuit, Latch, Node, Reset, Signal};

/// A circuit under construction. Every latch resets to 0.
struct Generator {
    builder: Builder,
    next_states: Vec<Signal>,
}

impl Generator {
    fn new(input_count: usize, latch_count: usize) -> Generator {
        Generator { builder: Builder::new(input_count, latch_count), next_states: Vec::new() }
    }

    fn input(&self, index: usize) -> Signal {
        self.builder.graph().input(index)
    }

    fn add_latch(&mut self, next: Signal) -> Signal {
        self.next_states.push(next);
        self.builder.graph().latch(self.next_states.len() - 1)
    }

    fn add_equality(&mut self, word: &[Signal], value: usize) -> Signal {
        self.builder.all(word.iter().enumerate().map(|(index, &bit)| bit ^ (value >> index & 1 == 0)))
    }

    /// A counter that advances when `enable` is true, and wraps to 0 after `max_value`.
    fn add_counter(&mut self, width: usize, enable: Signal, max_value: usize) -> Vec<Signal> {
        let word = Vec::from_iter((0..width).map(|index| self.builder.graph().latch(self.next_states.len() + index)));
        let is_max = self.add_equality(&word, max_value);
        let (wraps, mut carry) = (self.builder.and(is_max, enable), enable);
        for &bit in &word {
            let sum = self.builder.xor(bit, carry);
            carry = self.builder.and(bit, carry);
            self.next_states.push(self.builder.and(sum, !wraps));
        }
        word
    }

    fn finish(self, bad: Vec<Signal>, justice: Vec<Vec<Signal>>) -> Circuit {
        let latches =
            self.next_states.into_iter().map(|next| Latch { next, reset: Reset::To(Signal::FALSE) }).collect();
        Circuit { graph: self.builder.finish(), latches, bad, justice, ..Circuit::default() }
    }
}

/// Up to 2^17 properties on one decimal counter, each for its own input value. Those of odd index fail.
pub fn generate_shared_cone(property_count: usize) -> Circuit {
    let mut generator = Generator::new(17, 4);
    let counter = generator.add_counter(4, Signal::TRUE, 9);
    let data = Vec::from_iter(generator.builder.graph().inputs().map(Node::signal));
    let create_property = |index: usize| {
        let state = if index % 2 == 1 { index / 2 % 10 } else { 10 + index / 2 % 6 };
        let conditions = [(&data[..9], index % 512), (&data[9..], index / 512), (&counter[..], state)];
        let conditions = conditions.map(|(word, value)| generator.add_equality(word, value));
        generator.builder.all(conditions)
    };
    let bad = (0..property_count).map(create_property).collect();
    generator.finish(bad, Vec::new())
}

/// For each index, whether a counter of its own, which counts from 0 to 4, has the value `get_value(index)`.
fn generate_counters(counter_count: usize, get_value: fn(usize) -> usize) -> (Generator, Vec<Signal>) {
    let mut generator = Generator::new(counter_count, 3 * counter_count);
    let create_signal = |index: usize| {
        let counter = generator.add_counter(3, generator.input(index), 4);
        generator.add_equality(&counter, get_value(index))
    };
    let signals = (0..counter_count).map(create_signal).collect();
    (generator, signals)
}

/// True properties with disjoint cones.
pub fn generate_independent(property_count: usize) -> Circuit {
    let (generator, bad) = generate_counters(property_count, |_| 7);
    generator.finish(bad, Vec::new())
}

/// Justice properties with disjoint cones. Those of odd index fail.
pub fn generate_independent_justice(property_count: usize) -> Circuit {
    let (generator, signals) = generate_counters(property_count, |index| if index % 2 == 1 { 3 } else { 7 });
    generator.finish(Vec::new(), signals.into_iter().map(|signal| vec![signal]).collect())
}

/// A shift register whose last latch is bad, which first fails in step `length`.
pub fn generate_shift_register(length: usize) -> Circuit {
    let mut generator = Generator::new(1, length);
    let bad = (0..length).fold(generator.input(0), |signal, _| generator.add_latch(signal));
    generator.finish(vec![bad], Vec::new())
}

/// A 20-bit counter without inputs that fails in step `depth`.
pub fn generate_deep_counter(depth: usize) -> Circuit {
    let mut generator = Generator::new(0, 20);
    let counter = generator.add_counter(20, Signal::TRUE, (1 << 20) - 1);
    let bad = generator.add_equality(&counter, depth);
    generator.finish(vec![bad], Vec::new())
}

/// One true property whose invariant needs a mutual exclusion clause for each of `pair_count` pairs of latches.
pub fn generate_wide_invariant(pair_count: usize) -> Circuit {
    let mut generator = Generator::new(2 * pair_count, 2 * pair_count + 1);
    let mut has_conflict = Signal::FALSE;
    for index in 0..pair_count {
        let (data, select) = (generator.input(2 * index), generator.input(2 * index + 1));
        let pair = [select, !select].map(|select| {
            let next = generator.builder.and(data, select);
            generator.add_latch(next)
        });
        let are_both_set = generator.builder.all(pair);
        has_conflict = generator.builder.or(has_conflict, are_both_set);
    }
    let bad = generator.add_latch(has_conflict);
    generator.finish(vec![bad], Vec::new())
}
