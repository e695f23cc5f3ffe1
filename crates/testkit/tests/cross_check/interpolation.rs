//! Interpolation: every query recomputed, and every interpolant held against its two conditions.

use latchproof::engine::{Engine, Event, Outcome};
use latchproof_interpolation::InterpolantKind::{Dual, McMillan, Pudlak, Weakest};
use latchproof_interpolation::{InterpolantKind, Interpolation, InterpolationOptions};
use latchproof_reference::{Model, States, check_interpolant};
use latchproof_testkit::{SAFE, UNSAFE, enumerate_states, format_states};

use crate::bounded::format_queries;
use crate::*;

type Audit = Interpolation<Audited<CnfSolverAdapter>, Audited<CircuitSolver>>;

pub fn proving_cadical() -> CnfSolverAdapter {
    CnfSolverAdapter::cadical(0, Stop::default(), true)
}

pub fn proving_varisat() -> CnfSolverAdapter {
    CnfSolverAdapter::varisat(Stop::default(), true)
}

fn engine(
    encoding: &Arc<Encoding>,
    audit: &SharedAudit,
    options: InterpolationOptions,
    new_proof_solver: fn() -> CnfSolverAdapter,
) -> Audit {
    Interpolation::new(
        encoding.clone(),
        options,
        audited(audit, new_proof_solver),
        audited(audit, create_circuit_solver),
    )
}

/// `start` is the set that the interpolant was computed from, and becomes the interpolant.
fn check_event(engine: &Audit, model: &Model, unsolved: &[usize], event: &Event, start: &mut States) {
    let Event::Interpolant { bound, image, .. } = *event else { return };
    if image == 1 {
        *start = model.initial_states();
    }
    let interpolant = enumerate_states(&engine.frontier().unwrap());
    let bad: States = unsolved.iter().flat_map(|&property| model.bad_states(property)).collect();
    assert_eq!(
        check_interpolant(&interpolant, &model.image(start), &model.compute_backward_reachable(&bad, bound)),
        Ok(())
    );
    *start = interpolant;
}

/// The run in words, and its bound and restarts.
fn record_query_log(
    bad: State,
    kind: InterpolantKind,
    new_proof_solver: fn() -> CnfSolverAdapter,
) -> (String, [u64; 2]) {
    let (encoding, audit) = create_audited_counter(bad);
    let model = audit.borrow().model.clone().unwrap();
    let mut engine =
        engine(&encoding, &audit, InterpolationOptions { kind, ..InterpolationOptions::default() }, new_proof_solver);
    let (mut query_log, mut start) = (String::new(), States::new());
    let outcome = run_with_observer(&mut engine, &audit, |engine, event| {
        check_event(engine, &model, &[0], &event, &mut start);
        query_log += &format_queries(&audit);
        match event {
            Event::Interpolant { bound, image, .. } => {
                query_log += &format!("=> interpolant {image} at bound {bound}: {}\n", format_states(&start))
            }
            Event::Restart { bound } => query_log += &format!("=> spurious; restart at bound {bound}\n\n"),
            _ => {}
        }
    });
    assert_all_audited(&audit);
    match outcome {
        Outcome::Proved { invariant, .. } if bad == SAFE => assert_eq!(enumerate_states(&invariant), (0..=9).collect()),
        Outcome::Failed(trace) if bad == UNSAFE => {
            assert_eq!(get_counter_values(&trace, &encoding.circuit), (0..=9).collect::<Vec<_>>())
        }
        other => panic!("wrong outcome: {other:?}"),
    }
    let count = |name: &str| engine.statistics().into_iter().find(|entry| entry.0 == name).unwrap().1;
    (query_log + &format_queries(&audit), [count("bound"), count("restarts")])
}

#[test]
fn the_weakest_interpolants_are_those_of_the_reference() {
    let ((safe, safe_counts), (unsafe_, unsafe_counts)) =
        (record_query_log(SAFE, Weakest, proving_varisat), record_query_log(UNSAFE, Weakest, proving_varisat));
    assert_eq!((safe_counts, unsafe_counts), ([5, 4], [8, 7]));
    insta::assert_snapshot!("weakest_safe", safe);
    insta::assert_snapshot!("weakest_unsafe", unsafe_);
}

#[test]
fn every_system_on_the_counter() {
    for kind in [McMillan, Pudlak, Dual] {
        for (name, bad) in [("safe", SAFE), ("unsafe", UNSAFE)] {
            insta::assert_snapshot!(
                format!("{kind:?}_{name}").to_lowercase(),
                record_query_log(bad, kind, proving_varisat).0
            );
            record_query_log(bad, kind, proving_cadical);
        }
    }
}

#[test]
fn injected_faults_are_detected() {
    let options = InterpolationOptions::default();
    assert_injected_faults_are_detected(SAFE, proving_varisat, |encoding, new_solver| {
        Interpolation::new(encoding, options, new_solver.clone(), new_solver)
    });
}

#[test]
fn random_circuits() {
    for (seed, (encoding, audit)) in generate_audited_circuits(0..600).enumerate() {
        let options = InterpolationOptions {
            kind: [McMillan, Pudlak, Dual, Weakest][seed % 4],
            prefix: 1 + seed % 5 / 4,
            max_bound: 4,
        };
        let (model, mut start) = (Model::new(&encoding.circuit).unwrap(), States::new());
        let mut engine =
            engine(&encoding, &audit, options, if seed % 3 == 0 { proving_varisat } else { proving_cadical });
        solve_all_properties(&mut engine, &encoding.circuit, &audit, |engine, unsolved, event| {
            check_event(engine, &model, unsolved, &event, &mut start)
        });
        assert_all_audited(&audit);
    }
}
