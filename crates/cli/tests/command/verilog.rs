//! Verilog designs, from the source file to the verdict.

use std::collections::BTreeMap;

use super::*;

pub fn has_yosys() -> bool {
    has_tool("yosys")
}

/// Whether `program` is on the PATH. Without it a test is skipped, which is an error if `CI` is set.
pub fn has_tool(program: &str) -> bool {
    let is_installed = Command::new(program).arg("-V").output().is_ok();
    assert!(is_installed || std::env::var_os("CI").is_none(), "CI is set, and `{program}` is not on the PATH");
    if !is_installed {
        // The test harness would capture `eprintln!`.
        let notice = format!("notice: skipping a test, since `{program}` is not on the PATH\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    is_installed
}

fn run_in(directory: &Path, line: &str) -> CommandOutput {
    let mut command = Command::new(env!("CARGO_BIN_EXE_latchproof"));
    command.current_dir(directory).args(line.split_whitespace()).stdout(Stdio::piped()).stderr(Stdio::piped());
    wait_for_output(command.spawn().unwrap())
}

/// Whether the JSON entry `property` has the verdict `expected`. A depth is compared in a run of BMC alone.
fn has_verdict(property: &Value, expected: &str, find_bmc_depth: impl FnOnce() -> Option<u64>) -> bool {
    let (verdict, depth) =
        expected.split_once('@').map_or((expected, None), |(verdict, depth)| (verdict, depth.parse().ok()));
    let is_same = match verdict {
        "vacuous" => property["verdict"] == "proved" && property["vacuous"].is_string(),
        "covered" => property["verdict"] == "proved" && property["cover"] == true,
        "unreachable" => property["verdict"] == "failed" && property["cover"] == true,
        _ => property["verdict"] == verdict && property["cover"].is_null(),
    };
    is_same
        && (depth.is_none() || depth == property["depth"].as_u64().filter(|&found| found == 0).or_else(find_bmc_depth))
}

/// Checks each row of `expected.tsv` in the fixture directory `name`, whose columns `fixtures/rtl/README.md` defines.
pub fn check_expected_verdicts(name: &str) {
    if !has_yosys() {
        return;
    }
    let directory = get_fixture_directory().join(name);
    let table = fs::read_to_string(directory.join("expected.tsv")).unwrap();
    let (mut outputs, mut mismatches) = (BTreeMap::new(), Vec::new());
    for row in table.lines().skip(1) {
        let [file, options, name, verdicts, reason] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("malformed row: {row}")
        };
        let line = format!("check {file} {} --json --threads 1", if options == "-" { "" } else { options });
        let output = &*outputs.entry(line.clone()).or_insert_with(|| run_in(&directory, &line));
        let find_property = |output: &CommandOutput| {
            let properties = parse_json(output)["properties"].as_array().cloned().unwrap_or_default();
            properties.into_iter().find(|property| property["name"] == name)
        };
        let is_expected = |expected: &str| match output.status {
            // A reason in backquotes is part of the message.
            2 => {
                expected == "refused" && (!reason.starts_with('`') || output.stderr.contains(reason.trim_matches('`')))
            }
            _ => find_property(output).is_some_and(|property| {
                let run_bmc = || run_in(&directory, &format!("{line} --engine bmc --property {name}"));
                has_verdict(&property, expected, || find_property(&run_bmc())?["depth"].as_u64())
            }),
        };
        if !verdicts.split('|').any(is_expected) {
            let found = (output.status != 2).then(|| find_property(output)).flatten().unwrap_or_default();
            mismatches
                .push(format!("{row}\n  found {} at depth {} {}", found["verdict"], found["depth"], output.stderr));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn semantics_cases_have_their_verdicts() {
    check_expected_verdicts("rtl/semantics");
}

#[test]
fn language_cases_have_their_verdicts() {
    check_expected_verdicts("rtl/language");
}

#[test]
fn covers_and_liveness_have_their_verdicts() {
    if has_yosys() {
        let output = run("check tutorial/arbiter.sv", &[]).stdout;
        let expected = [
            ("a_exclusive", "proved"),
            ("c_second", "cover reached"),
            ("c_both", "cover unreachable"),
            ("l_first", "proved"),
            ("l_second", "failed in a loop"),
        ];
        for (name, verdict) in expected {
            assert!(
                output.lines().any(|line| line.contains(name) && line.contains(&format!("): {verdict}"))),
                "{name}: {output}"
            );
        }
    }
}

#[test]
fn failures_have_their_source_line_under_any_path() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    let name = "a \"b\"; !touch owned #";
    let text = add_bom_and_crlf(&fs::read_to_string(get_fixture_directory().join("yosys/fifo.sv")).unwrap());
    let path = directory.write(format!("{name}/{name}.SV"), [b"/* \xe9 */".as_slice(), &text.as_bytes()[3..]].concat());
    let output = wait_for_output(
        directory.build_command("check -D BUG --json -D").arg("X=1; !touch owned").arg(&path).spawn().unwrap(),
    );
    let result = parse_json(&output);
    assert_eq!((output.status, &result["top"], &result["clocking"]), (1, &"fifo".into(), &"single".into()));
    assert_eq!(result["properties"][0]["source"], format!("{}:53", path.display()));
    let output =
        wait_for_output(directory.build_command("check --top").arg("fifo; !touch owned").arg(&path).spawn().unwrap());
    assert!(output.stderr.contains("not the name of a module") && !directory.path("owned").exists());
}

#[test]
fn errors_and_warnings_have_file_line_and_cause() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    directory.write("part.svh", "\nwire y = missing;\n");
    for (text, expected) in [
        ("module broken(; endmodule", "design.sv:1: "),
        (
            "module m(input a);\n`include \"part.svh\"\nalways @* assert (y); endmodule",
            "part.svh:2: use of undeclared identifier",
        ),
        ("\n`include \"absent.svh\"", "design.sv:2: cannot find the included file `absent.svh`"),
        ("module m; endmodule\nmodule m; endmodule", "design.sv:2: `m` is defined twice"),
        ("module m(input a);\nalways @* begin assert (a);\nendmodule", "design.sv:3: syntax error"),
        ("package p; endpackage", "design.sv: nothing to check"),
        (
            "module m(input a, b);\nalways @* m_a: assume (a);\nalways @* assume (b);\nalways @* assume (!a);\nendmodule",
            "`m_a` (design.sv:2) and `assume (!a)` (design.sv:4) conflict",
        ),
    ] {
        directory.write("design.sv", text);
        let output = directory.run("check design.sv");
        assert!(output.status == 2 && output.stderr.contains(expected), "{text}\n{}", output.stderr);
    }
    directory.write("design.sv", "module m #(parameter N = 1); always @* assert (N == 1); endmodule");
    let result = parse_json(&directory.run("check design.sv -D N=2 --json"));
    assert!(result["warnings"][0].as_str().unwrap().contains("set it with -G N=VALUE"));
}

#[test]
fn an_output_cannot_replace_an_included_file_or_a_memory_image() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    for (design, input) in [("includes_defines.sv", "defines.sv"), ("rom_fill_then_load.sv", "table.hex")] {
        [design, input].iter().for_each(|name| drop(directory.copy(&format!("rtl/semantics/{name}"), name)));
        let content = directory.read(input);
        assert_eq!(directory.run(&format!("check {design} --trace {input}")).status, 2);
        assert_eq!(directory.read(input), content);
    }
}

#[test]
fn an_invariant_is_verified_as_text_and_proved_when_included() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    for (fixture, property, expected_name) in [
        ("yosys/fifo.sv", "a_data", "watched_slot"),
        ("rtl/names/async_names.sv", "a_bound", "count"),
        ("rtl/names/instances.sv", "u0.assert_1", "u0.count"),
        ("rtl/names/ranges.sv", "a_bits", "reversed[1]"),
        ("rtl/names/past.sv", "a_follows", "$past(u.count)"),
    ] {
        let source = fs::read_to_string(get_fixture_directory().join(fixture)).unwrap();
        directory.write("design.sv", &source);
        for name in ["proof.txt", "proof.sv"] {
            assert_eq!(
                directory.run(&format!("check design.sv --threads 1 --property {property} --invariant {name}")).status,
                0
            );
            assert!(
                directory.read(name).contains(expected_name) && !directory.read(name).contains("no name"),
                "{}",
                directory.read(name)
            );
        }
        assert_eq!(directory.run(&format!("verify design.sv proof.txt --property {property}")).status, 0, "{fixture}");
        let (body, _) = source.rsplit_once("endmodule").unwrap();
        directory.write("design.sv", format!("{body}\n`include \"proof.sv\"\nendmodule"));
        let properties =
            parse_json(&directory.run("check design.sv --threads 1 --json"))["properties"].as_array().cloned().unwrap();
        let included: Vec<&Value> = properties
            .iter()
            .filter(|property| property["source"].as_str().unwrap().starts_with("proof.sv:"))
            .collect();
        assert!(!included.is_empty() && included.iter().all(|property| property["verdict"] == "proved"), "{fixture}");
    }
}

