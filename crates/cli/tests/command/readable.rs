//! Names, invariants as text, helpers, waveforms and the page.

use crate::*;

fn setup_fifo() -> TestDirectory {
    let directory = TestDirectory::new();
    for name in ["fifo", "fifo_bug"]
        .iter()
        .flat_map(|stem| ["aig", "aim", "ywa"].map(|extension| format!("{stem}.{extension}")))
    {
        directory.copy(&format!("yosys/{name}"), name);
    }
    directory
}

fn format_verdicts(output: &CommandOutput) -> String {
    let describe =
        |property: &Value| format!("{} {}", property["name"].as_str().unwrap(), property["verdict"].as_str().unwrap());
    parse_json(output)["properties"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ")
}

const FIFO_BUG: &str = "a_bounded failed, a_data failed, a_flags proved, a_idle proved, a_pointers proved";

#[test]
fn the_counter_has_one_invariant_for_every_engine() {
    let directory = TestDirectory::new();
    for engine in [
        "auto",
        "pdr",
        "explicit",
        "interpolation",
        "interpolation --interpolant pudlak",
        "interpolation --interpolant dual",
        "interpolation --interpolant weakest",
        "interpolation --sat varisat",
    ] {
        let output = run(&format!("check counter_safe.aag --engine {engine} --invariant"), &[&directory.path("proof")]);
        assert!(output.stdout.ends_with("  invariant: count <= 9\n"), "{}", output.stdout);
        assert_eq!(directory.read("proof"), "count <= 9\n");
    }
}

#[test]
fn verify_reports_each_condition() {
    for (text, answers, detail) in [
        ("count <= 9", "yes yes yes", "proves 1 property"),
        ("count <= 8", "yes yes NO", "count   8  9"),
        ("count <= 9 || count == 15", "yes NO yes", "count   15"),
        ("count != 0\ncount <= 9", "NO yes NO", "line 1 is false in step 0"),
        ("induction 3\ncount <= 1", "NO yes NO", "line 2 is false in step 2"),
    ] {
        let output = run_with_input("verify counter_safe.aag -", &[], add_bom_and_crlf(text).as_bytes());
        let found: Vec<&str> = output
            .stdout
            .lines()
            .filter_map(|line| Some(line.rsplit_once(": ")?.1))
            .filter(|word| ["yes", "NO"].contains(word))
            .collect();
        assert_eq!((found.join(" "), output.status), (answers.into(), i32::from(answers.contains("NO"))), "{text}");
        assert!(output.stdout.contains(detail), "{}", output.stdout);
    }
    let output = run_with_input("verify counter_safe.aag -", &[], b"\ncuont <= 9");
    assert!(
        output.status == 2 && output.stderr.contains("line 2: the model has no signal `cuont`; did you mean `count`?")
    );
}

#[test]
fn helpers_are_proved_and_never_assumed() {
    let directory = TestDirectory::new();
    let helpers = directory.write("helpers", "count <= 8\ncount != 12\ngone == 1\n");
    for options in ["", "--no-verify"] {
        let output = run(&format!("check counter_unsafe.aag --json {options} --helper"), &[&helpers]);
        let report = parse_json(&output);
        assert_eq!(
            (output.status, &report["helpers"][0]["status"], &report["helpers"][1]["status"]),
            (1, &"false".into(), &"used".into())
        );
        assert!(output.stderr.contains("skipped line 3"));
    }
    // Induction alone cannot prove the counter.
    let output =
        run("check counter_safe.aag --engine induction --helper", &[&directory.write("helpers", "count <= 9")]);
    assert!(output.status == 0 && output.stdout.contains("proved by the helpers"));
    assert_eq!(run("check counter_safe.aag --helper", &[&directory.write("helpers", "gone")]).status, 2);
}

#[test]
fn the_fifo_is_reported_in_its_own_names() {
    let directory = setup_fifo();
    assert_eq!(format_verdicts(&directory.run("check fifo_bug.aig --json --vcd out.vcd --html out.html")), FIFO_BUG);
    let dump = directory.read("out.b0.vcd");
    let mut parser = vcd::Parser::new(dump.as_bytes());
    let header = parser.parse_header().unwrap();
    let [count, idle, holds] = [["top", "count"], ["top", "idle"], ["assertions", "a_bounded"]]
        .map(|path| header.find_var(&path).unwrap().code);
    let mut changes = [count, idle, holds].map(|code| (code, Vec::new()));
    for command in parser.map(Result::unwrap) {
        let (changed, value) = match command {
            vcd::Command::ChangeVector(code, value) => (code, value.to_string()),
            vcd::Command::ChangeScalar(code, value) => (code, value.to_string()),
            _ => continue,
        };
        changes.iter_mut().filter(|(code, _)| *code == changed).for_each(|(_, values)| values.push(value.clone()));
    }
    assert_eq!(changes[0].1.last().unwrap(), "101");
    assert_eq!([&changes[1].1, &changes[2].1], [&["1", "0"]; 2], "idle is stored inverted, and starts at 1");
    assert!(
        directory.path("out.b1.vcd").exists() && directory.read("out.html").contains("<th scope=\"row\">count</th>")
    );

    // One failure has the plain name, and the dumps of the earlier run go.
    assert!(directory.run("check fifo_bug.aig --property a_bounded --vcd out.vcd").stdout.contains("\n  count "));
    assert_eq!(["out.vcd", "out.b0.vcd", "out.b1.vcd"].map(|name| directory.path(name).exists()), [true, false, false]);
    assert!(directory.run("check fifo.aig --property a_bonded").stderr.contains("did you mean `a_bounded`?"));

    directory.run("check fifo.aig --invariant proof");
    assert_eq!(["fifo", "fifo_bug"].map(|model| directory.run(&format!("verify {model}.aig proof")).status), [0, 1]);
    assert_eq!(format_verdicts(&directory.run("check fifo_bug.aig --json --helper proof")), FIFO_BUG);
}

#[test]
fn maps_may_have_bom_and_crlf_but_must_match_the_model() {
    let directory = setup_fifo();
    let clean = directory.run("info fifo_bug.aig").stdout;
    directory.copy("yosys/fifo_bug.aig", "FIFO.TXT");
    for extension in ["aim", "ywa"] {
        directory.write(
            format!("FIFO.{}", extension.to_uppercase()),
            add_bom_and_crlf(&directory.read(&format!("fifo_bug.{extension}"))),
        );
    }
    assert_eq!(directory.run("info FIFO.TXT").stdout.replace("FIFO.TXT", "fifo_bug.aig"), clean);
    directory.write("fifo.aim", b"latch 0 0 caf\xe9\n");
    assert!(directory.run("info fifo.aig").stdout.contains("caf\u{fffd}: register"));
    directory.copy("counter_safe.aag", "fifo_bug.aag");
    let output = directory.run("check fifo_bug.aag");
    assert!(
        output.status == 2 && output.stderr.contains("fifo_bug.aim: line 2: there is no input 1"),
        "{}",
        output.stderr
    );
}

#[test]
fn names_stay_text() {
    let directory = TestDirectory::new();
    directory.write("m.aag", "aag 1 0 1 0 0 1\n2 3\n2\nl0 <script>$end\nb0 </td><img src=x>\x1b[2J $end\n");
    let output = directory.run("check m.aag --html m.html --vcd m.vcd");
    let page = directory.read("m.html");
    assert!(
        !output.stdout.contains('\x1b')
            && !page.contains("<script")
            && !page.contains("<img")
            && page.contains("&lt;script&gt;")
    );
    assert!(
        vcd::Parser::new(directory.read("m.vcd").as_bytes())
            .parse_header()
            .unwrap()
            .find_var(&["top", "<script>$end"])
            .is_some()
    );
}

#[test]
fn a_lasso_shows_where_its_loop_starts() {
    let directory = TestDirectory::new();
    // The latch is 0 in step 0, and 1 from then on.
    directory.write("m.aag", "aag 1 0 1 0 0 0 0 1\n2 1\n1\n2\n");
    let output = directory.run("check m.aag --engine explicit --html m.html --vcd m.vcd");
    assert!(
        output.stdout.contains("  step  0      1  2\n  loop     start  -\n  l0    0      1  1\n"),
        "{}",
        output.stdout
    );
    assert!(
        directory.read("m.html").contains("the loop starts in step 1") && directory.read("m.vcd").contains("in_loop")
    );
}

#[test]
fn a_vacuous_proof_is_reported() {
    assert!(
        run("check corners/constraint_constant_false.aag", &[]).stdout.contains("the constraints allow no first step")
    );
    assert!(
        run("check corners/constraint_outside_cone_ends_all_runs.aag", &[])
            .stdout
            .contains("the constraints end every run within")
    );
    assert!(!run("check corners/constraint_makes_property_hold.aag", &[]).stdout.contains("Vacuous"));
}
