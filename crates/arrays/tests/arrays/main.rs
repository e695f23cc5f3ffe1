//! Random models with small arrays get the same verdicts expanded and abstracted, with valid evidence.
//!
//! `SEEDS=1000 cargo test -p latchproof-arrays` runs more models.

mod generator;
mod simulator;

use std::sync::Arc;

use latchproof::aig::PropertyId;
use latchproof::notation::Design;
use latchproof::verify::{self, Resources};
use latchproof::{EngineKind, Options, Proof, PropertyResult, Verdict};
use latchproof_arrays::DesignCheck;
use latchproof_arrays::btor::{self, Abstraction, Lowered, NodeId, Prophecy, TrackedAddress};

use crate::generator::{Features, generate_model};

/// An array that nothing reads and that cannot be expanded. It enables prophecies and disables the fallback.
const LARGE_ARRAY: &str = "900 sort bitvec 64\n901 sort array 900 900\n902 state 901\n";

fn list_seeds(default_count: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(default_count, |count| count.parse().unwrap())
}

fn select_features(seed: u64) -> Features {
    Features { width: 2, array_equality: seed % 2 == 1, nested_arrays: seed % 5 == 4, justice: seed % 7 == 6 }
}

/// Checks `text`, and verifies all evidence in the form in which it is returned.
fn check_model(text: &str, max_expanded_bits: u64, options: &Options) -> (Arc<Design>, Vec<PropertyResult>) {
    check_abstraction(text, Abstraction { max_expanded_bits, addresses: Vec::new() }, options)
}

fn check_abstraction(text: &str, abstraction: Abstraction, options: &Options) -> (Arc<Design>, Vec<PropertyResult>) {
    let lowered = Lowered::with_abstraction(btor::parse(text.as_bytes()).unwrap(), abstraction).unwrap();
    let check = DesignCheck::new(Arc::new(Design::from_lowered(Arc::new(lowered))), options.clone()).unwrap();
    check.run(&|_, _| {});
    let (design, report) = check.take_snapshot();
    assert_eq!(report.faults, [], "{text}");
    let lowered = design.lowered.as_ref().unwrap();
    for result in &report.properties {
        match (&result.verdict, result.id) {
            (Verdict::Proved(Proof::Safety(invariant)), PropertyId::Bad(index)) => {
                let circuit = verify::rebuild_abstraction(lowered.simplified(), lowered.abstraction()).unwrap();
                let validity =
                    verify::check_invariant(&circuit, invariant, &[circuit.bad[index]], &Resources::default());
                assert_eq!(validity, Ok(()), "{}\n{}{text}", result.id, lowered.abstraction());
            }
            (Verdict::Failed(failure), id) => {
                let witnesses = btor::parse_witnesses(&design.witnesses[&id].format(&lowered.model), &lowered.model);
                let step = witnesses.unwrap()[0].replay(&lowered.model, id).unwrap();
                if let PropertyId::Bad(index) = id {
                    assert_eq!(Some(step), result.depth, "{id}\n{text}");
                    assert_eq!(
                        verify::check_trace(&design.circuit, &failure.trace(), &[index]),
                        Ok(vec![step]),
                        "{text}"
                    );
                }
            }
            _ => {}
        }
    }
    (design, report.properties)
}

fn list_verdicts(results: &[PropertyResult]) -> Vec<&'static str> {
    let get_name = |result: &PropertyResult| match result.verdict {
        Verdict::Proved(_) => "proved",
        Verdict::Failed(_) => "failed",
        Verdict::Unknown(_) => "unknown",
    };
    results.iter().map(get_name).collect()
}

#[test]
fn abstraction_and_expansion_agree() {
    let mut prophecy_proof_count = 0;
    for seed in list_seeds(50) {
        let text = generate_model(seed, select_features(seed));
        let options = Options { slice: 2000, ..Options::default() };
        let expected = list_verdicts(&check_model(&text, u64::MAX, &options).1);
        assert_eq!(list_verdicts(&check_model(&text, 0, &options).1), expected, "seed {seed}\n{text}");

        // Without the fallback a property may stay unknown.
        let (design, results) =
            check_model(&format!("{text}{LARGE_ARRAY}"), 0, &Options { max_depth: Some(12), ..options });
        let actual = list_verdicts(&results);
        let agrees = actual.iter().zip(&expected).all(|(actual, expected)| actual == expected || *actual == "unknown");
        assert!(agrees, "seed {seed}: {actual:?}\n{text}");
        let addresses = &design.lowered.as_ref().unwrap().abstraction().addresses;
        let has_prophecy = addresses.iter().any(|address| matches!(address, TrackedAddress::Prophecy(_)));
        prophecy_proof_count += usize::from(has_prophecy && actual.contains(&"proved"));
    }
    assert!(prophecy_proof_count > 0, "{prophecy_proof_count}");
}

