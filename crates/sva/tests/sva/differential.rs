//! Random properties: each kind of monitor, and the explainer, against the oracle.

use std::collections::BTreeMap;

use fastrand::Rng;
use latchproof_sva::{Assertion, CompiledAssertion, Directive, Property, Sample};

use crate::explore::Product;
use crate::generate::Generator;
use crate::oracle::find_failing_attempts;
use crate::parse_with;

const TRACES_PER_PROPERTY: usize = 4;
/// A monitor of more latches may have a match that is longer than the oracle's horizon.
const MAX_LATCHES: usize = 24;

/// Compares on one lasso. Returns the kind of monitor and its verdict, or `None` if the monitor is too large.
fn compare_on_lasso(
    assertion: &Assertion,
    compiled: &CompiledAssertion,
    trace: &[Sample],
    loop_start: usize,
    context: &str,
) -> Option<(&'static str, bool)> {
    let property = match assertion.directive {
        Directive::Cover => &Property::Not(assertion.property.clone().into()),
        Directive::Assert | Directive::Assume => &assertion.property,
    };
    let circuit = &compiled.monitor.circuit;
    let product = Product::explore(&compiled.monitor, trace, loop_start)?;
    let (kind, fails, failing_step) = if assertion.directive == Directive::Assume {
        let kind = if circuit.fairness.is_empty() { "constraint" } else { "fairness" };
        (kind, !product.has_accepting_cycle(), Some(product.find_dead_end_step(trace.len())))
    } else if circuit.bad.is_empty() {
        ("justice", product.has_accepting_cycle(), None)
    } else {
        let kind = match assertion.directive {
            Directive::Cover => "cover",
            _ if circuit.symbols.iter().any(|symbol| symbol.name == "start") => "bad, one attempt",
            _ => "bad, all attempts",
        };
        let step = product.find_bad_step();
        (kind, step.is_some(), Some(step.filter(|&step| step < trace.len())))
    };
    let expected = !find_failing_attempts(property, trace, Some(loop_start)).is_empty();
    assert_eq!(fails, expected, "the verdict on the lasso: {context}");

    if let Some(failing_step) = failing_step {
        let safe_prefix = &trace[..failing_step.unwrap_or(trace.len())];
        assert_eq!(find_failing_attempts(property, safe_prefix, None), [], "the monitor fails too late: {context}");
        assert_eq!(compiled.explainer.find_attempt(safe_prefix), None, "{context}");
    }
    if let Some(Some(step)) = failing_step {
        let starts = find_failing_attempts(property, &trace[..=step], None);
        assert!(!starts.is_empty(), "the monitor fails too early, in step {step}: {context}");
        let attempt = compiled.explainer.find_attempt(&trace[..=step]).expect(context);
        assert_eq!((attempt.start_step, attempt.end_step), (starts[0], step), "{context}");
        assert!(attempt.false_operands.iter().all(|operand| trace[step].operands >> operand & 1 == 0), "{context}");
        assert!(attempt.true_operands.iter().all(|operand| trace[step].operands >> operand & 1 == 1), "{context}");
    }
    Some((kind, fails))
}

/// `SVA_PROPERTY_COUNT` sets the number of properties, for a longer run.
#[test]
fn monitors_agree_with_the_oracle() {
    let property_count = std::env::var("SVA_PROPERTY_COUNT").map_or(1_500, |count| count.parse().unwrap());
    let (mut outcomes, mut compared_count) = (BTreeMap::new(), 0);
    for seed in 0_u64.. {
        if compared_count == property_count {
            break;
        }
        let mut generator = Generator { rng: Rng::with_seed(seed) };
        let text = generator.generate_property([0, 1, 1, 2, 2, 3][seed as usize / 3 % 6]);
        let directive = [Directive::Assert, Directive::Assume, Directive::Cover][seed as usize % 3];
        let assertion = parse_with(directive, &[], &text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let Ok(compiled) = assertion.compile(&[]) else { continue };
        if compiled.monitor.circuit.latches.len() > MAX_LATCHES {
            continue;
        }
        let constants = assertion.operands.iter().enumerate().filter(|(_, text)| text.starts_with('1'));
        let true_operands = constants.map(|(index, _)| 1 << index).sum();
        let mut is_compared = false;
        for _ in 0..TRACES_PER_PROPERTY {
            let trace = generator.generate_trace(true_operands);
            let loop_start = generator.rng.usize(..trace.len());
            let context =
                format!("seed {seed}, {directive:?} {text}, {:?}, loop {loop_start}, {trace:?}", assertion.operands);
            if let Some(outcome) = compare_on_lasso(&assertion, &compiled, &trace, loop_start, &context) {
                *outcomes.entry(outcome).or_insert(0_usize) += 1;
                is_compared = true;
            }
        }
        compared_count += usize::from(is_compared);
    }
    println!("{compared_count} properties; lassos by (monitor, fails): {outcomes:?}");
    assert_eq!(outcomes.len(), 12, "each of the six kinds of monitor must both hold and fail: {outcomes:?}");
}
