//! SymbiYosys projects.

use super::verilog::{check_expected_verdicts, has_tool, has_yosys};
use super::*;

/// `a_bound` fails in step 11 if `LIMIT` is above 10, and `c_five` is reached in step 5.
const COUNTER: &str = "module counter #(parameter LIMIT = 9) (input clk);
  reg [3:0] count = 0;
  always @(posedge clk) count <= count == LIMIT ? 0 : count + 1;
  always @* a_bound: assert (count <= 10);
  always @* c_five: cover (count == 5);
endmodule
";
const READ_COUNTER: &str = "read -formal a.sv\nprep -top counter";

/// A directory with `a.sv` and the project `p.sby`, whose script starts on line 2.
fn create_project(options: &str, script: &str, source: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("a.sv", source);
    directory.write("p.sby", format!("[script]\n{script}\n[options]\n{options}\n[engines]\nsmtbmc\n[files]\na.sv\n"));
    directory
}

/// The exit status, the task's status and the name and verdict of each property; or else the error.
fn summarise_check(directory: &TestDirectory, arguments: &str) -> String {
    let output = directory.run(&format!("check {arguments} --json --threads 1"));
    if output.stdout.is_empty() {
        return format!("{} {}", output.status, output.stderr.trim_end());
    }
    let (json, get_text) = (parse_json(&output), |value: &Value| value.as_str().unwrap_or("-").to_string());
    let format_property =
        |property: &Value| format!(" {}={}", get_text(&property["name"]), get_text(&property["verdict"]));
    let properties: String = json["properties"].as_array().unwrap().iter().map(format_property).collect();
    format!("{} {}{properties}", output.status, get_text(&json["task"]["status"]))
}

/// Each case has the options, the script and the expected summary.
fn assert_summaries(source: &str, cases: &[[&str; 3]]) {
    for [options, script, expected] in cases.iter().filter(|_| has_yosys()) {
        assert_eq!(
            summarise_check(&create_project(options, script, source), "p.sby"),
            *expected,
            "{options}\n{script}"
        );
    }
}

#[test]
fn the_project_table_has_the_expected_verdicts() {
    check_expected_verdicts("rtl/projects");
}

#[test]
fn the_status_follows_mode_depth_and_expect() {
    let high_limit = "read -formal a.sv\nhierarchy -top counter -chparam LIMIT 12\nprep -top counter";
    assert_summaries(
        COUNTER,
        &[
            ["mode prove", READ_COUNTER, "0 pass a_bound=proved"],
            ["mode prove\nexpect fail", READ_COUNTER, "1 pass a_bound=proved"],
            ["mode prove\ndepth 3", high_limit, "1 fail a_bound=failed"],
            ["mode prove\nexpect unknown,fail", high_limit, "0 fail a_bound=failed"],
            ["mode bmc\ndepth 11", high_limit, "0 pass a_bound=unknown"],
            ["mode bmc\ndepth 12", high_limit, "1 fail a_bound=failed"],
            ["mode bmc\ndepth 20\nskip 13", high_limit, "0 pass a_bound=unknown"],
            ["mode bmc\ndepth 20\nskip 12", high_limit, "1 fail a_bound=failed"],
            ["mode cover\ndepth 5", READ_COUNTER, "1 fail c_five=unknown"],
            ["mode cover\ndepth 6", high_limit, "0 pass c_five=proved"],
            ["mode cover\ncover_assert on", high_limit, "1 fail a_bound=failed c_five=proved"],
            ["mode cover\ndepth 6\nmulticlock on", READ_COUNTER, "1 fail c_five=unknown"],
            ["mode cover\ndepth 12\nmulticlock on", READ_COUNTER, "0 pass c_five=proved"],
            ["mode prove\ntimeout 0", READ_COUNTER, "3 timeout"],
            ["mode prove\ntimeout 0\nexpect timeout", READ_COUNTER, "0 timeout"],
            ["mode prove\nexpect error", "read -formal missing.sv", "0 error"],
            [
                "mode prove\nexpect error",
                "read_rtlil a.il",
                "2 error: p.sby:2: `read_rtlil a.il`: this command is not supported",
            ],
            [
                "mode live",
                READ_COUNTER,
                "2 error: p.sby: nothing to check: in mode live, the design has no liveness assertion",
            ],
        ],
    );
}

