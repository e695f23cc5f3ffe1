//! The checker itself: on mutated evidence it must agree with explicit sets.

use std::collections::BTreeSet;

use fastrand::Rng;
use latchproof::aig::{self, Builder, PropertyId, Signal};
use latchproof::engine::{Invariant, LivenessEncoding, LivenessMethod, LivenessProof, Stabiliser};
use latchproof::verify::{Condition, Rejection, check_condition, check_lasso, check_liveness, check_witness};
use latchproof::{Options, Proof, Verdict};
use latchproof_reference::{ExplicitEngine, StateInputPair, find_lasso};

use crate::*;

const SHAPE: Shape = Shape { inputs: 2, latches: 4, ..Shape::ANY };

/// The state-input pairs that satisfy the constraints and in which an invariant holds.
fn enumerate_pairs(invariant: &Invariant, model: &Model) -> BTreeSet<StateInputPair> {
    let latches = vec![aig::Latch { next: Signal::FALSE, reset: aig::Reset::Free }; model.latch_count()];
    let logic = Model::new(&Circuit { graph: invariant.graph.clone(), latches, ..Circuit::default() }).unwrap();
    let holds = |&pair: &StateInputPair| {
        invariant.clauses.iter().all(|clause| clause.iter().map(|signal| signal.code()).any(logic.evaluate(pair)))
    };
    model
        .all_states()
        .into_iter()
        .flat_map(|state| model.pairs(state))
        .filter(|&pair| model.satisfies_constraints(pair))
        .filter(holds)
        .collect()
}

fn evaluate_conditions_explicitly(invariant: &Invariant, model: &Model) -> [bool; 3] {
    let inside = enumerate_pairs(invariant, model);
    let after = |pairs: &BTreeSet<StateInputPair>| {
        pairs
            .iter()
            .flat_map(|&pair| model.pairs(model.next_state(pair)))
            .filter(|&pair| model.satisfies_constraints(pair))
            .collect()
    };
    let first: BTreeSet<StateInputPair> =
        model.initial_pairs().into_iter().filter(|&pair| model.satisfies_constraints(pair)).collect();
    let after_k = (0..invariant.induction).fold(inside.clone(), |pairs, _| after(&(&pairs & &inside)));
    [
        std::iter::successors(Some(first), |pairs| Some(after(pairs)))
            .take(invariant.induction)
            .all(|pairs| pairs.is_subset(&inside)),
        inside.iter().all(|&pair| !model.is_bad(pair, 0)),
        after_k.is_subset(&inside),
    ]
}

/// The reachable set with one or two pairs toggled, or a few random clauses and equalities.
fn candidate(random: &mut Rng, circuit: &Circuit, model: &Model) -> Invariant {
    let mut invariant = if random.bool() {
        let mut pairs: BTreeSet<StateInputPair> = ExplicitEngine::reachable(model).into_keys().collect();
        for _ in 0..random.usize(..3) {
            let pair = StateInputPair {
                state: random.u32(..1 << model.latch_count()),
                input: random.u32(..1 << model.input_count()),
            };
            pairs = &pairs ^ &BTreeSet::from([pair]);
        }
        ExplicitEngine::invariant_of(model, pairs.into_iter())
    } else {
        let mut clauses = Vec::new();
        for _ in 0..random.usize(..4) {
            let [left, right] =
                [(); 2].map(|()| Signal::from_code(random.u32(..2 * circuit.graph.node_count() as u32)));
            clauses.extend([vec![left, right], vec![!left, !right]].into_iter().take(random.usize(1..3)));
        }
        Invariant { graph: circuit.graph.clone(), clauses, induction: 1 }
    };
    invariant.induction = random.usize(1..4);
    invariant
}

#[test]
fn each_invariant_condition_matches_the_reference() {
    let mut counts = [[0; 2]; 3];
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let circuit = random_circuit(random, SHAPE);
        let model = Model::new(&circuit).unwrap();
        let invariant = candidate(random, &circuit, &model);
        let judged = Condition::ALL.map(|condition| {
            check_condition(&circuit, &invariant, &circuit.bad[..1], condition, &Resources::default()).is_ok()
        });
        assert_eq!(judged, evaluate_conditions_explicitly(&invariant, &model), "seed {seed}");
        counts.iter_mut().zip(judged).for_each(|(count, holds)| count[usize::from(holds)] += 1);
    }
    assert!(counts.as_flattened().iter().all(|&count| count > 200), "{counts:?}");
}

#[test]
fn a_witness_never_proves_what_fails() {
    let mut rejected = 0;
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let circuit = Circuit { justice: Vec::new(), ..random_circuit(random, SHAPE) };
        let report = latchproof::check(circuit.clone(), Options::default()).unwrap();
        let Some(witness) = latchproof_report::Certificate::new(&circuit, &report).witness else { continue };
        // The same witness, offered for every property of a model that differs in one place.
        let mut other = circuit.clone();
        let signal = Signal::from_code(random.u32(..2 * circuit.graph.node_count() as u32));
        match (random.u8(..4), random.choice(&mut other.latches)) {
            (0, Some(latch)) => latch.next = signal,
            (1, Some(latch)) => latch.reset = aig::Reset::Free,
            (2, _) => other.constraints.clear(),
            _ => other.bad[0] = signal,
        }
        for property in (0..other.bad.len())
            .filter(|&property| find_shortest_failure(&Model::new(&other).unwrap(), property).is_some())
        {
            assert!(
                check_witness(&other, &witness, &[other.bad[property]], &Resources::default()).is_err(),
                "seed {seed}"
            );
            rejected += 1;
        }
    }
    assert!(rejected > 300);
}

