//! The whole pipeline: reductions, the portfolio, witness reconstruction and the written evidence.

use std::sync::Mutex;

use latchproof::aig::{Builder, Latch, Reset, Signal};
use latchproof::{Check, EngineKind, Notice, Options, Proof, Verdict};
use latchproof_testkit::{SAFE, compare_with_reference, enumerate_states, random_case};

use crate::*;

#[test]
fn random_circuits_and_settings_agree_with_the_reference() {
    for seed in 0..3000 {
        let (circuit, options) = random_case(seed);
        assert_eq!(compare_with_reference(&circuit, &options), Ok(()), "cargo xtask fuzz --first {seed} --count 1");
    }
}

#[test]
fn every_engine_that_proves_the_counter_finds_its_one_invariant() {
    for engine in [EngineKind::Auto, EngineKind::Pdr, EngineKind::Interpolation, EngineKind::Explicit] {
        let report = latchproof::check(counter(SAFE), Options { engine, ..Options::default() }).unwrap();
        let Verdict::Proved(Proof::Safety(invariant)) = &report.properties[0].verdict else {
            panic!("{engine:?} has no proof")
        };
        assert_eq!(enumerate_states(invariant), (0..=9).collect());
    }
}

/// A counter whose first property fails only after 2^bits - 1 steps, and whose second holds plainly.
fn create_deep_and_trivial_properties(bits: usize) -> Circuit {
    let mut builder = Builder::new(1, bits + 2);
    let (input, state) =
        (builder.graph().input(0), Vec::from_iter((0..bits + 2).map(|position| builder.graph().latch(position))));
    let (mut carry, mut next) = (input, Vec::new());
    for &bit in &state[..bits] {
        next.push(builder.xor(bit, carry));
        carry = builder.and(bit, carry);
    }
    next.extend([builder.and(input, !state[bits + 1]), builder.and(!input, !state[bits])]);
    let bad = vec![carry, builder.and(state[bits], state[bits + 1])];
    let latches = next.into_iter().map(|next| Latch { next, reset: Reset::To(Signal::FALSE) }).collect();
    Circuit { graph: builder.finish(), latches, bad, ..Circuit::default() }
}

#[test]
fn an_easy_property_does_not_wait_and_a_stop_ends_the_rest() {
    for threads in [1, 2, 16] {
        let check =
            Check::new(create_deep_and_trivial_properties(60), Options { threads, ..Options::default() }).unwrap();
        let report = check.run(&|notice| {
            if matches!(notice, Notice::Settled(_)) {
                check.stop("enough");
            }
        });
        assert!(matches!(&report.properties[0].verdict, Verdict::Unknown(reason) if reason == "enough"));
        assert!(matches!(report.properties[1].verdict, Verdict::Proved(_)) && report.properties[1].verified);
    }
}

#[test]
fn a_run_on_one_thread_repeats_exactly() {
    let events = || {
        let events = Mutex::new(Vec::new());
        let check =
            Check::new(create_deep_and_trivial_properties(7), Options { slice: 500, ..Options::default() }).unwrap();
        check.run(&|notice| events.lock().unwrap().push(format!("{notice:?}")));
        events.into_inner().unwrap()
    };
    assert!(events().len() > 20);
    assert_eq!(events(), events());
}

#[test]
fn engines_are_dropped_at_the_memory_limit() {
    let options =
        Options { memory: Some(200_000), properties: vec![latchproof::aig::PropertyId::Bad(0)], ..Options::default() };
    let report = latchproof::check(create_deep_and_trivial_properties(60), options).unwrap();
    assert!(matches!(&report.properties[0].verdict, Verdict::Unknown(reason) if reason.contains("memory")));
    assert!(report.properties[0].depth > Some(0));
}

#[test]
fn panic_in_one_engine_is_reported_and_the_others_continue() {
    let check = Check::new(counter(SAFE), Options::default()).unwrap();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    // The observer runs within the engine that reports to it.
    let report = check.run(&|_| assert!(!is_first.swap(false, std::sync::atomic::Ordering::Relaxed), "planted"));
    assert_eq!(report.faults, [latchproof::Fault::Panicked { engine: "pdr", message: "planted".into() }]);
    assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)));
}

#[test]
fn a_strategy_cannot_make_pdr_wrong() {
    let strategy = latchproof::Strategy::new(|cube| {
        for dropped in cube.literals().windows(2) {
            cube.try_without(dropped);
        }
        assert!(!cube.try_without(&cube.literals()) || cube.literals().is_empty(), "the reset states stay outside");
    });
    for seed in 0..300 {
        let options = Options { engine: EngineKind::Pdr, strategy: Some(strategy.clone()), ..Options::default() };
        assert_eq!(compare_with_reference(&random_case(seed).0, &options), Ok(()), "seed {seed}");
    }
}

#[test]
fn mutated_files_are_parsed_or_rejected() {
    let samples =
        latchproof_testkit::Samples::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures").as_ref()).unwrap();
    for parser in latchproof_testkit::PARSERS {
        let accepted = (0..3000).filter(|&seed| samples.parse_mutated(parser, seed)).count();
        assert!((30..2970).contains(&accepted), "{parser} accepted {accepted}");
    }
}
