//! Pins the verdicts and work counts of single-threaded runs, so that a refactoring cannot change the search unnoticed.
//!
//! After an intended change, renew the snapshot with `INSTA_UPDATE=always cargo test -p latchproof --test pinned_search`.

use std::fmt::Write;

use fastrand::Rng;
use latchproof::aig::{Builder, Circuit, Latch, Node, Reset, Signal};
use latchproof::{EngineKind, Options, Report, Verdict};

/// `word + 1` if `enable` is true, wrapping to 0 after `max_value`.
fn increment(builder: &mut Builder, word: &[Signal], enable: Signal, max_value: usize) -> Vec<Signal> {
    let is_max = equals(builder, word, max_value);
    let (wraps, mut carry) = (builder.and(is_max, enable), enable);
    let next_bit = |&bit: &Signal| {
        let sum = builder.xor(bit, carry);
        carry = builder.and(bit, carry);
        builder.and(sum, !wraps)
    };
    word.iter().map(next_bit).collect()
}

fn equals(builder: &mut Builder, word: &[Signal], value: usize) -> Signal {
    builder.all(word.iter().enumerate().map(|(index, &bit)| bit ^ (value >> index & 1 == 0)))
}

/// 48 latches: three counters of which two are equivalent, a constant, a first-step flag, and random logic.
fn generate_circuit(seed: u64, bad_count: usize, justice_count: usize) -> Circuit {
    let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(6, 48));
    let inputs = Vec::from_iter(builder.graph().inputs().map(Node::signal));
    let state = Vec::from_iter(builder.graph().latches().map(Node::signal));
    let (first, twin, other, is_running) = (&state[..7], &state[7..14], &state[14..21], state[21]);
    let max_value = random.usize(70..120);
    let mut next = increment(&mut builder, first, inputs[0], max_value);
    next.extend(increment(&mut builder, twin, inputs[0], max_value));
    let enable = builder.and(inputs[1], twin[1]);
    next.extend(increment(&mut builder, other, enable, max_value - 9));
    next.extend([Signal::TRUE, builder.and(state[22], inputs[2])]);

    let mut signals = [&inputs[..], &state].concat();
    let pick = |signals: &[Signal], random: &mut Rng| signals[random.usize(..signals.len())] ^ random.bool();
    for _ in 0..120 {
        let [left, right] = [(); 2].map(|()| pick(&signals, &mut random));
        signals.push(if random.u8(..4) == 0 { builder.xor(left, right) } else { builder.and(left, right) });
    }
    next.extend((23..48).map(|_| pick(&signals, &mut random)));

    let mut generate_target = |index: usize| {
        let conditions = Vec::from_iter((0..4).map(|_| pick(&state[23..], &mut random)));
        let counter = [first, other][index % 2];
        let has_value = equals(&mut builder, counter, random.usize(20..128));
        builder.all(conditions.into_iter().chain([has_value]))
    };
    let bad = (0..bad_count).map(&mut generate_target).collect();
    let justice = (0..justice_count).map(|index| vec![generate_target(index)]).collect();
    let constraints = vec![builder.xor(inputs[5], is_running)];
    let latches = next.into_iter().map(|next| Latch { next, reset: Reset::To(Signal::FALSE) }).collect();
    Circuit { graph: builder.finish(), latches, bad, justice, constraints, ..Circuit::default() }
}

fn format_report(report: &Report) -> String {
    let mut text = String::new();
    for result in &report.properties {
        let verdict = match result.verdict {
            Verdict::Proved(_) => "proved",
            Verdict::Failed(_) => "failed",
            Verdict::Unknown(_) => "unknown",
        };
        writeln!(text, "  {} {verdict} {:?} {:?}", result.id, result.engine, result.depth).unwrap();
    }
    let mut work_counts = Vec::from_iter(report.phases.iter().map(|phase| (phase.name, phase.work)));
    work_counts.retain(|&(_, work)| work > 0);
    work_counts.sort_unstable();
    text + &format!("  {work_counts:?}\n")
}

#[test]
fn verdicts_and_work_counts_are_unchanged() {
    use EngineKind::{Auto, Bmc, Induction, Interpolation, Pdr};
    let mut text = String::new();
    for (seed, bad_count, justice_count) in [(1, 1, 0), (2, 1, 0), (3, 6, 0), (4, 0, 1), (5, 2, 2)] {
        for engine in [Auto, Pdr, Bmc, Induction, Interpolation] {
            let max_work = Some(if engine == Auto { 12_000_000 } else { 3_000_000 });
            let options = Options { engine, slice: 2_000, max_work, ..Options::default() };
            let report = latchproof::check(generate_circuit(seed, bad_count, justice_count), options).unwrap();
            assert_eq!(report.faults, []);
            write!(text, "seed {seed}, {engine:?}\n{}", format_report(&report)).unwrap();
        }
    }
    insta::assert_snapshot!(text);
}
