//! BMC and k-induction, with every query recomputed.

use latchproof::aig::Builder;
use latchproof::engine::{Engine, Outcome};
use latchproof_bmc::{Bmc, Induction, Lookahead, LookaheadOptions};
use latchproof_reference::Model;
use latchproof_testkit::{SAFE, UNSAFE, find_shortest_failure};

use crate::*;

fn cdcl() -> CnfSolverAdapter {
    CnfSolverAdapter::cdcl(Stop::default())
}

fn cadical() -> CnfSolverAdapter {
    CnfSolverAdapter::cadical(0, Stop::default(), false)
}

/// Each query with the states of its model.
pub fn format_queries(audit: &SharedAudit) -> String {
    let format_query = |entry: latchproof_testkit::AuditedQuery| match entry.result {
        Ok(run) => format!("{}: yes, {:?}\n", entry.purpose, run.iter().map(|pair| pair.state).collect::<Vec<_>>()),
        Err(_) => format!("{}: no\n", entry.purpose),
    };
    audit.borrow_mut().entries.drain(..).map(format_query).collect()
}

fn record_query_log<E: Engine>(bad: State, new_engine: impl Fn(Arc<Encoding>, &SharedAudit) -> E) -> String {
    let (encoding, audit) = create_audited_counter(bad);
    let mut query_log = String::new();
    let outcome = run_with_observer(&mut new_engine(encoding.clone(), &audit), &audit, |_, event| {
        query_log += &format!("{}{event:?}\n", format_queries(&audit))
    });
    assert_all_audited(&audit);
    query_log += &format_queries(&audit);
    match outcome {
        Outcome::Failed(trace) if bad == UNSAFE => {
            assert_eq!(get_counter_values(&trace, &encoding.circuit), (0..=9).collect::<Vec<_>>())
        }
        // The unreachable states can idle, so no k is enough.
        Outcome::GaveUp(reason) if bad == SAFE => query_log += &reason,
        other => panic!("wrong outcome: {other:?}"),
    }
    query_log
}

#[test]
fn the_counter() {
    for (name, bad) in [("safe", SAFE), ("unsafe", UNSAFE)] {
        insta::assert_snapshot!(
            format!("bmc_{name}"),
            record_query_log(bad, |encoding, audit| Bmc::new(encoding, 10, audited(audit, create_circuit_solver)()))
        );
        insta::assert_snapshot!(
            format!("induction_{name}"),
            record_query_log(bad, |encoding, audit| Induction::new(
                encoding,
                10,
                &audited(audit, create_circuit_solver)
            ))
        );
        record_query_log(bad, |encoding, audit| Induction::new(encoding, 10, &audited(audit, cadical)));
        record_query_log(bad, |encoding, audit| Induction::new(encoding, 10, &audited(audit, create_varisat)));
    }
}

#[test]
fn injected_faults_are_detected() {
    assert_injected_faults_are_detected(UNSAFE, create_circuit_solver, |encoding, new_solver| {
        Induction::new(encoding, 10, &new_solver)
    });
}

fn check_random<E: Engine>(seeds: std::ops::Range<u64>, new_engine: impl Fn(Arc<Encoding>, &SharedAudit) -> E) {
    for (encoding, audit) in generate_audited_circuits(seeds) {
        let model = Model::new(&encoding.circuit).unwrap();
        let (given_up, failures) =
            solve_all_properties(&mut new_engine(encoding.clone(), &audit), &encoding.circuit, &audit, |_, _, _| {});
        assert!(given_up.iter().all(|&property| find_shortest_failure(&model, property).is_none_or(|step| step > 5)));
        assert!(failures.iter().all(|&(property, step)| find_shortest_failure(&model, property) == Some(step)));
        assert_all_audited(&audit);
    }
}

#[test]
fn random_circuits() {
    check_random(0..400, |encoding, audit| Bmc::new(encoding, 5, audited(audit, create_circuit_solver)()));
    check_random(400..600, |encoding, audit| Bmc::new(encoding, 10, audited(audit, cdcl)()));
    check_random(600..1000, |encoding, audit| Induction::new(encoding, 5, &audited(audit, create_circuit_solver)));
    check_random(1000..1200, |encoding, audit| Induction::new(encoding, 5, &audited(audit, cadical)));
}

