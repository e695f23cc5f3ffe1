//! BTOR2 models, large arrays, and the word-level protocols.

use std::io::Write;

use crate::{CommandOutput, TestDirectory, add_bom_and_crlf, parse_json};

fn copy_fixtures() -> TestDirectory {
    let directory = TestDirectory::new();
    for name in ["scoreboard", "even_words", "register_file"] {
        directory.copy(&format!("btor2/{name}.btor2"), name);
    }
    directory
}

#[track_caller]
fn assert_output(output: CommandOutput, expected_status: i32, expected_text: &str) {
    let text = output.stdout + &output.stderr;
    assert!(output.status == expected_status && text.contains(expected_text), "status {}\n{text}", output.status);
}

#[test]
fn evidence_about_a_large_array_is_written_and_verified() {
    let directory = copy_fixtures();
    let output = directory.run("check scoreboard --json --trace bug.witness --invariant proof.txt --vcd bug.vcd");
    let json = parse_json(&output);
    let verdicts: Vec<_> = json["properties"].as_array().unwrap().iter().map(|result| &result["verdict"]).collect();
    assert_eq!(verdicts, ["proved", "failed", "failed"]);
    assert_output(directory.run("verify scoreboard bug.witness"), 0, "b2 fails in step 0");
    assert_output(directory.run("verify scoreboard proof.txt --property kept"), 0, "valid: the invariant");
    assert_output(directory.run("verify scoreboard proof.txt --property untouched"), 1, "invalid");
    assert!(directory.read("bug.b1.vcd").contains("ram["), "{}", directory.read("bug.b1.vcd"));
    directory.write("other.witness", directory.read("bug.witness").replace("00101010", "00101011"));
    assert_output(directory.run("verify scoreboard other.witness"), 1, "does not violate b1");
}

#[test]
fn a_prophecy_proves_a_property_of_every_word() {
    let directory = copy_fixtures();
    assert_output(directory.run("check even_words --invariant proof.txt --certificate proof.aig"), 0, "proved");
    assert!(directory.read("proof.txt").contains("# arrays: prophecy"));
    assert_output(directory.run("verify even_words proof.txt"), 0, "valid");
    assert_output(directory.run("verify even_words proof.aig"), 0, "valid");
    assert_output(directory.run("check even_words --helper proof.txt"), 0, "proved");
    directory.write("odd_words", directory.read("even_words").replace("12 add", "12 mul"));
    assert_output(directory.run("verify odd_words proof.txt"), 1, "invalid");
    assert_output(directory.run("check odd_words --helper proof.txt"), 1, "failed");
}

#[test]
fn the_proof_cache_restores_the_abstraction() {
    let directory = copy_fixtures();
    assert_output(directory.run("check scoreboard --proofs cache"), 1, "proved");
    let output = directory.run("check scoreboard --proofs cache --json");
    assert!(parse_json(&output)["properties"].as_array().unwrap().iter().all(|result| result["engine"] == "stored"));
    assert_eq!(output.stderr, "");
}

#[test]
fn expressions_index_a_memory_by_a_signal() {
    let directory = copy_fixtures();
    directory.write("shadow.txt", "written -> ram[watched] == shadow\n");
    assert_output(directory.run("check scoreboard --property kept --helper shadow.txt"), 0, "proved");
    let bounds = "total <= 9\nregisters[0] <= 9 && registers[1] <= 9 && registers[2] <= 9\n";
    directory.write("valid.txt", format!("{bounds}registers[(index | 2'd3)] <= 9\n"));
    assert_output(directory.run("verify register_file valid.txt"), 0, "valid");
    directory.write("invalid.txt", format!("{bounds}registers[index & 2'd2] <= 9\n"));
    assert_output(directory.run("verify register_file invalid.txt"), 1, "invalid");
}

#[test]
fn a_lasso_is_a_witness() {
    let directory = copy_fixtures();
    assert_output(directory.run("check register_file --trace bug.witness"), 1, "failed in a loop");
    assert_output(directory.run("verify register_file bug.witness"), 0, "j0 fails in a loop");
}

#[test]
fn the_tools_read_btor2_in_any_encoding() {
    let directory = copy_fixtures();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(add_bom_and_crlf(&directory.read("register_file")).as_bytes()).unwrap();
    directory.write("packed.aig", encoder.finish().unwrap());
    assert_output(directory.run("check packed.aig --property bounded"), 0, "proved");
    assert_output(directory.run("info scoreboard"), 0, "memory ram: 2^64 words of 8 bits, abstracted");
    assert_output(directory.run("cnf register_file --depth 2"), 0, "p cnf");
    assert_output(directory.run("reduce register_file"), 0, "aag ");
    assert_output(directory.run("cnf scoreboard --depth 2"), 2, "too large");
    directory.write("broken", "1 sort bitvec 1\n2 not 1 3\n");
    assert_output(directory.run("check broken"), 2, "broken:2: id 3 is not defined");
}

#[test]
fn hwmcc_and_sby_follow_the_word_level_protocols() {
    let directory = copy_fixtures();
    assert_eq!(directory.run("hwmcc even_words none.witness").stdout, "unsat\n");
    assert_eq!(directory.run("hwmcc scoreboard bug.witness").stdout, "sat\n");
    assert_output(directory.run("verify scoreboard bug.witness"), 0, "valid");

    assert_output(directory.run("sby --witness even_words"), 20, "UNSAT\n");
    assert_output(directory.run("sby -e bmc --end 5 --witness even_words"), 30, "UNKNOWN\n");
    assert_output(directory.run("sby -e bmc --end 5 --witness scoreboard"), 10, "in depth 0\nSAT\nsat\nb2\n#0\n");
    // At a limit, `UNKNOWN` would be taken for a pass.
    let output = directory.run("sby -e bmc --end 1000000 --max-work 1 even_words");
    assert_eq!((output.status, output.stdout.as_str()), (3, ""));
}
