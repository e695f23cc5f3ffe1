//! The portfolio as a library user sees it: many properties, vacuity, limits and faults.

use std::sync::{Arc, Mutex};

use latchproof::aig::{self, Builder, Circuit, Latch, Node, PropertyId, Reset, Signal};
use latchproof::engine::{Candidates, Engine, Event, Invariant, Outcome, Work};
use latchproof::{Check, CustomEngine, EngineKind, Fault, Notice, Options, Report, ScheduleObserver, Vacuity, Verdict};
use latchproof_testkit::{SAFE, counter, scalable};

fn create_options(settings: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    settings.iter().for_each(|(name, value)| options.set(name, value).unwrap());
    options
}

fn check(circuit: Circuit, options: Options) -> Report {
    let report = latchproof::check(circuit, options).unwrap();
    assert_eq!(report.faults, []);
    report
}

fn parse(text: &str) -> Circuit {
    aig::read(text.as_bytes()).unwrap()
}

fn get_total_work(report: &Report) -> Work {
    report.phases.iter().map(|phase| phase.work).sum()
}

#[test]
fn clusters_and_cones_keep_each_verdict_on_any_number_of_threads() {
    for threads in [1, 3, 64] {
        for circuit in [scalable::generate_shared_cone(300), scalable::generate_independent_justice(40)] {
            let report = check(circuit, Options { threads, ..create_options(&[("partition.min_nodes", "100")]) });
            for (index, result) in report.properties.iter().enumerate() {
                let is_expected =
                    matches!((&result.verdict, index % 2), (Verdict::Proved(_), 0) | (Verdict::Failed(_), 1));
                assert!(is_expected && result.verified, "{result:?}");
            }
        }
    }
}

#[test]
fn work_is_linear_in_the_number_of_independent_properties() {
    let measure = |count| {
        get_total_work(&check(scalable::generate_independent(count), create_options(&[("partition.min_nodes", "300")])))
    };
    assert!(measure(600) < 15 * measure(60));
}

#[test]
fn a_lasso_of_a_cone_is_extended_or_searched_again_in_the_model() {
    // The justice signal is latch 0, which toggles. A Johnson counter of period 6 runs beside it while the input is 0.
    let circuit = parse("aag 8 1 4 0 3 0 0 1\n2\n4 5\n6 12\n8 14\n10 16\n1\n4\n12 11 3\n14 6 3\n16 8 3\n");
    for max_extension in ["0", "100"] {
        let report = check(circuit.clone(), create_options(&[("liveness.max_lasso_extension", max_extension)]));
        assert!(matches!(report.properties[0].verdict, Verdict::Failed(_)));
    }
}

#[test]
fn deep_failures_have_their_exact_depth() {
    for verify in [true, false] {
        for circuit in [scalable::generate_shift_register(2000), scalable::generate_deep_counter(2000)] {
            let report = check(circuit, Options { verify, ..Options::default() });
            let Verdict::Failed(failure) = &report.properties[0].verdict else { panic!("{:?}", report.properties[0]) };
            assert_eq!((report.properties[0].depth, failure.trace().inputs.len()), (Some(2000), 2001));
        }
    }
    let report = check(
        scalable::generate_shift_register(100),
        Options { engine: EngineKind::Bmc, max_depth: Some(20), ..Options::default() },
    );
    assert!(matches!(report.properties[0].verdict, Verdict::Unknown(_)));
}

#[test]
fn a_start_delay_holds_on_any_number_of_threads() {
    for threads in [2, 16] {
        let options = Options { engine: EngineKind::Interpolation, threads, ..Options::default() };
        let report = check(counter(SAFE), options);
        assert_eq!(Vec::from_iter(report.tasks.iter().map(|task| task.name)), ["interpolation"]);
    }
}

#[test]
fn schedule_parameters_select_the_tasks_and_decisions_are_observable() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let sink = log.clone();
    let schedule_observer =
        Some(ScheduleObserver::new(move |decision| sink.lock().unwrap().push(decision.to_string())));
    let settings = [("schedule.pdr.weight", "0"), ("schedule.pdr.abstraction.delay", "0")];
    let report = check(counter(SAFE), Options { schedule_observer, ..create_options(&settings) });
    assert_eq!((report.tasks[0].name, report.properties[0].engine), ("pdr.abstraction", Some("pdr")));
    assert!(log.lock().unwrap().iter().any(|line| line.contains("run pdr.abstraction for 200000")));
}

/// `latch_count` latches that become 1 after step 0, each with the constraint that it is 0 or its own input is 1. With
/// `ends_traces`, one more constraint keeps the first latch at 0.
fn generate_constrained(latch_count: usize, ends_traces: bool) -> Circuit {
    let mut builder = Builder::new(latch_count, latch_count);
    let pairs =
        Vec::from_iter(builder.graph().inputs().map(Node::signal).zip(builder.graph().latches().map(Node::signal)));
    let mut constraints = Vec::from_iter(pairs.iter().map(|&(input, latch)| builder.or(input, !latch)));
    constraints.extend(ends_traces.then_some(!pairs[0].1));
    let latches = vec![Latch { next: Signal::TRUE, reset: Reset::To(Signal::FALSE) }; latch_count];
    Circuit { graph: builder.finish(), latches, constraints, bad: vec![Signal::FALSE], ..Circuit::default() }
}

