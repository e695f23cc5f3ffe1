//! A suite never passes a stale or partial result.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::verilog::has_yosys;
use crate::*;

const PROVED: &str = "aag 0 0 0 0 0 1\n0\n";
const FAILED: &str = "aag 0 0 0 0 0 1\n1\n";
/// Its constraint is false.
const VACUOUS: &str = "aag 0 0 0 0 0 1 1\n1\n0\n";
const UNREADABLE: &str = "aag 1";

fn is_reused(directory: &TestDirectory, arguments: &str) -> bool {
    directory.run(&format!("suite {arguments} --out out")).stdout.contains("kept from an earlier run")
}

#[test]
fn shards_merge_into_one_baseline_and_an_empty_shard_is_an_error() {
    let directory = TestDirectory::new();
    directory.write("models/a.aag", PROVED);
    directory.write("models/b.aag", PROVED);
    for shard in ["1/2", "2/2", "1/2"] {
        directory.run(&format!("suite models --shard {shard} --save-baseline baseline"));
    }
    assert_eq!(directory.read("baseline"), "latchproof baseline 1\na.aag\tb0\tproved\nb.aag\tb0\tproved\n");
    assert_eq!(directory.run("suite models --shard 3/3").status, 2);

    directory.run("suite models/a.aag --save-baseline baseline");
    assert!(!directory.read("baseline").contains("b.aag") && directory.read("baseline.old").contains("b.aag"));
}

#[test]
fn new_failures_new_errors_and_vacuous_proofs_are_regressions() {
    let directory = TestDirectory::new();
    for (line, model, expected) in [
        ("", FAILED, "new failure: m.aag b0: failed"),
        ("", UNREADABLE, "new error: m.aag *: error"),
        ("m.aag\tb0\tunknown", FAILED, "new failure: m.aag b0: was unknown, is failed"),
        ("m.aag\tb0\tproved", VACUOUS, "vacuous: m.aag b0: was proved, is vacuous"),
    ] {
        directory.write("baseline", format!("latchproof baseline 1\n{line}"));
        directory.write("m.aag", model);
        let output = directory.run("suite m.aag --baseline baseline");
        assert!(output.status == 1 && output.stdout.contains(expected), "{}", output.stdout);
    }
}

#[test]
fn a_vacuous_proof_is_marked_in_every_format() {
    let directory = TestDirectory::new();
    directory.write("models/proved.aag", PROVED);
    directory.write("models/vacuous.aag", VACUOUS);
    assert!(parse_json(&directory.run("check models/vacuous.aag --json"))["properties"][0]["vacuous"].is_string());
    assert!(parse_json(&directory.run("check models/proved.aag --json"))["properties"][0].get("vacuous").is_none());

    // Saving over a version 1 baseline migrates it.
    directory.write("baseline", "latchproof baseline 1\nproved.aag\tb0\tproved\nvacuous.aag\tb0\tproved\n");
    directory.run("suite models --save-baseline baseline --junit junit.xml");
    assert!(directory.read("junit.xml").contains("<skipped message=\"vacuous: "));
    let fixture = directory.copy("formats/2/models.baseline", "fixture");
    assert_eq!(directory.read("baseline"), fs::read_to_string(fixture).unwrap());
    assert_eq!(directory.run("suite models --baseline fixture").status, 0);
}

#[test]
fn errors_do_not_replace_the_lines_of_a_baseline() {
    let directory = TestDirectory::new();
    directory.write("models/a.aag", PROVED);
    directory.write("models/b.aag", FAILED);
    directory.run("suite models --save-baseline baseline");
    let expected = directory.read("baseline");
    for model in ["models/b.aag", "models/a.aag"] {
        directory.write(model, UNREADABLE);
        assert_eq!(directory.run("suite models --save-baseline baseline").status, 2);
        assert_eq!(directory.read("baseline"), expected);
    }
}