#[test]
fn mode_live_assumes_the_safety_assertions() {
    let source = "module top(input clk, input stall);
      reg [1:0] count = 0; always @(posedge clk) count <= count + !stall;
      always @* a_busy: assert (!stall);
      always @(posedge clk) a_live: assert property (s_eventually count == 3);
    endmodule";
    let script = "read -formal a.sv\nprep -top top";
    assert_summaries(
        source,
        &[["mode live", script, "0 pass a_live=proved"], ["mode prove", script, "1 fail a_busy=failed"]],
    );
}

#[test]
fn script_commands_take_effect() {
    let source = "module source #(parameter VALUE = 0) (output [3:0] y); assign y = VALUE; endmodule
    module top(input [3:0] x);
      wire [3:0] y; source u(y);
    `ifdef STRICT
      always @* a_zero: assert (x == 0);
    `endif
      always @* m_small: restrict (x < 4);
      always @* a_sum: assert (x + y < 5'd4);
    endmodule";
    let (passes, fails) = ("0 pass a_sum=proved", "1 fail a_sum=failed");
    assert_summaries(
        source,
        &[
            ["mode prove", "read -formal *.sv; prep -top top", passes],
            ["mode prove", "read -define STRICT\nread -formal a.sv", "1 fail a_zero=failed a_sum=proved"],
            ["mode prove", "read -define STRICT\nread -undef STRICT\nread -formal a.sv", passes],
            ["mode prove", "read_verilog -formal -DSTRICT a.sv", "1 fail a_zero=failed a_sum=proved"],
            ["mode prove", "read_verilog -formal -norestrict a.sv", fails],
            ["mode prove", "read -formal a.sv\nchparam -set VALUE 1 source\nprep -top top", fails],
            ["mode prove", "read -formal a.sv\nchparam -set VALUE 1\nprep -top top", fails],
            ["mode prove", "read -formal a.sv\nblackbox source\nprep -top top", fails],
            ["mode prove", "read -formal a.sv\nprep -top top\ncutpoint top/y", fails],
            ["mode prove", "read -formal a.sv\nprep -top top\nchformal -assume -remove", fails],
            [
                "mode prove",
                "read -formal a.sv\nprep -top top\nchformal -assume2assert",
                "1 fail m_small=failed a_sum=failed",
            ],
            [
                "mode prove",
                "read -formal a.sv\nchparam -set VALEU 1 source",
                "2 error: p.sby:3: chparam VALEU: the module `source` has no parameter `VALEU`; did you mean `VALUE`?",
            ],
            ["mode prove", "read -formal b.sv", "2 error: p.sby:2: `b.sv` is not in [files]; did you mean `a.sv`?"],
        ],
    );
}

#[test]
fn yosys_runs_the_commands_that_change_the_design() {
    let source = "module source(output [3:0] y); assign y = 0; endmodule
    module top(input x);
      wire [3:0] y; wire z; source u(y);
      always @* a_zero: assert (y == 0);
      always @* a_low: assert (!z);
    endmodule";
    let prefix = "read -formal a.sv\nprep -top top\n";
    assert_summaries(
        source,
        &[
            ["mode prove", &format!("{prefix}setundef -undriven -zero"), "0 pass a_zero=proved a_low=proved"],
            ["mode prove", &format!("{prefix}chformal -remove top/a_low"), "0 pass a_zero=proved"],
            ["mode prove", &format!("{prefix}cutpoint top/u"), "1 fail a_zero=failed a_low=failed"],
        ],
    );
    let concurrent = source.replace("always @* a_low: assert (!z)", "m_low: assume property (@(posedge x) !z)");
    let expected = "2 error: p.sby: `chformal -remove top/m_low` cannot be applied to the concurrent `m_low` (a.sv:5)";
    assert_summaries(&concurrent, &[["mode prove", &format!("{prefix}chformal -remove top/m_low"), expected]]);
}

#[test]
fn no_assertion_is_dropped_silently() {
    let create_source = |start: &str, end: &str| {
        format!(
            "module top(input x);\nalways @* a_true: assert (x == x);\n{start}\nalways @* a_false: assert (x);\n{end}\nendmodule"
        )
    };
    let (script, fails) = ("read -sv a.sv\nprep -top top", "1 fail a_true=proved a_false=failed");
    assert_summaries(&create_source("`ifndef SYNTHESIS", "`endif"), &[["mode prove", script, fails]]);
    assert_summaries(
        &create_source("// synthesis translate_off", "// synthesis translate_on"),
        &[["mode prove", script, fails]],
    );
    let bound = "module top(input x); always @* a_true: assert (x == x); endmodule
        module monitor(input x); always @* a_false: assert (x); endmodule
        bind top monitor u(x);";
    assert_summaries(bound, &[["mode prove", script, "1 fail a_true=proved a_false=failed"]]);
    if has_yosys() {
        let output = create_project("mode prove", script, &create_source("`ifdef FORMAL", "`endif")).run("check p.sby");
        assert!(output.stderr.contains("under `ifdef FORMAL are not checked"), "{}", output.stderr);
    }
}

#[test]
fn files_are_staged_under_their_names_and_reported_under_their_paths() {
    let directory = TestDirectory::new();
    directory.write("rtl/limit.vh", "`define LIMIT 3");
    directory.write("rtl/for_test.vh", "`define LIMIT 5");
    directory.write(
        "rtl/rom.sv",
        "`include \"limit.vh\"\nmodule rom(input i, output [3:0] y);\nreg [3:0] m [0:1];
        initial $readmemh(\"m.hex\", m); assign y = m[i];\nalways @* a_inner: assert (y <= `LIMIT);\nendmodule",
    );
    let project = "[options]\nmode prove\n[script]\nread -formal rom.sv top.sv\nprep -top top\n\
        [files]\n../rtl/rom.sv\nlimit.vh ../rtl/for_test.vh\n[file m.hex]\n1\n5\n\
        [file top.sv]\nmodule top(input i); wire [3:0] y; rom u(i, y);\nalways @* a_outer: assert (y != 5);\nendmodule\n";
    for text in [project.to_string(), add_bom_and_crlf(project)].iter().filter(|_| has_yosys()) {
        directory.write("formal/p.sby", text);
        assert_eq!(summarise_check(&directory, "formal/p.sby"), "1 fail u.a_inner=proved a_outer=failed");
        let json = parse_json(&directory.run("check formal/p.sby --json"));
        assert_eq!(json["properties"][0]["source"], "formal/../rtl/rom.sv:5");
        assert_eq!(json["properties"][1]["source"], "formal/p.sby:14");
        assert_eq!(
            json["files"],
            serde_json::json!(["formal/../rtl/for_test.vh", "formal/../rtl/rom.sv", "formal/p.sby"])
        );
    }
}

fn create_project_with_tasks() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("a.sv", COUNTER);
    directory.write(
        "p.sby",
        "[tasks]\nlow safety\nhigh safety\nreach\n[options]\nsafety: mode prove\nreach: mode cover\nhigh: expect fail\n\
         [script]\nread -formal a.sv\nhigh: chparam -set LIMIT 12 counter\n[files]\na.sv\n",
    );
    directory
}

#[test]
fn each_task_has_its_own_result_and_evidence() {
    if !has_yosys() {
        return;
    }
    let directory = create_project_with_tasks();
    assert_eq!(summarise_check(&directory, "p.sby"), "0 - a_bound=proved a_bound=failed c_five=proved");
    assert_eq!(summarise_check(&directory, "p.sby --task high -G LIMIT=8"), "1 pass a_bound=proved");
    assert_eq!(
        summarise_check(&directory, "p.sby --task hihg"),
        "2 error: p.sby: the project has no task `hihg`; did you mean `high`?"
    );
    assert_eq!(summarise_check(&directory, "a.sv --task high"), "2 error: a.sv: --task is for .sby projects");
    let output = directory.run("check p.sby --trace out.trace --certificate out.aig -G LIMIT=11");
    assert_eq!(output.status, 1);
    for line in
        ["task low: fail, expected pass", "task high: fail, as expected", "2 of 3 tasks have the expected status"]
    {
        assert!(output.stdout.contains(line), "{}", output.stdout);
    }
    assert_eq!(directory.run("verify p.sby out.high.trace --task high -G LIMIT=11").status, 0);
    assert_eq!(directory.run("verify p.sby out.high.trace --task low").status, 1);
    assert!(directory.run("info p.sby").stderr.contains("select one of low, high, reach with --task"));
}

#[test]
fn pycode_blocks_see_the_task_and_its_tags() {
    if !has_yosys() || !has_tool("python3") {
        return;
    }
    let directory = TestDirectory::new();
    directory.write("a.sv", COUNTER);
    let project = "[tasks]\n--pycode-begin--\nfor limit in (9, 12):\n  output(f'limit{limit} generated')\n--pycode-end--\n\
        [options]\nmode prove\n[files]\na.sv\n[script]\nread -formal a.sv\n--pycode-begin--\nprint('ignored')\n\
        if 'generated' in tags: output('chparam -set LIMIT ' + task[5:])\n--pycode-end--\n";
    directory.write("p.sby", project);
    assert_eq!(summarise_check(&directory, "p.sby"), "1 - a_bound=proved a_bound=failed");
    directory.write("p.sby", project.replace("in tags", "in tag"));
    assert!(
        summarise_check(&directory, "p.sby").starts_with("2 error: p.sby:14: the pycode block has failed: NameError")
    );
}

#[test]
fn a_suite_runs_each_task_and_not_the_listed_sources() {
    if !has_yosys() {
        return;
    }
    let directory = create_project_with_tasks();
    let output = directory.run("suite . --save-baseline baseline --junit junit.xml --out results");
    assert!(output.stdout.contains("3 models: 3 proved, 0 failed"), "{}{}", output.stdout, output.stderr);
    assert_eq!(output.status, 0);
    assert!(!directory.read("junit.xml").contains("<failure"));
    assert!(directory.read("baseline").lines().any(|line| line.contains("p.sby:high") && line.contains("failed")));

    directory.write("a.sv", COUNTER.replace("LIMIT = 9", "LIMIT = 4"));
    let output = directory.run("suite . --junit junit.xml --out results");
    assert!(output.stdout.contains("3 models: 2 proved, 1 failed"), "{}", output.stdout);
    assert_eq!(output.status, 1);
    assert!(directory.read("junit.xml").contains("<failure"));
    assert_eq!(directory.run("suite . --baseline baseline").status, 1);
}

#[test]
fn prep_truncates_memory_addresses_unless_it_has_memx() {
    let source = "module top(input clk, input [2:0] address);
      reg [3:0] memory [0:3]; integer i; initial for (i = 0; i < 4; i = i + 1) memory[i] = 0;
      always @(posedge clk) memory[address] <= 1;
      always @* a_small: assert (memory[address] < 2);
    endmodule";
    let (truncated, exact) = ("read -formal a.sv\nprep -top top", "read -formal a.sv\nprep -memx -top top");
    assert_summaries(
        source,
        &[["mode prove", truncated, "0 pass a_small=proved"], ["mode prove", exact, "1 fail a_small=failed"]],
    );
    if has_yosys() {
        assert!(
            create_project("mode prove", truncated, source).run("check p.sby").stderr.contains("truncated to 2 bits")
        );
    }
}

#[test]
fn the_depth_counts_cycles_if_the_clocks_must_be_inputs() {
    let source = COUNTER
        .replace("posedge clk", "posedge gated")
        .replace("(input clk);", "(input clk, enable); wire gated = clk & enable;");
    assert_summaries(
        &source,
        &[
            ["mode cover\ndepth 6", READ_COUNTER, "0 pass c_five=proved"],
            ["mode cover\ndepth 4", READ_COUNTER, "1 fail c_five=unknown"],
        ],
    );
}

#[test]
fn an_assumption_holds_for_all_values_of_an_allconst_signal() {
    let source = "module top;
      (* anyconst *) reg [4:0] number; (* allconst *) reg [2:0] factor;
      always @* if (factor > 1 && factor < number) assume (number % factor != 0);
      always @* a_no_square: assert (number != 25);
      always @* a_no_prime: assert (number != 23);
    endmodule";
    assert_summaries(source, &[["mode prove", "read -formal a.sv", "1 fail a_no_square=proved a_no_prime=failed"]]);
    if has_yosys() {
        let directory = create_project("mode prove", "read -formal a.sv", &source.replace("!= 23", "!= factor"));
        assert!(summarise_check(&directory, "p.sby").ends_with("if anything but an unregistered assumption reads it"));
    }
}

#[test]
fn assertions_that_are_only_jointly_inductive_are_proved_together() {
    let source = "module top(input clk, input [31:0] step);
      reg [31:0] a = 0, b = 0, c = 0, d = 0;
      always @(posedge clk) begin a <= a + step; b <= b + step; c <= c + a; d <= d + b; end
      always @* a_first: assert (a == b);
      always @* a_second: assert (c == d);
    endmodule";
    if has_yosys() {
        let json = parse_json(&create_project("mode prove", "read -formal a.sv", source).run("check p.sby --json --threads 1 --set schedule.reduce.weight=0 --set schedule.induction.weight=0 --max-work 30"));
        assert_eq!([&json["properties"][0]["engine"], &json["properties"][1]["engine"]], ["induction"; 2]);
    }
}
