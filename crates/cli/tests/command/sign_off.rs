//! What a check of a design says beyond its verdicts: vacuity, the causes of failures, and coverage.

use serde_json::json;

use super::verilog::has_yosys;
use super::*;

/// The JSON of a check of `source`; `None` without Yosys.
fn check_source(source: &str, arguments: &str) -> Option<Value> {
    let directory = TestDirectory::new();
    directory.write("a.sv", source);
    has_yosys().then(|| parse_json(&directory.run(&format!("check a.sv --json --threads 1 {arguments}"))))
}

fn find_property<'a>(json: &'a Value, name: &str) -> &'a Value {
    json["properties"].as_array().unwrap().iter().find(|property| property["name"] == name).unwrap()
}

#[test]
fn the_assumptions_at_fault_are_minimal() {
    let source = "module top #(parameter ENABLED = 0) (input clk, input a, b, c, d);
      reg seen = 0; always @(posedge clk) seen <= a || b;
      always @* m_a: assume (!a);
      always @* m_c: assume (!c || d);
      always @* m_b: assume (!b);
      always @* if (seen) a_both: assert (0);
      always @* if (b) a_one: assert (0);
      always @* if (c) a_real: assert (d);
      always @* if (seen && !seen) a_never: assert (0);
      always @* if (ENABLED) a_disabled: assert (0);
    endmodule";
    let Some(json) = check_source(source, "") else { return };
    assert_eq!(find_property(&json, "a_both")["assumptions_at_fault"], json!(["`m_a` (a.sv:3)", "`m_b` (a.sv:5)"]));
    assert_eq!(
        find_property(&json, "a_one")["vacuous"],
        "the assumptions make the trigger unreachable; at fault: `m_b` (a.sv:5)"
    );
    assert_eq!(find_property(&json, "a_never")["vacuous"], "the design never reaches the trigger");
    assert_eq!(find_property(&json, "a_disabled")["vacuous"], "the enclosing condition is constant false");
    assert_eq!((&find_property(&json, "a_real")["vacuous"], &json["vacuity_unknown"]), (&Value::Null, &json!(false)));
}

const BOUNDED_RUNS: &str = "module top(input clk, input hold, input x);
  reg [7:0] count = 0; always @(posedge clk) count <= count + !hold;
  always @* m_other: assume (x);
  always @* m_stop: assume (count != 100);
`ifndef MAY_HOLD
  always @* m_go: assume (!hold);
`endif
  always @* a_bound: assert (count != 200);
endmodule";

#[test]
fn a_proof_is_vacuous_only_if_every_run_ends() {
    let Some(json) = check_source(BOUNDED_RUNS, "") else { return };
    assert_eq!(
        json["properties"][0]["vacuous"],
        "the assumptions end every run; at fault: `m_stop` (a.sv:4), `m_go` (a.sv:6)"
    );
    let json = check_source(BOUNDED_RUNS, "-D MAY_HOLD").unwrap();
    assert_eq!(
        (&json["properties"][0]["verdict"], &json["properties"][0]["vacuous"]),
        (&json!("proved"), &Value::Null)
    );
}

#[test]
fn a_bounded_task_is_vacuous_if_no_run_reaches_its_depth() {
    let directory = TestDirectory::new();
    for (depth, is_vacuous) in [(100, false), (101, true)].into_iter().filter(|_| has_yosys()) {
        directory.write(
            "p.sby",
            format!("[options]\nmode bmc\ndepth {depth}\n[script]\nread -formal a.sv\n[file a.sv]\n{BOUNDED_RUNS}"),
        );
        let output = directory.run("check p.sby");
        assert_eq!(
            output.stdout.contains("end every run within 100 steps; at fault: `m_stop`"),
            is_vacuous,
            "{}",
            output.stdout
        );
    }
}

#[test]
fn vacuity_is_in_the_text_the_page_junit_and_the_baseline() {
    if !has_yosys() {
        return;
    }
    let directory = TestDirectory::new();
    directory.copy("rtl/projects/vacuous.sv", "a.sv");
    let output = directory.run("check a.sv --html page.html");
    for expected in ["a_grant (a.sv:10): proved, but vacuous", "at fault: `m_typo` (a.sv:8)", "2 proved (2 vacuous)"] {
        assert!(output.stdout.contains(expected), "{}", output.stdout);
    }
    assert!(directory.read("page.html").contains("m_typo"));
    assert!(directory.run("suite a.sv --junit junit.xml --save-baseline baseline").stdout.contains("2 vacuous proofs"));
    assert!(directory.read("junit.xml").contains("vacuous: the design never reaches the trigger"));
    assert!(directory.read("baseline").lines().any(|line| line.contains("a_grant") && line.contains("vacuous")));
}

#[test]
fn the_sby_engine_warns_of_a_vacuous_proof() {
    let output = run("sby corners/constraint_outside_cone_ends_all_runs.aag", &[]);
    assert!(output.stdout.starts_with("0\n"), "{}", output.stdout);
    assert!(output.stderr.contains("warning: Vacuous proof of b0: the constraints end every run"), "{}", output.stderr);
    assert_eq!(run("sby corners/constraint_makes_property_hold.aag", &[]).stderr, "");
}