#[test]
fn backward_unrolling_finds_the_shortest_counterexample() {
    let (mut deep_failures, mut audited_queries) = (0, 0);
    for seed in 0..800 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut circuit = random_circuit(random, Shape::PLAIN);
        // A single state takes longer to reach.
        let mut builder = Builder::extending(circuit.graph.clone());
        circuit.bad[0] = builder.all(circuit.graph.latches().map(|latch| latch.signal() ^ random.bool()));
        circuit.bad.truncate(1 + seed as usize % 2);
        circuit.graph = builder.finish();
        let (model, encoding) = (Model::new(&circuit).unwrap(), Arc::new(Encoding::new(Arc::new(circuit))));
        // Backward steps have no step index, so the audit uses the clauses instead of the model.
        let audit = Audit::shared(None);
        let solver = Audited::new(cdcl(), &audit);
        let mut engine = Bmc::new(encoding.clone(), 9, solver).with_backward_unrolling(0);
        let (given_up, failures) = solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {});
        assert!(given_up.iter().all(|&property| find_shortest_failure(&model, property).is_none_or(|step| step > 9)));
        assert!(failures.iter().all(|&(property, step)| find_shortest_failure(&model, property) == Some(step)));
        deep_failures += failures.iter().filter(|&&(_, step)| step >= 3).count();
        audited_queries += audit.borrow().entries.len();
    }
    assert!(deep_failures > 15 && audited_queries > 2000, "{deep_failures} {audited_queries}");
}

#[test]
fn backward_unrolling_skips_known_safe_steps() {
    for known in 0..9 {
        let (encoding, audit) = (Arc::new(Encoding::new(Arc::new(counter(UNSAFE)))), Audit::shared(None));
        let mut engine = Bmc::new(encoding.clone(), 10, cdcl()).with_backward_unrolling(0);
        while engine.safe_depth() < Some(3) {
            engine.run(1, &mut |_| {});
        }
        engine.learn_safe_depth(known);
        let Outcome::Failed(trace) = run_with_observer(&mut engine, &audit, |_, _| {}) else { panic!("no failure") };
        assert_eq!(get_counter_values(&trace, &encoding.circuit), (0..=9).collect::<Vec<_>>());
    }
}

#[test]
fn lookahead_on_the_counter() {
    let options = LookaheadOptions { max_depth: 12, min_stride: 2, ..LookaheadOptions::default() };
    for (name, bad) in [("safe", SAFE), ("unsafe", UNSAFE)] {
        let (encoding, audit) = create_audited_counter(bad);
        let mut engine = Lookahead::new(encoding.clone(), options, audited(&audit, cdcl));
        match run_with_observer(&mut engine, &audit, |_, _| {}) {
            Outcome::Failed(trace) if bad == UNSAFE => assert!(check_trace(&encoding.circuit, &trace, &[0]).is_ok()),
            Outcome::GaveUp(_) if bad == SAFE => {}
            other => panic!("wrong outcome: {other:?}"),
        }
        assert_all_audited(&audit);
        insta::assert_snapshot!(format!("lookahead_{name}"), format_queries(&audit));
    }
}

#[test]
fn lookahead_returns_valid_traces() {
    let options = LookaheadOptions { max_depth: 8, min_stride: 2, ..LookaheadOptions::default() };
    let mut failure_count = 0;
    for (encoding, audit) in generate_audited_circuits(0..300) {
        let mut engine = Lookahead::new(encoding.clone(), options, audited(&audit, cdcl));
        failure_count += solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {}).1.len();
        assert_all_audited(&audit);
    }
    assert!(failure_count > 100, "{failure_count} failures");
}

#[test]
fn lookahead_stops_unrolling_at_the_memory_limit() {
    let options = LookaheadOptions { max_memory: 0, ..LookaheadOptions::default() };
    let (encoding, audit) = create_audited_counter(UNSAFE);
    let outcome = run_with_observer(&mut Lookahead::new(encoding, options, Rc::new(cdcl)), &audit, |_, _| {});
    assert!(matches!(outcome, Outcome::GaveUp(_)), "{outcome:?}");
}
