//! PDR: every query recomputed, and the frame conditions after every round.

use std::fmt::Write;

use latchproof::engine::{Event, Invariant, Outcome};
use latchproof_cnf::Encoding;
use latchproof_pdr::{Pdr, PdrOptions};
use latchproof_reference::{Model, State, States};
use latchproof_sat::{ClauseGroup, Literal, Solver};
use latchproof_testkit::{AuditedQuery, SAFE, UNSAFE, enumerate_states, format_states};

use crate::*;

/// Checks the frame conditions after a round, and that no frame has grown since `before`.
fn check_frames<S: Solver>(pdr: &Pdr<S>, model: &Model, unsolved: &[usize], before: &mut Vec<States>) {
    let frames: Vec<States> =
        [model.initial_states()].into_iter().chain(pdr.frames().iter().map(enumerate_states)).collect();
    for (index, pair) in frames.windows(2).enumerate() {
        assert!(pair[0].is_subset(&pair[1]), "frame {index} lies inside the next");
        assert!(model.image(&pair[0]).is_subset(&pair[1]), "so does its image");
        assert!(
            unsolved.iter().all(|&property| pair[0].is_disjoint(&model.bad_states(property))),
            "it has no bad state"
        );
    }
    assert!(frames.iter().zip(&*before).all(|(now, before)| now.is_subset(before)), "no frame regains a state");
    *before = frames;
}

/// A query of the counter in words.
fn format_query(entry: &AuditedQuery, encoding: &Encoding) -> String {
    let cube = |literals: &[Literal], of: fn(&latchproof_cnf::LatchLiterals) -> Literal| {
        let agrees = |state: &State| {
            (0..).zip(&encoding.latches).all(|(bit, latch)| !literals.contains(&(of(latch) ^ (state >> bit & 1 == 1))))
        };
        format_states(&(0..16).filter(agrees).collect())
    };
    let frame = if entry.group == ClauseGroup::PERMANENT { "F∞".into() } else { format!("F{}", entry.group.0) };
    let (from, into) = (format_states(&entry.from), cube(&entry.assumptions, |latch| latch.next));
    let answer = match (entry.purpose, &entry.result) {
        ("bad", Ok(run)) => format!("a bad state in {frame}? yes, {}", run[0].state),
        ("bad", Err(_)) => format!("a bad state in {frame}? no"),
        ("lift", Err(core)) => format!(
            "{} does the same as {}",
            cube(core, |latch| latch.current),
            cube(&entry.assumptions, |latch| latch.current)
        ),
        (_, Ok(run)) => format!(
            "a step from {from} of {frame} into {into}? yes, from {} with enable {}",
            run[0].state, run[0].input
        ),
        (_, Err(core)) => {
            format!("a step from {from} of {frame} into {into}? no, nor into {}", cube(core, |latch| latch.next))
        }
    };
    format!("{:10} {answer}", entry.purpose)
}

fn record_query_log<S: Solver + 'static>(bad: State, new_solver: fn() -> S) -> String {
    let (encoding, audit) = create_audited_counter(bad);
    let model = audit.borrow().model.clone().unwrap();
    let mut pdr = Pdr::new(encoding.clone(), PdrOptions::default(), &audited(&audit, new_solver));
    let (mut query_log, mut frames) = (String::new(), Vec::new());
    let queries =
        || audit.borrow_mut().entries.drain(..).map(|entry| format_query(&entry, &encoding) + "\n").collect::<String>();
    let outcome = run_with_observer(&mut pdr, &audit, |pdr, event| {
        if matches!(event, Event::Frames { .. }) {
            check_frames(pdr, &model, &[0], &mut frames);
            writeln!(
                query_log,
                "{}frames     {}\n",
                queries(),
                frames.iter().map(format_states).collect::<Vec<_>>().join(" ")
            )
            .unwrap();
        }
    });
    assert_all_audited(&audit);
    let ending = match outcome {
        Outcome::Proved { invariant, .. } if bad == SAFE => {
            assert_eq!(enumerate_states(&invariant), (0..=9).collect());
            let excluded = |clause: &Vec<_>| {
                &model.all_states() - &enumerate_states(&Invariant::new(&invariant.graph, std::slice::from_ref(clause)))
            };
            let lemmas: Vec<String> = invariant.clauses.iter().map(|clause| format_states(&excluded(clause))).collect();
            format!(
                "invariant  {}, which is all but {}",
                format_states(&enumerate_states(&invariant)),
                lemmas.join(" and ")
            )
        }
        Outcome::Failed(trace) if bad == UNSAFE => {
            let counts = get_counter_values(&trace, &encoding.circuit);
            assert_eq!((counts.first(), counts.last()), (Some(&0), Some(&9)));
            format!("trace      {counts:?}")
        }
        other => panic!("wrong outcome: {other:?}"),
    };
    query_log + &queries() + &ending
}