#[test]
fn helpers_and_waveforms_use_the_declared_names() {
    if !has_yosys() {
        return;
    }
    let (directory, fixtures) = (TestDirectory::new(), get_fixture_directory().join("rtl/names"));
    for name in ["wires", "async_names"] {
        let result = parse_json(&run_in(&fixtures, &format!("check {name}.sv --helper {name}.helper --json")));
        assert_eq!(result["helpers"][0]["status"], "used", "{name}");
    }
    directory.copy("rtl/names/ranges.sv", "ranges.sv");
    // The bits of `high[7:4]` by their offsets, as stored invariants have them.
    directory.write("stored.txt", "!high[2] && !reversed[1] && partial[1:0] == 0");
    assert_eq!(directory.run("verify ranges.sv stored.txt --property a_bits").status, 0);
    assert_eq!(directory.run("check ranges.sv --vcd out.vcd").status, 1);
    let dump = directory.read("out.vcd");
    assert!(["high [7:4]", "reversed [0:3]", "b11110000 "].iter().all(|text| dump.contains(text)), "{dump}");
    let clock = dump.lines().find(|line| line.ends_with(" clk $end")).and_then(|line| line.split(' ').nth(3)).unwrap();
    assert!(dump.contains(&format!("#15\n1{clock}\n")) && dump.contains(&format!("\n0{clock}\n")), "{dump}");
}