#[test]
fn a_result_is_not_reused_after_a_helper_or_a_program_has_changed() {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "m.aag");
    directory.write("helped.toml", "options = ['--helper', 'helpers']");
    directory.write("external.toml", "command = ['./checker']\nproved = { status = 20 }");
    for (tool, dependency, versions) in [
        ("helped.toml", "helpers", ["count <= 9", "count <= 10"]),
        ("external.toml", "checker", ["#!/bin/sh\nexit 20", "#!/bin/sh\nexit 10"]),
    ] {
        for content in versions {
            fs::set_permissions(directory.write(dependency, content), fs::Permissions::from_mode(0o755)).unwrap();
            assert_eq!(
                [(); 2].map(|()| is_reused(&directory, &format!("m.aag --tool {tool}"))),
                [false, true],
                "{content}"
            );
        }
    }
}

#[test]
fn a_result_is_not_reused_after_a_kill_or_without_yosys() {
    let directory = TestDirectory::new();
    directory.write("m.aag", PROVED);
    directory.write("killed.toml", "command = ['sh', '-c', 'kill -9 $$']");
    directory.write("top.sv", "module top(input a);\nalways @* assert (a);\nendmodule\n");
    directory.write("no_yosys.toml", "environment = { PATH = '' }");
    for arguments in ["m.aag --tool killed.toml", "top.sv --tool no_yosys.toml"] {
        assert_eq!([(); 2].map(|()| is_reused(&directory, arguments)), [false, false], "{arguments}");
    }
}

#[test]
fn designs_in_a_directory_are_checked_and_depend_on_their_includes() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    directory.write("rtl/top.sv", "module top(input a);\n`include \"properties.svh\"\nendmodule\n");
    directory.write("rtl/buffer.sv", "module buffer(input a, output b);\nassign b = a;\nendmodule\n");
    directory.write("rtl/package.sv", "package constants;\nlocalparam WIDTH = 1;\nendpackage\n");
    for (condition, expected) in [("a || !a", 0), ("a", 1)] {
        directory.write("rtl/properties.svh", format!("always @* assert ({condition});\n"));
        let output = directory.run("suite rtl --out out");
        assert!(output.status == expected && output.stderr.contains("skipped buffer.sv"), "{}", output.stdout);
    }
    assert!(is_reused(&directory, "rtl"));
}

#[test]
fn linked_directories_are_searched() {
    let directory = TestDirectory::new();
    directory.write("models/a.aag", PROVED);
    directory.write("elsewhere/b.aag", FAILED);
    symlink("../elsewhere", directory.path("models/linked")).unwrap();
    symlink(".", directory.path("models/cycle")).unwrap();
    let output = directory.run("suite models");
    assert!(output.stdout.contains("linked/b.aag") && output.stdout.contains("2 models"), "{}", output.stdout);
}

#[test]
fn a_failure_beside_an_unknown_counts_as_a_failure() {
    let directory = TestDirectory::new();
    directory.write("m.aag", "aag 1 0 1 0 0 2\n2 3\n1\n2\n");
    directory.write("optimist.toml", "command = ['true']\nproved = { status = 0 }");
    let output = directory.run("suite m.aag --engine bmc --max-depth 0 --out ours");
    assert!(output.stdout.contains("1 failed, 1 unknown)") && output.stdout.contains("1 models: 0 proved, 1 failed"));
    directory.run("suite m.aag --tool optimist.toml --out theirs");
    let output = directory.run("compare ours theirs");
    assert!(output.status == 1 && output.stdout.starts_with("CONTRADICTION: m.aag"), "{}", output.stdout);
}

#[test]
fn junit_has_no_character_that_xml_forbids() {
    let directory = TestDirectory::new();
    directory.write("m.aag", format!("{PROVED}b0 a\u{ffff}b\u{fffe}\n"));
    directory.run("suite m.aag --junit junit.xml");
    assert!(directory.read("junit.xml").contains("name=\"a\u{fffd}b\u{fffd}\""));
}