#[test]
fn the_counter_on_both_solvers() {
    insta::assert_snapshot!("safe_kernel", record_query_log(SAFE, create_circuit_solver));
    insta::assert_snapshot!("unsafe_kernel", record_query_log(UNSAFE, create_circuit_solver));
    insta::assert_snapshot!("safe_varisat", record_query_log(SAFE, create_varisat));
    insta::assert_snapshot!("unsafe_varisat", record_query_log(UNSAFE, create_varisat));
}

#[test]
fn injected_faults_are_detected() {
    for bad in [SAFE, UNSAFE] {
        assert_injected_faults_are_detected(bad, create_circuit_solver, |encoding, new_solver| {
            Pdr::new(encoding, PdrOptions::default(), &new_solver)
        });
        assert_injected_faults_are_detected(bad, create_varisat, |encoding, new_solver| {
            Pdr::new(encoding, PdrOptions::default(), &new_solver)
        });
    }
}

fn check_random<S: Solver + 'static>(seeds: std::ops::Range<u64>, new_solver: fn() -> S) {
    for (seed, (encoding, audit)) in seeds.clone().zip(generate_audited_circuits(seeds)) {
        let options = PdrOptions {
            seed,
            ctg: seed % 2 == 0,
            cache_transitions: seed % 5 > 0,
            abstraction: seed % 3 == 1,
            internal_signals: seed % 3 == 2,
            ..PdrOptions::default()
        };
        let (model, mut frames) = (Model::new(&encoding.circuit).unwrap(), Vec::new());
        if options.internal_signals {
            // This variant adds gates that the model does not have.
            audit.borrow_mut().model = None;
        }
        let mut pdr = Pdr::new(encoding.clone(), options, &audited(&audit, new_solver));
        let (given_up, _) = solve_all_properties(&mut pdr, &encoding.circuit, &audit, |pdr, unsolved, event| {
            if matches!(event, Event::Frames { .. }) {
                check_frames(pdr, &model, unsolved, &mut frames);
            }
        });
        assert!(given_up.is_empty());
        assert_all_audited(&audit);
    }
}

#[test]
fn random_circuits_in_every_variant() {
    check_random(0..1500, create_circuit_solver);
    check_random(1500..1800, create_varisat);
}

#[test]
fn replicated_lemmas_keep_the_verdicts_and_pass_the_audit() {
    let mut replicated_count = 0;
    for (encoding, audit) in generate_audited_circuits(0..300) {
        let words = vec![encoding.circuit.graph.latches().map(|latch| latch.signal()).collect()];
        let options = PdrOptions { words, ..PdrOptions::default() };
        let mut engine = Pdr::new(encoding.clone(), options, &audited(&audit, create_circuit_solver));
        assert_eq!(solve_all_properties(&mut engine, &encoding.circuit, &audit, |_, _, _| {}).0, [0usize; 0]);
        replicated_count += engine.statistics().iter().find(|(name, _)| *name == "replicated").unwrap().1;
    }
    assert!(replicated_count > 0);
}