/// The bug is on line 3: `full` should compare with 3.
const QUEUE: &str = "module level(input clk, input push, output full, output reg [2:0] count = 0);
  wire accept = push && !full;
  assign full = count >= 4;
  always @(posedge clk) if (accept) count <= count + 1;
endmodule
module top(input clk, input push, input arm, input noise);
  wire full; wire [2:0] count; level u(clk, push, full, count);
  reg armed = 0, unrelated = 0;
  always @(posedge clk) if (arm && count == 0) armed <= 1;
  always @(posedge clk) unrelated <= noise;
  always @* if (armed) a_level: assert (count <= 3 && (unrelated || 1));
endmodule";

#[test]
fn a_failure_is_traced_back_through_its_drivers() {
    let Some(json) = check_source(QUEUE, "--engine bmc") else { return };
    let property = find_property(&json, "a_level");
    assert!(property["text"].as_str().unwrap().starts_with("assert (count <= 3"));
    let causes = property["explanation"]["causes"].as_array().unwrap();
    let find_cause = |name: &str| causes.iter().find(|cause| cause["signal"].as_str().unwrap().ends_with(name));
    let reads = json!([{"signal": "u.count", "step": 3, "value": "3"}]);
    assert_eq!(find_cause("full").map(|cause| (&cause["source"], &cause["reads"])), Some((&json!("a.sv:3"), &reads)));
    assert_eq!(find_cause("armed").map(|cause| (&cause["step"], &cause["since"])), Some((&json!(4), &json!(1))));
    assert_eq!(find_cause("unrelated"), None);

    let directory = TestDirectory::new();
    directory.write("a.sv", QUEUE);
    let output = directory.run("check a.sv --engine bmc --html page.html");
    assert!(output.stdout.contains("full = 0 in step 3 (a.sv:3), from u.count = 3"), "{}", output.stdout);
    let page = directory.read("page.html");
    assert!(page.find("assert (count &lt;= 3").unwrap() < page.find("<h2>Verdicts").unwrap());
    assert!(page.contains("full = 0 in step 3"));
}

#[test]
fn a_read_of_a_large_memory_is_traced_to_its_write() {
    let source = "module top(input clk, input enable, input [11:0] address, input [31:0] data, input [11:0] probe);
      reg [31:0] memory [0:4095];
      integer i; initial for (i = 0; i < 4096; i = i + 1) memory[i] = 0;
      reg [1:0] age = 0;
      always @(posedge clk) begin age <= age + 1; if (enable && age == 0) memory[address] <= data; end
      always @* if (age == 3) a_clean: assert (memory[probe] != 77);
    endmodule";
    let Some(json) = check_source(source, "--engine bmc") else { return };
    let reads = json["properties"][0]["explanation"]["reads"].as_array().unwrap();
    assert!(reads.contains(&json!({"signal": "data", "step": 0, "value": "0x4d"})), "{reads:?}");
}

#[test]
fn a_failure_names_the_cut_signals_that_it_depends_on() {
    let Some(json) = check_source(QUEUE, "--cutpoint armed --cutpoint noise") else { return };
    assert_eq!(json["properties"][0]["cut_signals"], json!(["armed"]));
    assert!(run("check rtl/projects/stall.sv --cutpoint p", &[]).stdout.contains("depends on the cut signal p"));
}

#[test]
fn coverage_lists_what_is_outside_the_cones_and_what_no_proof_needed() {
    let source = "module delay(input clk, input rst, input x, output reg y);
      always @(posedge clk, posedge rst) if (rst) y <= 0; else y <= x;
    endmodule
    module invert(input x, output y); assign y = !x; endmodule
    module top(input clk, input rst, input x, output debug, output inverse);
      wire delayed, stop;
      delay u_enable(clk, rst, x, delayed);
      invert u_stop(delayed, stop);
      delay u_debug(clk, rst, delayed, debug);
      invert u_inverse(debug, inverse);
      reg [3:0] count = 0, history [0:1];
      always @(posedge clk) if (!stop) count <= count == 9 ? 0 : count + 1;
      always @(posedge clk) history[x] <= count;
      always @* a_bound: assert (count != `FORBIDDEN);
    endmodule";
    let Some(json) = check_source(source, "-D FORBIDDEN=12") else { return };
    let outside_cones = json!({"modules": ["u_debug", "u_inverse"], "registers": ["history", "u_debug.y"]});
    let not_needed = json!({"modules": ["u_enable"], "registers": ["u_enable.y"]});
    assert_eq!(
        json["coverage"],
        json!({"register_count": 4, "outside_cones": outside_cones, "not_needed": not_needed})
    );
    let json = check_source(source, "-D FORBIDDEN=3").unwrap();
    assert_eq!(json["coverage"]["not_needed"], json!({"modules": [], "registers": []}));
}
