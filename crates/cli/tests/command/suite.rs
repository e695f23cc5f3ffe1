//! `suite`, `compare` and the stored formats.

use std::os::unix::ffi::OsStrExt;

use crate::*;

fn setup_models() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("counter_safe.aag", "models/the counter.AAG");
    directory.copy("counter_unsafe.aag", "models/deep/bug.aag");
    for extension in ["aig", "aim", "ywa"] {
        directory.copy(&format!("yosys/fifo_bug.{extension}"), format!("models/fifo.{extension}"));
    }
    directory
}

fn read_stored_fixture(name: &str) -> String {
    fs::read_to_string(get_fixture_directory().join("formats/1").join(name)).unwrap()
}

#[test]
fn a_baseline_is_the_same_for_any_jobs_and_shards() {
    let directory = setup_models();
    for jobs in [1, 3] {
        assert_eq!(directory.run(&format!("suite models --jobs {jobs} --save-baseline saved")).status, 1);
        assert_eq!(directory.read("saved"), read_stored_fixture("models.baseline"));
    }
    for shard in 1..=3 {
        assert_eq!(directory.run(&format!("suite models --shard {shard}/3 --out out --baseline saved")).status, 0);
    }
    assert!(
        directory.run("suite models --out out --save-baseline merged").stdout.contains("3 kept from an earlier run")
    );
    assert_eq!(directory.read("merged"), read_stored_fixture("models.baseline"));
    assert_eq!(directory.run("verify models/deep/bug.aag out/deep/bug.aag.trace").status, 0);
}

#[test]
fn regressions_are_named_and_other_changes_are_listed_separately() {
    let directory = setup_models();
    directory.write("baseline", add_bom_and_crlf(&read_stored_fixture("models.baseline")));
    let changes = |options: &str| {
        let output =
            directory.run(&format!("suite models -q --out out --baseline baseline --junit junit.xml {options}"));
        (
            output.status,
            output.stdout.lines().filter(|line| line.starts_with("  ")).map(str::trim).collect::<Vec<_>>().join("; "),
        )
    };
    assert_eq!(changes(""), (0, String::new()));
    assert_eq!(
        changes("--engine bmc --max-depth 9")
            .1
            .matches("lost: the counter.AAG count_is_15: was proved, is unknown")
            .count(),
        1
    );

    directory.write(Path::new("models").join(std::ffi::OsStr::from_bytes(b"\xe9<.aag")), "aag 0 0 0 1 0\n0\n");
    assert_eq!(changes(""), (0, "new: \\xe9<.aag b0: proved".into()));
    let unsafe_under_the_old_name = fs::read_to_string(get_fixture_directory().join("counter_unsafe.aag"))
        .unwrap()
        .replace("count_is_9", "count_is_15");
    directory.write("models/the counter.AAG", unsafe_under_the_old_name);
    directory.write("models/deep/bug.aag", "aag 1");
    let (status, listed) = changes("");
    assert!(status == 1 && listed.starts_with("flipped: the counter.AAG count_is_15: was proved, is failed; lost: deep/bug.aag count_is_9: was failed, is error"), "{listed}");
    assert!(
        directory.read("junit.xml").matches("<failure ").count() == 2
            && directory.read("junit.xml").contains("\\xe9&lt;.aag")
    );
    fs::remove_file(directory.path("models/deep/bug.aag")).unwrap();
    assert!(changes("").1.contains("missing: deep/bug.aag count_is_9: was failed"));
}

#[test]
fn lists_may_have_bom_and_crlf() {
    let directory = setup_models();
    directory.write("models/list.txt", add_bom_and_crlf("# all\nthe counter.AAG\n\ndeep\nfifo.aig"));
    assert_eq!(directory.run("suite models/list.txt --baseline formats").status, 2);
    directory.run("suite models/list.txt --save-baseline saved");
    assert_eq!(directory.read("saved"), read_stored_fixture("models.baseline"));
    directory.write("list", "models\ngone.aig");
    assert!(directory.run("suite list").stderr.contains("list: line 2: gone.aig"));
}

