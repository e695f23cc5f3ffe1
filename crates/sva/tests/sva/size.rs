//! The kind and size of monitors, their limits, and the illegal sequences.

use latchproof_sva::{CompileError, CompiledAssertion, Directive, MonitorInput, Sample};

use crate::explore::Product;
use crate::parse_with;

fn compile(directive: Directive, property: &str, counts: &[usize]) -> Result<CompiledAssertion, CompileError> {
    parse_with(directive, &[], property).unwrap().compile(counts)
}

fn to_trace(operands: &[u128]) -> Vec<Sample> {
    operands.iter().map(|&operands| Sample { tick: true, enable: true, disable: false, operands }).collect()
}

#[test]
fn monitors_have_one_latch_for_each_state() {
    for (property, expected_latches, expected_free_inputs) in [
        ("req |-> ack", 0, [0, 0]),
        ("req |=> ack", 1, [0, 0]),
        ("req |-> ##[1:1000] ack", 1000, [0, 0]),
        ("req |=> busy throughout ack[->3]", 4, [0, 0]),
        ("req |-> busy until ack", 1, [0, 0]),
        ("req |-> ##[1:20] ack ##1 done", 21, [1, 19]),
    ] {
        for (directive, expected_free) in [Directive::Assert, Directive::Assume].into_iter().zip(expected_free_inputs) {
            let monitor = compile(directive, property, &[]).unwrap().monitor;
            let free_count = monitor.inputs.iter().filter(|&&input| input == MonitorInput::Free).count();
            assert_eq!((monitor.circuit.latches.len(), free_count), (expected_latches, expected_free), "{property}");
        }
    }
}

#[test]
fn illegal_and_oversized_properties_are_refused() {
    for (property, count, expected) in [
        ("a |-> ##N b", 1_000_000_000, CompileError::TooLarge),
        ("a |-> ((b[*N])[*N])[*N]", 1_000, CompileError::TooLarge),
        ("a |-> first_match(##[0:$] b ##N c)", 40, CompileError::TooLarge),
        ("a |-> ##[3:N] b", 2, CompileError::ReversedRange { min: 3, max: 2 }),
        ("a |-> b[*0:N]", 2, CompileError::EmptyMatch),
        ("(a intersect a[*N]) |-> b", 2, CompileError::DegenerateSequence),
    ] {
        assert_eq!(compile(Directive::Assert, property, &[count]).err(), Some(expected), "{property}");
    }
    assert_eq!(compile(Directive::Cover, "always a", &[]).err(), Some(CompileError::InfiniteCover));
}

#[test]
fn the_nonvacuity_monitor_waits_for_every_antecedent() {
    assert!(compile(Directive::Assert, "a ##1 b", &[]).unwrap().nonvacuity_monitor.is_none());
    let monitor = compile(Directive::Assert, "a |=> b |-> c", &[]).unwrap().nonvacuity_monitor.unwrap();
    let find_step = |operands| Product::explore(&monitor, &to_trace(operands), 2).unwrap().find_bad_step();
    assert_eq!(find_step(&[0b00, 0b01, 0b10]), Some(2));
    assert_eq!(find_step(&[0b11, 0b00, 0b10]), None);
}

#[test]
fn a_stopped_clock_fails_only_strong_obligations() {
    let mut trace = to_trace(&[0b01, 0b00]);
    trace[1].tick = false;
    for (property, expected) in [("a |-> s_eventually b", true), ("a |-> nexttime s_eventually b", false)] {
        let monitor = compile(Directive::Assert, property, &[]).unwrap().monitor;
        assert_eq!(Product::explore(&monitor, &trace, 1).unwrap().has_accepting_cycle(), expected, "{property}");
    }
}

#[test]
fn the_explainer_names_the_false_operand() {
    let explainer = compile(Directive::Assert, "a |-> ##[1:2] b ##1 c", &[]).unwrap().explainer;
    let attempt = explainer.find_attempt(&to_trace(&[0b000, 0b001, 0b000, 0b010, 0b010])).unwrap();
    assert_eq!((attempt.start_step, attempt.end_step, attempt.false_operands), (1, 4, vec![2]));
}