/// Any description that is applicable must be sound, not only those that refinement chooses.
#[test]
fn random_abstractions_keep_every_failure() {
    let mut prophecy_count = 0;
    for seed in list_seeds(60) {
        let text = generate_model(seed, Features { justice: false, ..select_features(seed) });
        let (model, mut random) = (btor::parse(text.as_bytes()).unwrap().simplify(), fastrand::Rng::with_seed(seed));
        let mut abstraction = Abstraction { max_expanded_bits: 0, addresses: Vec::new() };
        for _ in 0..60 {
            let [node, condition] = [(); 2].map(|()| NodeId::new(random.usize(..model.node_count())));
            let trigger = Vec::from_iter((random.u8(..4) > 0).then(|| (condition, random.bool())));
            let is_prophecy = random.u8(..8) > 0;
            let prophecy = TrackedAddress::Prophecy(Prophecy { access: node, trigger, delay: random.usize(..3) });
            let address = if is_prophecy { prophecy } else { TrackedAddress::Frozen(node) };
            if abstraction.is_applicable(&model, &address) {
                abstraction.addresses.push(address);
                prophecy_count += usize::from(is_prophecy);
            }
        }
        let options = Options { engine: EngineKind::Bmc, max_depth: Some(5), ..Options::default() };
        let expected = check_model(&text, u64::MAX, &options).1;
        let circuit = verify::rebuild_abstraction(&model, &abstraction).unwrap();
        let actual = latchproof::check(circuit, options.clone()).unwrap().properties;
        for (actual, expected) in
            actual.iter().zip(&expected).filter(|pair| matches!(pair.1.verdict, Verdict::Failed(_)))
        {
            let is_kept = matches!(actual.verdict, Verdict::Failed(_)) && actual.depth <= expected.depth;
            assert!(is_kept, "seed {seed}\n{abstraction}{text}");
        }
        check_abstraction(&text, abstraction, &options);
    }
    assert!(prophecy_count >= 60, "{prophecy_count}");
}

#[test]
fn bmc_over_arrays_finds_exactly_the_shortest_failures() {
    let mut found_count = 0;
    for seed in list_seeds(100) {
        let text = generate_model(seed, Features { justice: false, ..select_features(seed) });
        let options = Options { engine: EngineKind::Bmc, max_depth: Some(5), ..Options::default() };
        let expected = check_model(&text, u64::MAX, &options).1;
        let actual = check_model(&format!("{text}{LARGE_ARRAY}"), 0, &options).1;
        let summarise = |result: &PropertyResult| match result.verdict {
            Verdict::Proved(_) => (false, Some(5)),
            _ => (matches!(result.verdict, Verdict::Failed(_)), result.depth),
        };
        assert_eq!(
            Vec::from_iter(actual.iter().map(summarise)),
            Vec::from_iter(expected.iter().map(summarise)),
            "seed {seed}\n{text}"
        );
        found_count += actual.iter().filter(|result| result.engine == Some("array-bmc")).count();
    }
    assert!(found_count >= 10, "{found_count}");
}

#[test]
fn checker_refuses_an_address_that_changes_and_tells_circuits_apart() {
    let text = "1 sort bitvec 16\n2 sort array 1 1\n3 state 1 fixed\n4 next 1 3 3\n5 state 1 varying\n6 next 1 5 -5\n7 state 2";
    let model = btor::parse(text.as_bytes()).unwrap().simplify();
    let rebuild = |node: NodeId| {
        let abstraction = Abstraction { addresses: vec![TrackedAddress::Frozen(node)], ..Abstraction::default() };
        verify::rebuild_abstraction(&model, &abstraction)
    };
    let (circuit, coarser) = (rebuild(model.states[0].node).unwrap(), Lowered::new(model.clone()).unwrap());
    let mut mutated = (*circuit).clone();
    mutated.latches[0].next = !mutated.latches[0].next;
    let comparisons =
        [&*circuit, &mutated, coarser.circuit()].map(|other| verify::are_structurally_equal(&circuit, other));
    assert_eq!(comparisons, [true, false, false]);
    assert!(rebuild(model.states[1].node).is_err());
}
