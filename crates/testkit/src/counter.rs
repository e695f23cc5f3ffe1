//! The 4-bit counter that the docs walk through.

use latchproof::aig::{self, Builder, Circuit, Format, Latch, Reset, Signal, Simulator, Symbol, SymbolKind, broadcast};
use latchproof::engine::Invariant;
use latchproof_reference::{State, States};

/// The bad state of the safe variant.
pub const SAFE: State = 15;
/// The bad state of the unsafe variant.
pub const UNSAFE: State = 9;

/// While `enable` is 1 it counts from 0 to 9 and round again. Its output says that it is at `bad`.
pub fn counter(bad: State) -> Circuit {
    let mut builder = Builder::new(1, 4);
    let enable = builder.graph().input(0);
    let bits = [0, 1, 2, 3].map(|index| builder.graph().latch(index));
    let mut equals = |number: State| builder.all((0..4).map(|index| bits[index] ^ (number >> index & 1 == 0)));
    let (is_nine, is_bad) = (equals(9), equals(bad));
    let wraps = builder.and(enable, is_nine);

    let (mut carry, mut latches) = (enable, Vec::new());
    for bit in bits {
        let sum = builder.xor(bit, carry);
        latches.push(Latch { next: builder.and(sum, !wraps), reset: Reset::To(Signal::FALSE) });
        if latches.len() < bits.len() {
            carry = builder.and(bit, carry);
        }
    }

    let symbol = |kind, index, name: String| Symbol { kind, position: index, name };
    let mut symbols = vec![symbol(SymbolKind::Input, 0, "enable".into())];
    symbols.extend((0..4).map(|index| symbol(SymbolKind::Latch, index, format!("count[{index}]"))));
    symbols.push(symbol(SymbolKind::Output, 0, format!("count_is_{bad}")));
    Circuit { graph: builder.finish(), latches, outputs: vec![is_bad], symbols, ..Circuit::default() }
}

/// The counter as ASCII AIGER 1.0.
pub fn counter_text(bad: State) -> String {
    let mut text = Vec::new();
    aig::write(&counter(bad), Format::Ascii, &mut text).expect("writing to memory succeeds");
    String::from_utf8(text).expect("the names are ASCII")
}

/// The states in which an invariant holds for some input. There are at most 6 inputs.
pub fn enumerate_states(invariant: &Invariant) -> States {
    let graph = &invariant.graph;
    let mut simulator = Simulator::new(graph);
    for (bit, input) in graph.inputs().enumerate() {
        simulator.set(input, (0..64).fold(0, |word, run| word | (run >> bit & 1) << run));
    }
    let holds = |state: &State| {
        graph.latches().enumerate().for_each(|(bit, latch)| simulator.set(latch, broadcast(state >> bit & 1 == 1)));
        simulator.evaluate(graph);
        let runs_of = |clause: &Vec<Signal>| clause.iter().fold(0, |runs, &signal| runs | simulator.word(signal));
        invariant.clauses.iter().fold(!0, |runs, clause| runs & runs_of(clause)) != 0
    };
    (0..1 << graph.latch_count()).filter(holds).collect()
}

/// A set of states as ranges, such as `{0..9, 15}`.
pub fn format_states(states: &States) -> String {
    let states: Vec<State> = states.iter().copied().collect();
    let range = |run: &[State]| match run {
        [first, .., last] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    };
    format!("{{{}}}", states.chunk_by(|left, right| left + 1 == *right).map(range).collect::<Vec<_>>().join(", "))
}
