//! Each reduction keeps the verdicts and their depths, and its witness reconstruction gives valid evidence.

use latchproof::aig::{self, Builder, Latch, Reset, Signal};
use latchproof::engine::Work;
use latchproof_reduce::{
    Pass, PassStatus, Reduction, Sweep, SweepKind, SweepOptions, extract_cone, propagate_reset_values,
    remove_constants, remove_reset_functions,
};
use latchproof_reference::ExplicitEngine;
use latchproof_testkit::{SAFE, UNSAFE};

use crate::*;

const KINDS: [SweepKind; 4] =
    [SweepKind::Properties, SweepKind::Latches, SweepKind::Combinational, SweepKind::Sequential];

fn check(original: &Circuit, reduction: &Reduction) {
    let (before, after) = (Model::new(original).unwrap(), Model::new(&reduction.circuit).unwrap());
    for (property, &bad) in original.bad_signals().iter().enumerate() {
        let mut search = ExplicitEngine::new(after.clone(), usize::MAX);
        (0..after.bad_count()).filter(|&other| other != property).for_each(|other| search.retire(other));
        match search.run(Work::MAX, &mut |_| {}) {
            Outcome::Failed(trace) => {
                let step =
                    check_trace(original, &reduction.witness_map.reconstruct_trace(trace), &[property]).unwrap()[0];
                assert_eq!(Some(step), find_shortest_failure(&before, property));
            }
            Outcome::Proved { invariant, .. } => {
                assert_eq!(
                    check_invariant(
                        original,
                        &reduction.witness_map.reconstruct_invariant(&invariant),
                        &[bad],
                        &Resources::default()
                    ),
                    Ok(())
                );
            }
            other => panic!("the reference engine did not decide: {other:?}"),
        }
    }
}

fn run_to_completion(mut pass: impl Pass, slice: Work) -> Reduction {
    loop {
        if let PassStatus::Finished(reduction) = pass.run(slice) {
            return reduction.unwrap();
        }
    }
}

fn sweep(circuit: &Arc<Circuit>, kind: SweepKind, audit: &SharedAudit) -> Reduction {
    let sweep = Sweep::new(circuit.clone(), kind, SweepOptions::default(), audited(audit, create_circuit_solver));
    let reduction = run_to_completion(sweep, 1);
    assert_all_audited(audit);
    reduction
}

#[test]
fn random_circuits() {
    let mut shrunk = [0; 5];
    for seed in 0..600 {
        let shape = Shape { inputs: 2, latches: 5, justice: false, ..Shape::ANY };
        let mut circuit = Arc::new(random_circuit(&mut fastrand::Rng::with_seed(seed), shape));
        for pass in [remove_reset_functions, |circuit: &Arc<Circuit>| extract_cone(circuit, &circuit.bad)] {
            let reduction = pass(&circuit);
            check(&circuit, &reduction);
            circuit = reduction.circuit;
        }
        let swept = KINDS.map(|kind| sweep(&circuit, kind, &latchproof_testkit::Audit::shared(None)));
        for (count, reduction) in shrunk.iter_mut().zip(swept.into_iter().chain([remove_constants(&circuit)])) {
            check(&circuit, &reduction);
            *count += usize::from(reduction.circuit.graph.node_count() < circuit.graph.node_count());
        }
    }
    assert!(shrunk.iter().all(|&count| count > 100), "{shrunk:?}");
}

#[test]
fn reset_analysis_preserves_the_verdicts() {
    let free = |circuit: &Circuit| circuit.latches.iter().filter(|latch| latch.reset == Reset::Free).count();
    let mut with_fewer_free = 0;
    for seed in 0..4000 {
        let shape = Shape { inputs: 2, latches: 5, justice: false, reset_functions: false };
        let circuit = Arc::new(random_circuit(&mut fastrand::Rng::with_seed(seed), shape));
        if let Some(reduction) = propagate_reset_values(&circuit) {
            check(&circuit, &reduction);
            with_fewer_free += usize::from(free(&reduction.circuit) < free(&circuit));
        }
    }
    assert!(with_fewer_free > 50, "{with_fewer_free}");
}

#[test]
fn every_query_on_the_counter_is_audited() {
    for bad in [SAFE, UNSAFE] {
        let (circuit, audit) = (Arc::new(counter(bad)), latchproof_testkit::Audit::shared(None));
        KINDS.into_iter().for_each(|kind| check(&circuit, &sweep(&circuit, kind, &audit)));
        assert!(!audit.borrow().entries.is_empty());
    }
}

#[test]
fn equalities_that_support_each_other_are_found() {
    let circuit = Arc::new(
        aig::read(include_bytes!("../../../../fixtures/corners/equal_latches_support_each_other.aag")).unwrap(),
    );
    assert_eq!(
        sweep(&circuit, SweepKind::Latches, &latchproof_testkit::Audit::shared(None)).circuit.bad,
        [Signal::FALSE]
    );
}

#[test]
fn latch_that_simulation_never_toggles_is_not_removed() {
    // Random inputs never set the latch, which needs 40 ones at once.
    let mut builder = Builder::new(40, 1);
    let (next, latch) = (builder.all(builder.graph().inputs().map(aig::Node::signal)), builder.graph().latch(0));
    let latches = vec![Latch { next, reset: Reset::To(Signal::FALSE) }];
    let circuit = Arc::new(Circuit { graph: builder.finish(), latches, bad: vec![latch], ..Circuit::default() });
    for kind in KINDS {
        let reduction = run_to_completion(
            Sweep::new(circuit.clone(), kind, SweepOptions::default(), Rc::new(create_circuit_solver)),
            Work::MAX,
        );
        assert_eq!((reduction.circuit.latches.len(), reduction.circuit.graph.gate_count()), (1, 39));
    }
}