#[test]
fn a_witness_may_map_its_leaves_by_symbol_or_by_comment() {
    // The second latch stays 0. The witnesses have that one alone.
    let model = aig::read(b"aag 9 0 2 0 0 1\n2 3\n18 18\n18\n").unwrap();
    let validate_result = |ending: &str| {
        let witness = aig::read(format!("aag 1 0 1 0 0 1\n2 2\n2\n{ending}").as_bytes()).unwrap();
        check_witness(&model, &witness, &model.bad, &Resources::default())
    };
    assert_eq!((validate_result("l0 = 18\n"), validate_result("c\nMAPPING 1\n2 18\n")), (Ok(()), Ok(())));
    assert_eq!(validate_result(""), Err(Rejection::Simulation("transition")));
    assert!(matches!(validate_result("c\nMAPPING 2\n2 18\n2 2\n"), Err(Rejection::Mismatch(_))));
}

#[test]
fn trace_validation_matches_the_reference() {
    let mut valid = 0;
    for seed in 0..4000 {
        let random = &mut Rng::with_seed(seed);
        let circuit = random_circuit(random, SHAPE);
        let model = Model::new(&circuit).unwrap();
        let starts = if random.u8(..4) > 0 {
            model.initial_pairs()
        } else {
            model.pairs(random.u32(..1 << model.latch_count())).collect()
        };
        let steps = random.usize(1..6);
        let run: Vec<StateInputPair> = std::iter::successors(random.choice(starts), |&pair| {
            random.choice(model.pairs(model.next_state(pair)).collect::<Vec<_>>())
        })
        .take(steps)
        .collect();
        let expected =
            run.iter().take_while(|&&pair| model.satisfies_constraints(pair)).position(|&pair| model.is_bad(pair, 0));
        let expected = expected.filter(|_| model.is_initial(run[0]));
        assert_eq!(
            check_trace(&circuit, &model.trace(&run), &[0]).ok(),
            expected.map(|step| vec![step]),
            "seed {seed}"
        );
        valid += usize::from(expected.is_some());
        if !circuit.justice.is_empty() && check_lasso(&circuit, &model.trace(&run), 0).is_ok() {
            assert!(find_lasso(&model, 0, &Stop::default()).flatten().is_some(), "seed {seed}");
        }
    }
    assert!(valid > 300);
}

#[test]
fn a_liveness_proof_needs_true_stabilisers_and_a_true_invariant() {
    // The latch toggles, so it is 1 again and again, and the property fails.
    let toggling = aig::read(b"aag 1 0 1 0 0 0 0 1\n2 3\n1\n2\n").unwrap();
    let latch = toggling.graph.latch(0);
    let validate_result = |stabilisers: Vec<Stabiliser>| {
        let encoding = LivenessEncoding { method: LivenessMethod::Count(0), stabilisers, shoals: Vec::new() };
        let proof = LivenessProof { encoding, invariant: Invariant::trivial(Builder::new(1, 3).graph()) };
        check_liveness(&toggling, 0, &proof, &Resources::default())
    };
    assert_eq!(validate_result(vec![Stabiliser::Settles(latch)]), Err(Rejection::Stabiliser(0)));
    assert_eq!(validate_result(vec![Stabiliser::Holds(latch, 0)]), Err(Rejection::Stabiliser(0)));
    assert!(matches!(validate_result(Vec::new()), Err(Rejection::Invariant { condition: Condition::ExcludesBad, .. })));

    // Here it falls once and for all, and that proof does not carry over.
    let falling = aig::read(b"aag 1 0 1 0 0 0 0 1\n2 0 1\n1\n2\n").unwrap();
    let result = latchproof::check(falling, Options::default()).unwrap().properties.remove(0);
    let (PropertyId::Justice(0), Verdict::Proved(Proof::Liveness(proof))) = (result.id, result.verdict) else {
        panic!("it holds")
    };
    assert!(check_liveness(&toggling, 0, &proof, &Resources::default()).is_err());
}

#[test]
fn a_shoal_must_be_closed_and_free_of_rounds() {
    // The latch is the acceptance signal, and starts at 0. A proof that rests on one shoal, where its value is `inside`.
    let validate_result = |next: u8, inside: bool, induction: usize| {
        let model = aig::read(format!("aag 1 0 1 0 0 0 0 1\n2 {next}\n1\n2\n").as_bytes()).unwrap();
        let leaves = Builder::new(1, 3).finish();
        let unseen = vec![!leaves.latch(2)];
        let shoal = Invariant::new(&leaves, &[vec![leaves.latch(0) ^ !inside], unseen.clone()]);
        let shoals = vec![Invariant { induction, ..shoal }.into()];
        let encoding = LivenessEncoding { method: LivenessMethod::Walk, stabilisers: Vec::new(), shoals };
        let invariant = Invariant::new(&leaves, &[vec![!leaves.latch(0)], unseen]);
        check_liveness(&model, 0, &LivenessProof { encoding, invariant }, &Resources::default())
    };
    let (keeps, toggles) = (2, 3);
    let is_open = |checked| matches!(checked, Err(Rejection::Invariant { condition: Condition::ClosedUnderSteps, .. }));
    assert_eq!(validate_result(keeps, false, 1), Ok(()));
    assert!(is_open(validate_result(keeps, true, 1)));
    assert!(is_open(validate_result(toggles, false, 1)));
    assert!(matches!(validate_result(keeps, false, 2), Err(Rejection::Mismatch(_))));
}
