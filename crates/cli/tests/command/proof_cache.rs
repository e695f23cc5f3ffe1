//! `--proofs` keeps every entry that may still be useful.

use crate::*;

/// Whether each property was solved from the cache.
fn check_with_cache(directory: &TestDirectory, arguments: &str) -> Vec<bool> {
    let report = parse_json(&directory.run(&format!("check {arguments} --proofs proofs --json")));
    report["properties"].as_array().unwrap().iter().map(|property| property["engine"] == "stored").collect()
}

/// The safe counter with `bad_literals` as its properties, where `None` is its own.
fn build_counter(bad_literals: &[Option<u32>]) -> String {
    let text = fs::read_to_string(get_fixture_directory().join("counter_safe.aag")).unwrap();
    let mut circuit = latchproof::aig::read(text.as_bytes()).unwrap();
    let own = circuit.bad_signals()[0];
    circuit.bad = bad_literals.iter().map(|literal| literal.map_or(own, latchproof::aig::Signal::from_code)).collect();
    let mut bytes = Vec::new();
    latchproof::aig::write(&circuit, latchproof::aig::Format::Ascii, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_partial_run_or_an_edited_design_loses_no_lemma() {
    let directory = TestDirectory::new();
    directory.write("m.aag", build_counter(&[None, Some(0)]));
    assert_eq!(check_with_cache(&directory, "m.aag --property b0"), [false]);
    check_with_cache(&directory, "m.aag --property b1");
    assert_eq!(check_with_cache(&directory, "m.aag"), [true, true]);

    // In this design `count` reaches 15, so the cached lemma is false and a trivial proof is stored.
    directory
        .write("m.aag", "aag 4 0 4 0 0 1\n2 1\n4 1\n6 1\n8 1\n0\nl0 count[0]\nl1 count[1]\nl2 count[2]\nl3 count[3]\n");
    check_with_cache(&directory, "m.aag");
    directory.write("m.aag", build_counter(&[None]));
    assert_eq!(check_with_cache(&directory, "m.aag"), [true]);
}

#[test]
fn models_of_one_name_share_a_directory() {
    let directory = TestDirectory::new();
    let models = ["counter_safe.aag", "counter_unsafe.aag", "corners/multi_mixed_verdicts.aag"];
    for is_cached in [false, true] {
        for (index, model) in models.into_iter().enumerate() {
            directory.copy(model, format!("{index}/model.aag"));
            let origins = check_with_cache(&directory, &format!("{index}/model.aag"));
            assert!(!is_cached || origins.iter().all(|&is_stored| is_stored), "{model}");
        }
    }
}

#[test]
fn a_version_1_entry_without_a_tag_is_used() {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "m.aag");
    directory.write("proofs/m.aag.invariant", "version 1\ncount <= 9\n");
    assert_eq!(check_with_cache(&directory, "m.aag"), [true]);
}

#[test]
fn liveness_proofs_are_cached_and_not_trusted() {
    let directory = TestDirectory::new();
    directory.copy("corners/live_holds.aag", "m.aag");
    assert_eq!([(); 2].map(|()| check_with_cache(&directory, "m.aag")), [[false], [true]]);

    // The stored proof is for a latch that rises once, and the second model's latch toggles.
    for (latch, expected_status) in [("2 1", 0), ("2 3", 1)] {
        directory.write("rising.aag", format!("aag 1 0 1 0 0 0 0 1\n{latch}\n1\n3\n"));
        directory.copy("formats/1/rising.aag.liveness", "proofs/rising.aag.liveness");
        let output = directory.run("check rising.aag --proofs proofs --json");
        let is_stored = parse_json(&output)["properties"][0]["engine"] == "stored";
        assert_eq!((output.status, is_stored), (expected_status, expected_status == 0), "{}", output.stderr);
    }
}