#[test]
fn stored_proofs_save_time_and_are_not_trusted() {
    let directory = setup_models();
    directory.write("baseline", read_stored_fixture("models.baseline"));
    let engines = |model: &str| {
        let report = parse_json(&directory.run(&format!("check models/{model} --proofs proofs --json")));
        report["properties"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|property| property["engine"] == "stored" && property["verified"] == true)
            .count()
    };
    assert_eq!(directory.run("suite models --proofs proofs --baseline baseline").status, 0);
    assert_eq!(engines("fifo.aig"), 5);
    for (invariant, trace) in [("0", "1\nb2\n\n.\n"), ("count <= 4", "\u{0}\u{1}"), ("((", "")] {
        directory.write("proofs/fifo.aig.invariant", invariant);
        directory.write("proofs/fifo.aig.trace", trace);
        assert_eq!(directory.run("suite models --proofs proofs --baseline baseline").status, 0);
    }
    directory.write("proofs/fifo.aig.invariant", "version 2\n");
    assert!(directory.run("check models/fifo.aig --proofs proofs").stderr.contains("has version 2"));
}

#[test]
fn the_first_version_of_each_format_is_read_and_a_later_one_is_refused() {
    let output = run("verify yosys/fifo.aig formats/1/fifo.invariant", &[]);
    assert_eq!(output.status, 0, "{}", output.stdout);
    assert!(run("compare formats/1/results formats/1/results", &[]).stdout.contains("3 solved"));
    let directory = setup_models();
    directory.write("baseline", "latchproof baseline 3\n");
    directory.write("out/fifo.aig.result.json", "{\"schema\": 3}");
    for line in ["suite models --baseline baseline", "suite models --out out", "compare out out"] {
        let output = directory.run(line);
        assert!(
            output.status == 2 && output.stderr.contains("has version 3; this latchproof knows only 1"),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn another_tool_is_run_and_contradictions_come_first() {
    let directory = setup_models();
    let tool = "command = ['sh', '-c', 'grep -q is_15 {model} && kill -9 $$; exit 20']\nproved = { status = 20 }\n";
    directory.write("optimist.toml", add_bom_and_crlf(tool));
    assert!(
        directory
            .run("suite models --tool optimist.toml --out a")
            .stdout
            .contains("2 proved, 0 failed, 0 unknown, 1 error")
    );
    directory.write("pdr.toml", "options = ['--engine', 'pdr', '--threads', '2']");
    directory.run("suite models --tool pdr.toml --out b");
    let output = directory.run("compare a b --plots plots");
    assert!(
        output.status == 1
            && output.stdout.starts_with("CONTRADICTION: deep/bug.aag\n")
            && output.stdout.contains("B: pdr: 3 solved"),
        "{}",
        output.stdout
    );
    assert!(
        directory.read("plots/cactus.svg").contains("optimist")
            && directory.read("plots/scatter.svg").contains("seconds of pdr")
    );
}

#[test]
fn the_metric_skips_unsolved_models_and_doubles_the_limit() {
    let directory = TestDirectory::new();
    for (model, times) in [("one", [3.9, 0.9]), ("two", [25.0, 25.0]), ("three", [25.0, 3.91])] {
        for (side, seconds) in ["a", "b"].into_iter().zip(times) {
            let mut record: Value = serde_json::from_str(&read_stored_fixture("results/fifo.aig.result.json")).unwrap();
            (record["seconds"], record["limit"]) = (seconds.into(), 20.into());
            directory.write(format!("{side}/{model}.result.json"), record.to_string());
        }
    }
    let stdout = directory.run("compare a b").stdout;
    assert!(
        stdout.contains("B is 6.32 times")
            && stdout.contains("1 solved, PAR-2 27.97 s")
            && stdout.contains("2.58 to 15.52"),
        "{stdout}"
    );
}

#[test]
fn nothing_outlives_a_suite_that_is_killed() {
    let directory = setup_models();
    // The grandchild holds a pipe open for as long as it lives.
    assert!(Command::new("mkfifo").arg(directory.path("pipe")).status().unwrap().success());
    let tool = format!(
        "command = ['sh', '-c', 'sleep 600 > \"$PIPE\"; true']\nenvironment = {{ PIPE = {:?} }}",
        directory.path("pipe")
    );
    directory.write("slow.toml", tool);
    let mut suite = directory.build_command("suite models --tool slow.toml --jobs 1").spawn().unwrap();
    let mut pipe = fs::File::open(directory.path("pipe")).unwrap();
    suite.kill().and_then(|()| suite.wait()).unwrap();
    assert_eq!(std::io::copy(&mut pipe, &mut std::io::sink()).unwrap(), 0);
    assert!(directory.run("suite models --tool slow.toml --timeout 0.05").stdout.contains("3 unknown"));
}
