//! Limits, signals, and unwritable standard output.

use std::io::{BufRead, BufReader};

use crate::*;

/// Induction never ends on the safe counter.
fn setup_nonterminating_check() -> (TestDirectory, &'static str) {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "m.aag");
    (directory, "check m.aag --engine induction --timeout 600")
}

#[test]
fn a_signal_gives_the_results_so_far() {
    let (directory, nonterminating_check) = setup_nonterminating_check();
    for signal in ["INT", "TERM"] {
        let mut child = directory.build_command(&format!("{nonterminating_check} -v")).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
        progress.find(|line| line.as_ref().unwrap().contains("safe up to step 3"));
        send_signal(&child, signal);
        drop(progress);
        let output = wait_for_output(child);
        assert!(
            output.status == 3
                && output.stdout.contains("it was interrupted; safe up to step")
                && output.stdout.contains("next: "),
            "{}",
            output.stdout
        );
    }
}

#[test]
fn the_limits_cover_loading() {
    let (directory, nonterminating_check) = setup_nonterminating_check();
    let mut child = directory.build_command("check - --timeout 0.05 --json").stdin(Stdio::piped()).spawn().unwrap();
    let _never_closed = child.stdin.take();
    let output = wait_for_output(child);
    assert!(
        output.status == 3 && output.stderr.contains("while it was being loaded") && parse_json(&output)["schema"] == 1
    );
    let output = directory.run(&format!("{nonterminating_check} --memory 1"));
    assert!(output.status == 3 && (output.stdout + &output.stderr).contains("the memory limit"));
    assert!(directory.run(&format!("{nonterminating_check} --max-work 1")).stdout.contains("the work limit"));
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_an_error() {
    let (directory, _) = setup_nonterminating_check();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = wait_for_output(directory.build_command("check m.aag").stdout(writer).spawn().unwrap());
    assert_eq!((closed.status, closed.stderr.as_str()), (0, ""));
    if let Ok(full) = fs::OpenOptions::new().write(true).open("/dev/full") {
        let output = wait_for_output(directory.build_command("check m.aag").stdout(full).spawn().unwrap());
        assert!(output.status == 2 && output.stderr.starts_with("error: standard output"));
    }
}

#[test]
fn no_output_replaces_an_input_and_bad_input_loses_nothing() {
    let (directory, _) = setup_nonterminating_check();
    directory.write("proof", "count <= 9");
    for line in [
        "check m.aag --helper proof --invariant proof",
        "check missing.aag --invariant proof",
        "check m.aag --trace proof --html missing/page",
    ] {
        assert_eq!((directory.run(line).status, directory.read("proof").as_str()), (2, "count <= 9"), "{line}");
    }
}

#[test]
fn a_tiny_file_cannot_declare_a_huge_circuit() {
    let output = run_with_input("check -", &[], b"aig 2000000000 2000000000 0 1 0\n2\n");
    assert!(output.status == 2 && output.stderr.contains("limit"), "{}", output.stderr);
}

#[test]
fn the_verdicts_are_printed_before_the_evidence_and_a_signal_stops_that() {
    let (directory, _) = setup_nonterminating_check();
    // Opening a pipe that has no reader blocks forever.
    assert!(Command::new("mkfifo").arg(directory.path("pipe")).status().unwrap().success());
    let mut child = directory.build_command("check m.aag --json --invariant pipe").spawn().unwrap();
    let json = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(json.contains(r#""verdict":"proved""#));
    send_signal(&child, "TERM");
    assert!(wait_for_output(child).stderr.contains("not written, because it was interrupted: pipe"));
}

#[test]
fn the_timeout_covers_the_evidence_and_reduce() {
    let (directory, _) = setup_nonterminating_check();
    assert!(Command::new("mkfifo").arg(directory.path("pipe")).status().unwrap().success());
    let output = directory.run("check m.aag --engine induction --timeout 1 --html pipe");
    assert!(output.stderr.contains("not written, because the time limit was reached: pipe"), "{}", output.stderr);
    assert_eq!(directory.run("reduce pipe --timeout 0.05").status, 3);
}

#[test]
#[cfg(target_os = "linux")]
fn yosys_counts_towards_the_limits_and_leaves_no_directory() {
    use std::os::unix::fs::PermissionsExt;
    let directory = TestDirectory::new();
    directory.write("top.sv", "module top(input a);\nalways @* assert (a);\nendmodule\n");
    // This stand-in holds 150 MB and never ends.
    let script =
        "#!/bin/sh\n[ \"$1\" = -V ] && exec echo Yosys 0.69\nhead -c 150000000 /dev/zero | tail -n 1 | sleep 600\n";
    fs::set_permissions(directory.write("bin/yosys", script), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(directory.path("tmp")).unwrap();
    let search_path = format!("{}:{}", directory.path("bin").display(), std::env::var("PATH").unwrap());
    for (limit, expected) in [("--memory 100", "the memory limit"), ("--timeout 0.5", "the time limit")] {
        let mut command = directory.build_command(&format!("check top.sv -D KEY=1 {limit}"));
        let output =
            wait_for_output(command.env("PATH", &search_path).env("TMPDIR", directory.path("tmp")).spawn().unwrap());
        assert!(output.status == 3 && output.stderr.contains(expected), "{}", output.stderr);
        assert_eq!(fs::read_dir(directory.path("tmp")).unwrap().count(), 0);
    }
}
