//! BDD reachability against explicit sets of states.

use latchproof::engine::{Event, Outcome};
use latchproof_bdd::{Reachability, ReachabilityOptions};
use latchproof_testkit::{SAFE, UNSAFE, enumerate_states};

use crate::*;

fn create_engine(circuit: &Arc<Circuit>) -> Reachability {
    Reachability::new(circuit.clone(), ReachabilityOptions::default()).unwrap()
}

#[test]
fn the_counter_has_ten_rings() {
    let (encoding, audit) = create_audited_counter(SAFE);
    let Outcome::Proved { invariant, depth, .. } =
        run_with_observer(&mut create_engine(&encoding.circuit), &audit, |_, _| {})
    else {
        panic!("the safe counter is not proved")
    };
    assert_eq!((enumerate_states(&invariant), depth), ((0..=9).collect(), 10));

    let (encoding, audit) = create_audited_counter(UNSAFE);
    let Outcome::Failed(trace) = run_with_observer(&mut create_engine(&encoding.circuit), &audit, |_, _| {}) else {
        panic!("the unsafe counter does not fail")
    };
    assert_eq!(get_counter_values(&trace, &encoding.circuit), (0..=9).collect::<Vec<_>>());
}

#[test]
fn random_circuits_are_decided_with_shortest_traces() {
    for (encoding, audit) in generate_audited_circuits(0..300) {
        let (circuit, model) = (&encoding.circuit, Model::new(&encoding.circuit).unwrap());
        let (unsolved, failures) =
            solve_all_properties(&mut create_engine(circuit), circuit, &audit, |_, unsolved, event| {
                let Event::SafeDepth(depth) = event else { return };
                assert!(
                    unsolved
                        .iter()
                        .all(|&property| find_shortest_failure(&model, property).is_none_or(|step| step > depth))
                );
            });
        assert_eq!(unsolved, [0usize; 0]);
        assert!(failures.iter().all(|&(property, step)| find_shortest_failure(&model, property) == Some(step)));
    }
}
