//! No command loses a file, and no stale output passes for a new one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::verilog::has_yosys;
use crate::*;

/// Induction never ends on the safe counter.
const NONTERMINATING_CHECK: &str = "check safe.aag --engine induction";

fn setup_counters() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "safe.aag");
    directory.copy("counter_unsafe.aag", "unsafe.aag");
    directory
}

/// The content of each regular file below `root`.
fn read_tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        if entry.file_type().unwrap().is_dir() {
            files.extend(read_tree(&entry.path()));
        } else if entry.file_type().unwrap().is_file() {
            files.insert(entry.path(), fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Starts `line` with `-v`, and sends it `signal` as soon as it reports progress.
fn interrupt_search(directory: &TestDirectory, line: &str, signal: &str) {
    let mut child = directory.build_command(&format!("{line} -v")).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    if progress.any(|line| line.unwrap().contains("safe up to step")) {
        send_signal(&child, signal);
    }
    drop(progress);
    child.wait().unwrap();
}

#[test]
fn a_redirected_standard_stream_is_appended_to() {
    let directory = setup_counters();
    for (line, expected) in [
        ("check unsafe.aag --trace /dev/stdout", "\n1\nb0\n"),
        ("check safe.aag --trace /dev/stdout", "proved"),
        ("check safe.aag -q --invariant /dev/stdout", "count <= 9"),
        ("check safe.aag --engine pdr --events /dev/stderr", "\"event\""),
        ("cnf safe.aag --depth 1 -o /dev/stdout", "p cnf"),
        ("cnf safe.aag --depth 1 -o build.log", "p cnf"),
    ] {
        let log = fs::File::options().append(true).open(directory.write("build.log", "earlier\n")).unwrap();
        directory.build_command(line).stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
        let log = directory.read("build.log");
        assert!(log.starts_with("earlier\n") && log.contains(expected), "{line}: {log}");
    }
}

#[test]
fn a_file_of_another_kind_and_a_read_only_file_are_refused() {
    let directory = setup_counters();
    for name in ["fifo.sv", "fifo.aig", "fifo.aim", "fifo_bug.aig"] {
        directory.copy(&format!("yosys/{name}"), name);
    }
    directory.write("notes", "precious\n");
    fs::set_permissions(directory.write("frozen", "count <= 9\n"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("notes", directory.path("link")).unwrap();
    let expected = read_tree(&directory.path(""));
    for line in [
        "check --vcd fifo.sv safe.aag",
        "check safe.aag --invariant fifo.sv",
        "check safe.aag --invariant notes",
        "check safe.aag --invariant frozen",
        "check safe.aag --trace link",
        "check safe.aag --html notes",
        "check safe.aag --events notes",
        "check safe.aag --certificate unsafe.aag",
        "hwmcc fifo.aig fifo_bug.aig safe.aag",
        "hwmcc fifo.aig new.trace safe.aag",
        "cnf safe.aag --depth 1 -o notes",
        "reduce safe.aag -o unsafe.aag",
        "suite fifo.aig --junit fifo.aim",
        "suite safe.aag --save-baseline notes",
    ] {
        let output = directory.run(line);
        assert!(output.status == 2 && output.stderr.contains("cannot write"), "{line}: {}", output.stderr);
        assert_eq!(read_tree(&directory.path("")), expected, "{line}");
    }
}

#[test]
fn an_included_file_is_refused_even_if_it_is_an_earlier_output() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    let assertions = "// An invariant that latchproof has proved.\nalways @* assert (a || !a);\n";
    directory.write("properties.svh", assertions);
    directory.write("top.sv", "module top(input a);\n`include \"properties.svh\"\nendmodule\n");
    let output = directory.run("check top.sv --invariant properties.svh");
    assert!(output.status == 2 && output.stderr.contains("it is also an input"), "{}", output.stderr);
    assert_eq!(directory.read("properties.svh"), assertions);
}

#[test]
fn links_and_permissions_are_kept() {
    let directory = setup_counters();
    fs::set_permissions(directory.write("target", "count <= 14\n"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("target", directory.path("link")).unwrap();
    assert_eq!(directory.run("check safe.aag --invariant link").status, 0);
    assert!(directory.path("link").is_symlink() && !directory.path("target.old").exists());
    assert_eq!(directory.read("target"), "count <= 9\n");
    assert_eq!(directory.path("target").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_output_without_a_replacement_becomes_name_old() {
    let outputs = "--invariant proof --certificate proof.aag";
    for interruption in ["timeout", "INT", "KILL"] {
        let directory = setup_counters();
        directory.run(&format!("check safe.aag {outputs}"));
        let expected = ["proof", "proof.aag"].map(|name| directory.read(name));
        match interruption {
            "timeout" => assert_eq!(directory.run(&format!("check safe.aag {outputs} --timeout 0")).status, 3),
            signal => interrupt_search(&directory, &format!("{NONTERMINATING_CHECK} {outputs}"), signal),
        }
        assert_eq!(["proof.old", "proof.aag.old"].map(|name| directory.read(name)), expected, "{interruption}");
        assert!(!directory.path("proof").exists() && !directory.path("proof.aag").exists(), "{interruption}");
    }
}

#[test]
fn a_certificate_without_a_comment_is_replaced_and_kept() {
    let directory = setup_counters();
    directory.run("check safe.aag --certificate proof.aag");
    let unmarked = directory.read("proof.aag").replace("c\nlatchproof certificate\n", "");
    directory.write("proof.aag", &unmarked);
    assert_eq!(directory.run("check safe.aag --certificate proof.aag").status, 0);
    assert_eq!(directory.read("proof.aag.old"), unmarked);
}

#[test]
fn random_commands_lose_only_content_that_they_replace() {
    const PATHS: [&str; 10] = [
        "a",
        "b.aag",
        "c.vcd",
        "invariant.old",
        "link",
        "notes",
        "safe.aag",
        "unsafe.aag",
        "proofs/safe.aag.invariant",
        "a",
    ];
    const OPTIONS: [&str; 7] = ["--trace", "--certificate", "--invariant", "--vcd", "--html", "--events", "--helper"];
    let mut write_count = 0;
    for seed in 0..4 {
        let (mut random, directory) = (fastrand::Rng::with_seed(seed), setup_counters());
        directory.write("notes", "some notes\n");
        symlink("a", directory.path("link")).unwrap();
        for _ in 0..25 {
            // An option often gets the path that is named after it, so that earlier outputs are replaced.
            let option = random.choice(OPTIONS).unwrap();
            let first = if random.bool() { &option[2..] } else { random.choice(PATHS).unwrap() };
            let second = random.choice(PATHS).unwrap();
            let model =
                if random.u8(..8) == 0 { "missing.aag" } else { random.choice(["safe.aag", "unsafe.aag"]).unwrap() };
            let outputs = format!("{option} {first} --proofs proofs");
            let before = read_tree(&directory.path(""));
            let line = match random.u8(..12) {
                0 => format!("hwmcc {model} {first} {second}"),
                1 => format!("cnf {model} --depth 1 -o {first}"),
                2 => format!("reduce {model} -o {first}"),
                3 => format!("suite {model} --junit {first} --save-baseline {second}"),
                4 => format!("check {model} {outputs} --timeout 0"),
                5 | 6 if option != "--helper" => format!("{NONTERMINATING_CHECK} {outputs}"),
                _ => format!("check {model} {outputs}"),
            };
            match line.starts_with(NONTERMINATING_CHECK) {
                true => interrupt_search(&directory, &line, random.choice(["INT", "TERM", "KILL"]).unwrap()),
                false => assert_ne!(directory.run(&line).status, 4, "seed {seed}: {line}"),
            }

            let after = read_tree(&directory.path(""));
            write_count += usize::from(after != before);
            for (path, content) in &before {
                let is_named = [first, second].iter().any(|name| directory.path(name.replace("link", "a")) == *path);
                let is_user_file = ["notes", "safe.aag", "unsafe.aag"].iter().any(|name| path.ends_with(name));
                let is_replaced = is_named && !is_user_file && after.contains_key(path);
                let is_kept = content.is_empty() || after.values().any(|other| other == content);
                assert!(is_replaced || is_kept, "seed {seed}: `{line}` lost {}", path.display());
                assert!(!is_user_file || after.get(path) == Some(content), "seed {seed}: {line}");
            }
        }
    }
    assert!(write_count >= 15, "{write_count}");
}