#[test]
fn vacuity_is_decided_with_10_000_constraints() {
    for (ends_traces, expected) in [(true, Some(Vacuity::BoundedTraces { max_length: 1 })), (false, None)] {
        let report = check(generate_constrained(10_000, ends_traces), Options::default());
        assert_eq!((report.properties[0].vacuous, report.is_vacuity_unknown), (expected, false));
    }
}

#[test]
fn unsatisfiable_fairness_makes_a_liveness_proof_vacuous() {
    // The latch stays 0, and it is the justice signal. The fairness constraint is the latch, or the input.
    for (fairness, expected) in [(4, Some(Vacuity::NoFairPath)), (2, None)] {
        let report = check(parse(&format!("aag 2 1 1 0 0 0 0 1 1\n2\n4 4\n1\n4\n{fairness}\n")), Options::default());
        assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)));
        assert_eq!((report.properties[0].vacuous, report.is_vacuity_unknown), (expected, false));
    }
}

/// The pigeonhole formula as constraints, which no solver refutes quickly, and a property that is constant 0.
fn generate_pigeonhole(hole_count: usize) -> Circuit {
    let mut builder = Builder::new((hole_count + 1) * hole_count, 0);
    let inputs = Vec::from_iter(builder.graph().inputs().map(Node::signal));
    let mut constraints = Vec::from_iter(inputs.chunks(hole_count).map(|pigeon| builder.any(pigeon.iter().copied())));
    for (index, &first) in inputs.iter().enumerate() {
        constraints
            .extend(inputs[index..].iter().step_by(hole_count).skip(1).map(|&second| !builder.and(first, second)));
    }
    Circuit { graph: builder.finish(), constraints, bad: vec![Signal::FALSE], ..Circuit::default() }
}

#[test]
fn an_exhausted_vacuity_budget_is_reported() {
    let report = check(generate_pigeonhole(14), create_options(&[("vacuity.budget", "0")]));
    assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)) && report.is_vacuity_unknown);
}

#[test]
fn a_stop_during_the_vacuity_check_keeps_the_proof() {
    let check = Check::new(generate_pigeonhole(14), create_options(&[("vacuity.budget", "1000000000000")])).unwrap();
    let report = std::thread::scope(|scope| {
        let runner = scope.spawn(|| check.run(&|_| {}));
        while !check.report().properties[0].verified && !runner.is_finished() {
            std::thread::yield_now();
        }
        check.stop("the time limit was reached");
        runner.join().unwrap()
    });
    assert!(matches!(report.properties[0].verdict, Verdict::Proved(_)) && report.is_vacuity_unknown);
}

/// Claims at once that the trivial invariant proves property 0.
struct UnsoundEngine(Arc<Circuit>);

impl Engine for UnsoundEngine {
    fn run(&mut self, _budget: Work, _events: &mut dyn FnMut(Event)) -> Outcome {
        Outcome::Proved { properties: vec![0], invariant: Invariant::trivial(&self.0.graph), depth: 0 }
    }

    fn retire(&mut self, _property: usize) {}

    fn work(&self) -> Work {
        0
    }
}

#[test]
fn a_rejected_result_does_not_stop_the_other_engines() {
    let engines = vec![CustomEngine { name: "unsound", new: Arc::new(|circuit, _| Box::new(UnsoundEngine(circuit))) }];
    let report =
        latchproof::check(scalable::generate_deep_counter(40), Options { engines, slice: 10, ..Options::default() })
            .unwrap();
    assert!(matches!(report.faults[..], [Fault::Rejected { engine: "unsound", .. }]));
    assert!(matches!(report.properties[0].verdict, Verdict::Failed(_)));
}

/// The helper that the bad signal of the circuit is never true.
fn create_property_helper(circuit: &Circuit) -> Option<Arc<Candidates>> {
    Some(Arc::new(Candidates { graph: circuit.graph.clone(), claims: vec![vec![vec![!circuit.bad[0]]]], induction: 1 }))
}

#[test]
fn the_work_limit_covers_the_proof_of_helpers() {
    let circuit = scalable::generate_deep_counter(1_000_000);
    let options =
        Options { helpers: create_property_helper(&circuit), max_work: Some(4_000_000), ..Options::default() };
    let report = check(circuit, options);
    assert!(report.phases.iter().any(|phase| phase.name == "helpers" && phase.work >= 1_000_000));
    assert!(get_total_work(&report) < 6_000_000);
}

#[test]
fn a_panic_in_the_warm_start_is_a_fault() {
    let mut circuit = parse("aag 1 0 1 0 0 1\n2 2\n2\n");
    circuit.bad.push(!circuit.bad[0]);
    let check =
        Check::new(circuit.clone(), Options { helpers: create_property_helper(&circuit), ..Options::default() })
            .unwrap();
    let report = check.run(&|notice| {
        assert!(!matches!(notice, Notice::Settled([result]) if result.id == PropertyId::Bad(0)), "injected")
    });
    assert_eq!(report.faults, [Fault::Panicked { engine: "helpers", message: "injected".into() }]);
    assert!(matches!(report.properties[1].verdict, Verdict::Failed(_)));
}

#[test]
fn reduce_obeys_the_work_limit() {
    // Two latches that toggle together; the bad state is that they differ.
    let circuit = Arc::new(parse("aag 3 0 2 0 1 1\n2 3\n4 5\n6\n6 2 5\n"));
    let count_latches =
        |max_work| latchproof::reduce(circuit.clone(), &Options { max_work, ..Options::default() }).latches.len();
    assert_eq!([count_latches(Some(0)), count_latches(None)], [2, 0]);
}
