//! `check` and `verify` on AIGER evidence.

use crate::*;

fn read_table(path: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(get_fixture_directory().join(path)).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// Checks each corner case with these options, and runs `verify` on the evidence that is written.
fn check_corners(options: &str) {
    let temp_directory = tempfile::tempdir().unwrap();
    let (trace, certificate) = (temp_directory.path().join("the trace"), temp_directory.path().join("proof.AAG"));
    let invariant = temp_directory.path().join("invariant");
    let is_bounded = options.contains("--max-depth");
    for rows in read_table("corners/expected.tsv").chunk_by(|left, right| left[0] == right[0]) {
        let model = format!("corners/{}", rows[0][0]);
        let output = run(
            &format!("check {model} --json {options} --trace"),
            &[&trace, "--certificate".as_ref(), &certificate, "--invariant".as_ref(), &invariant],
        );
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        let results = report["properties"].as_array().unwrap();
        assert_eq!(results.len(), rows.len(), "{model}");
        let (mut claimed, mut justice_claimed) = (String::new(), String::new());
        for (row, result) in rows.iter().zip(results) {
            let (id, verdict, depth) = (&row[1], &row[2], row[3].parse::<u64>().ok());
            let may_be_unknown = is_bounded && verdict == "proved" && result["verdict"] == "unknown";
            assert!(
                result["id"] == **id
                    && (may_be_unknown || (result["verdict"] == **verdict && result["verified"] == true)),
                "{model}: {result}"
            );
            if depth.is_some() {
                assert!(
                    result["depth"].as_u64() == depth || (result["depth"].as_u64() > depth && !is_bounded),
                    "{model}: {result}"
                );
            }
            if result["verdict"] == "proved" {
                *(if id.starts_with('b') { &mut claimed } else { &mut justice_claimed }) +=
                    &format!(" --property {id}");
            }
        }
        let any = |verdict: &str| results.iter().any(|result| result["verdict"] == verdict);
        assert_eq!(
            output.status,
            if any("failed") {
                1
            } else if any("unknown") {
                3
            } else {
                0
            },
            "{model}"
        );
        assert_eq!((trace.exists(), certificate.exists()), (any("failed"), any("proved")), "{model}");
        assert!(!invariant.exists() || run(&format!("verify {model}{claimed}"), &[&invariant]).status == 0, "{model}");
        assert!(!trace.exists() || run(&format!("verify {model}"), &[&trace]).status == 0, "{model}");
        assert!(
            !certificate.exists()
                || run(&format!("verify {model}{claimed}{justice_claimed}"), &[&certificate]).status == 0,
            "{model}"
        );
    }
}

#[test]
fn corners_with_pdr() {
    check_corners("--engine pdr --sat kernel --threads 1");
    check_corners("--engine pdr --sat varisat");
}

#[test]
fn corners_with_interpolation() {
    check_corners("--engine interpolation");
    check_corners("--engine interpolation --sat varisat --threads 1");
}

#[test]
fn corners_with_the_other_engines() {
    for options in ["", "--engine explicit", "--engine bmc --max-depth 110", "--engine induction --max-depth 110"] {
        check_corners(options);
    }
}

#[test]
fn broken_files_are_reported_with_name_location_and_cause() {
    let causes = [
        ("binary_first_delta", "negative literal"),
        ("binary_m_is", "must be I + L + A = 3"),
        ("binary_overlong", "too long"),
        ("binary_truncated", "ends after 1 of 2 binary gates"),
        ("btor2", "BTOR2"),
        ("combinational_cycle", "combinational cycle"),
        ("constant_as_latch", "constant literal 0"),
        ("cyclic_resets", "is cyclic"),
        ("empty_file", "empty"),
        ("gate_defined_twice", "literal 6 is defined twice"),
        ("gate_missing_operand", "2 numbers, but a gate needs 3"),
        ("gate_not_numeric", "not a number"),
        ("gate_reads_itself", "combinational cycle"),
        ("header_not_numeric", "not a number"),
        ("header_number_overflow", "64 bits"),
        ("header_too_few", "has 3 numbers"),
        ("huge_input_count", "ends after 1 of 999999999 inputs"),
        ("justice_size", "ends after 1 of 2000000000"),
        ("literal_above_m", "literal 6 is above 5"),
        ("literal_overflow", "literal 4294967298 is above"),
        ("m_too_small", "less than I + L + A = 4"),
        ("negative_literal", "is negative"),
        ("odd_input", "odd literal 3"),
        ("reset_to_own_negation", "is cyclic"),
        ("symbol_index", "`l1` is out of range"),
        ("truncated_in", "the file ends after"),
        ("undefined_gate", "nothing defines literal 4"),
        ("undefined_reset", "nothing defines literal 6"),
        ("verilog", "Verilog"),
        ("wrong_magic", "`agg`, not"),
    ];
    for row in read_table("corners/malformed/causes.tsv") {
        let output = run(&format!("check corners/malformed/{}", row[0]), &[]);
        let (_, cause) = causes.iter().find(|(start, _)| row[0].starts_with(start)).unwrap();
        let has_location = ["line", "byte"].iter().any(|unit| output.stderr.contains(&format!("{}: {unit} ", row[0])));
        assert!(
            output.status == 2 && output.stdout.is_empty() && has_location && output.stderr.contains(cause),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_model_with_nothing_to_check_is_no_proof() {
    for entry in fs::read_dir(get_fixture_directory().join("corners/nothing_to_check")).unwrap() {
        let output = run("check", &[&entry.unwrap().path()]);
        assert!(output.status == 2 && output.stderr.contains("nothing to check"), "{}", output.stderr);
    }
}

#[test]
fn a_gzipped_model_can_come_from_standard_input() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&fs::read(get_fixture_directory().join("counter_unsafe.aag")).unwrap()).unwrap();
    let output = run_with_input("check - --engine bmc", &[], &encoder.finish().unwrap());
    assert_eq!(
        (output.status, output.stdout.lines().next().unwrap()),
        (1, "b0 count_is_9: failed in step 9, found by bmc; trace verified")
    );
}

#[test]
fn interpolation_quotes_its_bound_split_and_restarts() {
    let output = run("check counter_safe.aag --engine interpolation --interpolant weakest --threads 1 --json -v", &[]);
    let result = &serde_json::from_str::<Value>(&output.stdout).unwrap()["properties"][0];
    assert_eq!(["bound", "prefix", "restarts"].map(|name| result["statistics"][name].as_u64().unwrap()), [5, 1, 4]);
    assert_eq!(output.stderr.matches("spurious trace").count(), 4);
}

#[test]
fn an_unknown_says_how_deep_is_safe() {
    let output = run("check counter_safe.aag --engine bmc --max-depth 7", &[]);
    assert_eq!(
        (output.status, output.stdout.lines().next().unwrap()),
        (3, "b0 count_is_15: unknown: reached the depth limit of 7; safe up to step 7")
    );
    assert_eq!(run("check counter_safe.aag --max-depth 1 --timeout 600", &[]).stdout.matches("depth limit").count(), 1);
    let output = run("check counter_safe.aag --engine induction --timeout 0.2", &[]);
    assert!(output.status == 3 && output.stdout.contains("the time limit was reached"));
}

#[test]
fn properties_are_picked_by_id_or_name() {
    let output = run("check corners/multi_mixed_verdicts.aag --property b1 --no-verify", &[]);
    assert!(output.status == 0 && output.stdout.starts_with("b1") && output.stdout.contains("not verified\n"));
    assert_eq!(run("check counter_unsafe.aag -q --property count_is_9", &[]).status, 1);
}

#[test]
fn wrong_usage_is_status_2() {
    for options in [
        "--property b1",
        "--engine interpolation --sat kernel",
        "--engine explicit --sat varisat",
        "--threads 0",
        "--timeout soon",
        "--set pdr=off",
    ] {
        let output = run(&format!("check counter_safe.aag {options}"), &[]);
        assert!(output.status == 2 && output.stderr.starts_with("error"), "{options}");
    }
    assert!(run("check missing.aig", &[]).stderr.contains("missing.aig"));
}

#[test]
fn outputs_never_replace_the_model_and_are_validated_before_the_work() {
    let temp_directory = tempfile::tempdir().unwrap();
    let model = temp_directory.path().join("model.aag");
    fs::copy(get_fixture_directory().join("counter_safe.aag"), &model).unwrap();
    for path in [
        temp_directory.path().join("./model.aag"),
        temp_directory.path().join("missing/proof.aig"),
        temp_directory.path().into(),
    ] {
        // Induction would never end on this model.
        let output = run("check --engine induction --certificate", &[&path, &model]);
        assert!(output.status == 2 && output.stderr.contains("cannot write"), "{}", output.stderr);
    }
    assert_eq!(fs::read(model).unwrap(), fs::read(get_fixture_directory().join("counter_safe.aag")).unwrap());
}

#[test]
fn verify_rejects_evidence_for_another_model() {
    let temp_directory = tempfile::tempdir().unwrap();
    let (trace, certificate) = (temp_directory.path().join("trace"), temp_directory.path().join("proof.aig"));
    run("check counter_unsafe.aag --trace", &[&trace]);
    run("check counter_safe.aag --certificate", &[&certificate]);
    let output = run("verify counter_safe.aag", &[&trace]);
    assert_eq!((output.status, output.stdout.as_str()), (1, "invalid: the trace does not violate b0\n"));
    let output = run("verify counter_unsafe.aag", &[&certificate]);
    assert_eq!((output.status, output.stdout.as_str()), (1, "invalid: the safety check fails\n"));

    let saved_on_windows = add_bom_and_crlf(&format!("c a comment\n{}", fs::read_to_string(&trace).unwrap()));
    assert_eq!(run_with_input("verify counter_unsafe.aag -", &[], saved_on_windows.as_bytes()).status, 0);
    let output = run_with_input("verify counter_unsafe.aag -", &[], b"1\nb0\n0000\n2\n.\n");
    assert!(output.status == 2 && output.stderr.contains("line 4"));
}
