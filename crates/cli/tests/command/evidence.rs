//! Evidence is valid in the form in which it is written.

use crate::verilog::has_yosys;
use crate::*;

/// The latch is 0 in step 0 and then 1. `b0` and `j0` hold, and `b1` and `j1` fail.
const MIXED_MODEL: &str = "aag 1 0 1 0 0 2 0 2\n2 1\n0\n2\n1\n1\n3\n2\n";

#[test]
fn a_partial_certificate_comes_with_its_submodel() {
    let directory = TestDirectory::new();
    directory.write("m.aag", MIXED_MODEL);
    let output = directory.run("check m.aag --certificate proof.aag");
    assert!(output.stderr.contains("covers 2 of 4 properties; its model is proof.model.aag"), "{}", output.stderr);
    assert_eq!(
        directory.run("verify proof.model.aag proof.aag").stdout,
        "valid: the witness circuit proves 2 properties\n"
    );
    assert_eq!(directory.run("verify m.aag proof.aag --property b0 --property j0").status, 0);
    assert_eq!(directory.run("verify m.aag proof.aag --property j1").stdout, "invalid: the liveness check fails\n");
    assert_eq!(directory.run("verify m.aag proof.aag").status, 1);

    // A complete certificate has no sub-model, and the earlier one is retired.
    directory.copy("counter_safe.aag", "m.aag");
    directory.run("check m.aag --certificate proof.aag");
    assert!(!directory.path("proof.model.aag").exists() && directory.path("proof.model.aag.old").exists());
}

#[test]
fn verify_names_the_justice_properties_that_it_has_not_checked() {
    let directory = TestDirectory::new();
    directory.write("m.aag", MIXED_MODEL);
    directory.run("check m.aag --property b0 --certificate proof.aag --invariant proof");
    for evidence in ["proof.aag", "proof"] {
        let output = directory.run(&format!("verify m.aag {evidence} --property b0"));
        assert!(output.stdout.ends_with("proves 1 property; not checked: j0, j1\n"), "{}", output.stdout);
    }
}

#[test]
fn each_ranking_obligation_is_checked() {
    let directory = TestDirectory::new();
    // The latch is 0 and then 1, or toggles. Its negation is the justice signal.
    let [rising, toggling] = ["2 1", "2 3"].map(|latch| format!("aag 1 0 1 0 0 0 0 1\n{latch}\n1\n3\n"));
    // Two justice signals, of which each is true in every other step.
    let alternating = "aag 1 0 1 0 0 0 0 1\n2 3\n2\n2\n3\n".to_owned();
    // A latch that counts 0, 1, 2, 0, with the justice signal 1.
    let cycling = "aag 3 0 2 0 1 0 0 1\n2 6\n4 2\n1\n1\n6 5 3\n".to_owned();
    for (model, witness, expected) in [
        (&rising, "aag 3 1 1 0 1 0 0 1\n2\n4 1\n1\n6\n6 5 2\nl0 < 2\n", "valid: the witness circuit proves 1 property"),
        (&rising, "aag 1 0 1 0 0 0 0 1\n2 1\n1\n0\n", "invalid: the liveness check fails"),
        (&toggling, "aag 3 1 1 0 1 0 0 1\n2\n4 5\n1\n6\n6 5 2\nl0 < 2\n", "invalid: the decrease check fails"),
        (&alternating, "aag 1 0 1 0 0 0 0 1\n2 3\n2\n2\n3\n", "invalid: the stable check fails"),
        // The signal is quiet if the first state is the successor of the second.
        (
            &cycling,
            "aag 14 2 2 0 10 1 0 1\n2\n4\n6 10\n8 6\n12\n1\n29\n10 9 7\n12 8 6\n14 5 3\n16 14 7\n18 15 6\n20 8 3\n\
             22 9 2\n24 19 17\n26 23 21\n28 26 24\nl0 < 2\nl1 < 4\n",
            "invalid: the closure check fails",
        ),
    ] {
        directory.write("m.aag", model);
        directory.write("witness.aag", witness);
        assert_eq!(directory.run("verify m.aag witness.aag").stdout.trim_end(), expected, "{witness}");
    }
}

#[test]
fn hwmcc_certifies_liveness_and_takes_the_search_options() {
    let directory = TestDirectory::new();
    directory.write("m.aag", "aag 1 0 1 0 0 0 0 1\n2 1\n1\n3\n");
    assert_eq!(directory.run("hwmcc m.aag trace proof.aig --threads 1").stdout, "unsat\n");
    assert_eq!(directory.run("verify m.aag proof.aig").status, 0);
    directory.copy("counter_safe.aag", "m.aag");
    let output = directory.run("hwmcc m.aag trace proof.aig --engine bmc --max-depth 3");
    assert_eq!((output.status, output.stdout.as_str()), (3, "unknown\n"));
    let output = directory.run("sby --engine induction --max-depth 3 --witness m.aag");
    assert_eq!((output.status, output.stdout.as_str()), (3, ""));
}

#[test]
fn x_in_the_first_state_is_the_reset_value() {
    let directory = TestDirectory::new();
    // The latches reset to 1 and to the input. The bad state is that both are 1.
    directory.write("m.aag", "aag 4 1 2 0 1 1\n2\n4 4 1\n6 6 2\n8\n8 6 4\n");
    directory.write("trace", "1\nb0\nxx\n1\n.\n");
    assert_eq!(directory.run("verify m.aag trace").stdout, "valid: b0 fails in step 0\n");
}

#[test]
fn cadical_options_in_the_environment_are_harmless() {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "m.aag");
    for line in ["check m.aag", "check m.aag --engine pdr --sat cadical"] {
        let output = wait_for_output(directory.build_command(line).env("CADICAL_FACTOR", "1").spawn().unwrap());
        assert_eq!((output.status, output.stderr.as_str()), (0, ""), "{line}");
    }
}

#[test]
fn reduce_drops_covers() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    directory.write(
        "top.sv",
        "module top(input a);\nalways @* begin\nc: cover (a);\nt: assert (a || !a);\nend\nendmodule\n",
    );
    assert!(directory.run("reduce top.sv -o reduced.aag").stderr.contains("has no covers"));
    let output = directory.run("check reduced.aag");
    assert!(output.status == 0 && output.stdout.starts_with("b0 t: proved"), "{}", output.stdout);
}
