//! Avy, with every query recomputed.

use latchproof::engine::{Engine, Event, Outcome};
use latchproof_interpolation::InterpolantKind::{Dual, McMillan, Pudlak};
use latchproof_interpolation::{Avy, AvyOptions};
use latchproof_pdr::PdrOptions;
use latchproof_testkit::{SAFE, UNSAFE, enumerate_states};

use crate::interpolation::{proving_cadical, proving_varisat};
use crate::*;

fn get_statistic(engine: &impl Engine, name: &str) -> u64 {
    engine.statistics().into_iter().find(|entry| entry.0 == name).unwrap().1
}

#[test]
fn the_counter_on_both_proof_solvers() {
    for (name, bad) in [("safe", SAFE), ("unsafe", UNSAFE)] {
        for (index, new_proof_solver) in [proving_varisat, proving_cadical].into_iter().enumerate() {
            // Each step has its own latch variables, so the audit uses the clauses instead of the model.
            let (encoding, audit) = (create_audited_counter(bad).0, Audit::shared(None));
            let options = AvyOptions { blocking_percent: 0, ..AvyOptions::default() };
            let new_solver = audited(&audit, create_circuit_solver);
            let mut engine = Avy::new(encoding.clone(), options, audited(&audit, new_proof_solver), new_solver);
            let mut log = String::new();
            let outcome = run_with_observer(&mut engine, &audit, |engine, event| {
                if let Event::Frames { lemmas, .. } = event {
                    let counts = ["interpolants", "guided", "obligations"].map(|name| get_statistic(engine, name));
                    log += &format!("lemmas {lemmas:?}; interpolants, guided lemmas, obligations {counts:?}\n");
                }
            });
            assert_eq!(audit.borrow().error, None);
            match outcome {
                Outcome::Proved { invariant, .. } if bad == SAFE => {
                    assert_eq!(enumerate_states(&invariant), (0..=9).collect());
                }
                Outcome::Failed(trace) if bad == UNSAFE => {
                    assert_eq!(get_counter_values(&trace, &encoding.circuit), Vec::from_iter(0..=9));
                }
                other => panic!("wrong outcome: {other:?}"),
            }
            assert!(get_statistic(&engine, "guided") > 0);
            if index == 0 {
                insta::assert_snapshot!(name, log);
            }
        }
    }
}

/// If the interpolants form a sequence and no CTG is blocked, no proposed cube has a predecessor.
#[test]
fn every_proposed_cube_is_blocked() {
    let mut guided_count = 0;
    for seed in 0..600 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut circuit = random_circuit(random, Shape { inputs: 2, latches: 7, ..Shape::PLAIN });
        circuit.bad.truncate(1);
        let (encoding, audit) = (Arc::new(Encoding::new(Arc::new(circuit))), Audit::shared(None));
        let kind = [McMillan, Pudlak, Dual][seed as usize % 3];
        let options = AvyOptions { kind, blocking_percent: 0, pdr: PdrOptions { ctg: false, ..PdrOptions::default() } };
        let new_proof_solver = Rc::new(if seed % 2 == 0 { proving_varisat } else { proving_cadical });
        let mut engine = Avy::new(encoding.clone(), options, new_proof_solver, audited(&audit, create_circuit_solver));
        let (unsolved, _) = solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {});
        assert!(unsolved.is_empty());
        let is_failed_blocking =
            |query: &latchproof_testkit::AuditedQuery| query.purpose == "guided" && query.result.is_ok();
        assert!(!audit.borrow().entries.iter().any(is_failed_blocking), "seed {seed}");
        guided_count += get_statistic(&engine, "guided");
    }
    assert!(guided_count > 100, "{guided_count} guided lemmas");
}

#[test]
fn random_circuits_with_several_properties() {
    for (seed, (encoding, _)) in (0..).zip(generate_audited_circuits(0..300)) {
        let (options, audit) =
            (AvyOptions { blocking_percent: seed % 3, ..AvyOptions::default() }, Audit::shared(None));
        let new_solver = audited(&audit, create_circuit_solver);
        let mut engine = Avy::new(encoding.clone(), options, Rc::new(proving_cadical), new_solver);
        assert!(solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {}).0.is_empty());
    }
}
