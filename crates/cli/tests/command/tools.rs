//! The small commands, and the protocols of other programs.

use crate::*;

/// Whether a model's unrolling is satisfiable, by varisat.
fn can_fail_within(model: &str, depth: u64, property: &str) -> bool {
    let mut solver = varisat::Solver::new();
    solver
        .add_dimacs_cnf(run(&format!("cnf {model} --depth {depth} --property {property}"), &[]).stdout.as_bytes())
        .unwrap();
    solver.solve().unwrap()
}

#[test]
fn the_unrolling_and_the_reduced_circuit_fail_where_the_model_does() {
    let directory = TestDirectory::new();
    for line in fs::read_to_string(get_fixture_directory().join("corners/expected.tsv")).unwrap().lines().skip(1) {
        let [file, property, _, depth, ..] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (model, depth) = (format!("corners/{file}"), depth.parse::<u64>().ok());
        if property.starts_with('b') {
            assert_eq!(can_fail_within(&model, depth.unwrap_or(6), property), depth.is_some(), "{line}");
            assert!(!depth.is_some_and(|depth| depth > 0 && can_fail_within(&model, depth - 1, property)), "{line}");
            run(&format!("reduce {model} -o"), &[&directory.path("reduced.aig")]);
            let result = &parse_json(
                &directory.run(&format!("check reduced.aig --engine explicit --json --property {property}")),
            )["properties"][0];
            assert_eq!(result["depth"].as_u64().filter(|_| result["verdict"] == "failed"), depth, "{line}");
        }
    }
    assert!(run("cnf counter_safe.aag --depth 1", &[]).stdout.contains("c map 3 1 i0 enable\n"));
}

#[test]
fn info_has_sizes_cones_and_names() {
    let stdout = run("info yosys/fifo.aig", &[]).stdout;
    for part in [
        "36 inputs, 32 latches",
        "b0 a_bounded: 3 inputs, 3 latches",
        "c1: no_pop_when_empty",
        "count: register of 3 bits",
    ] {
        assert!(stdout.contains(part), "{stdout}");
    }
}

#[test]
fn hwmcc_prints_one_word_and_writes_the_matching_file() {
    let directory = TestDirectory::new();
    for (model, answer, written, absent) in
        [("counter_unsafe.aag", "sat\n", "trace", "proof.aag"), ("counter_safe.aag", "unsat\n", "proof.aag", "trace")]
    {
        directory.copy(model, "m.aag");
        assert_eq!(directory.run("hwmcc m.aag trace proof.aag").stdout, answer);
        assert!(directory.run(&format!("verify m.aag {written}")).status == 0 && !directory.path(absent).exists());
    }
}

#[test]
fn sby_gets_one_block() {
    let status = |line: &str| run(&format!("sby --witness {line}"), &[]).stdout.lines().next().map(String::from);
    assert_eq!(run("sby --witness counter_safe.aag", &[]).stdout, "0\nb0\n.\n");
    assert_eq!(run("sby --witness yosys/fifo_bug.aig", &[]).stdout.matches('.').count(), 1);
    assert_eq!(status("-e bmc --end 8 counter_unsafe.aag").unwrap(), "2");
    assert_eq!(status("--bmc-max-k 9 -e bmc -v 0 counter_unsafe.aag").unwrap(), "1");
    assert_eq!(status("-e bmc --end 8 missing.aig"), None);
    assert_eq!(run_with_input("sby -", &[], b"aag 1 1 0 1 0\n2\n2\n").stdout, "1\nb0\n0\n1\n.\n");
}

#[test]
fn scheduling_decisions_and_tasks_are_reported() {
    let output = run("check counter_safe.aag --engine pdr --threads 1 --json -vv", &[]);
    assert!(output.stderr.contains("schedule: "), "{}", output.stderr);
    assert!(parse_json(&output)["tasks"].as_object().is_some_and(|tasks| !tasks.is_empty()));
}

#[test]
fn events_are_json_lines() {
    let directory = TestDirectory::new();
    run("check counter_safe.aag --engine pdr --threads 1 --events", &[&directory.path("events")]);
    let events: Vec<Value> = directory.read("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        events.iter().any(|event| event["event"] == "frames" && event["engine"] == "pdr" && event["lemmas"].is_array())
    );
}

#[test]
fn a_design_without_yosys_says_how_to_get_it() {
    let directory = TestDirectory::new();
    directory.copy("yosys/fifo.sv", "fifo.sv");
    let output = wait_for_output(directory.build_command("check fifo.sv").env("PATH", "").spawn().unwrap());
    assert!(
        output.status == 2 && output.stderr.contains("fifo.sv: reading Verilog needs `yosys`"),
        "{}",
        output.stderr
    );
    assert!(run("completions bash", &[]).stdout.contains("--save-baseline"));
}
