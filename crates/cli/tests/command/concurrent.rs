//! Concurrent SystemVerilog assertions, from the source file to the verdict.

use serde_json::json;

use super::verilog::{check_expected_verdicts, has_yosys};
use super::*;

/// Checks a design with the free-running counter `count` and the module `items`. `None` without Yosys.
fn check_items(items: &str, arguments: &str) -> Option<CommandOutput> {
    let directory = TestDirectory::new();
    let source = format!(
        "module top(input clk, input req, input ack);
           reg [2:0] count = 0; always @(posedge clk) count <= count + 1;
           default clocking @(posedge clk); endclocking
           {items}
         endmodule"
    );
    directory.write("a.sv", &source);
    has_yosys().then(|| directory.run(&format!("check a.sv --threads 1 {arguments}")))
}

#[test]
fn concurrent_assertions_have_their_verdicts() {
    check_expected_verdicts("rtl/sva");
}

#[test]
fn a_failure_names_its_attempt_and_operand() {
    let items = "a: assert property (count == 2 |-> ##[1:2] count[0] ##1 count == 7);";
    let Some(output) = check_items(items, "--engine bmc") else { return };
    assert!(
        output.stdout.contains("the attempt began in step 2; in step 4 `count[0]` and `count == 7` are false"),
        "{}",
        output.stdout
    );
    let json = parse_json(&check_items("a: assert property (count == 3 |=> ack);", "--engine bmc --json").unwrap());
    assert_eq!(
        json["properties"][0]["attempt"],
        json!({"start_step": 3, "false_operands": ["ack"], "true_operands": []})
    );
}

#[test]
fn monitor_latches_have_names_in_invariants() {
    let items =
        "a: assert property (count == 1 |-> ##3 count == 4); b: assert property ($past(count) != 7 || count == 0);";
    let Some(output) = check_items(items, "--engine pdr") else { return };
    for name in ["a$state2", "b$past0"] {
        assert!(output.stdout.contains(name), "{name} in {}", output.stdout);
    }
}

#[test]
fn weak_sequences_and_covered_implications_give_warnings() {
    let items = "a: assert property (req |-> ##[1:$] ack);\n c: cover property (req |=> ack);\n n: assert property (not (req ##1 ack[->1]));";
    let Some(output) = check_items(items, "--json") else { return };
    let warnings = parse_json(&output)["warnings"].to_string();
    assert!(warnings.contains("a.sv:4: the property cannot fail"), "{warnings}");
    assert!(warnings.contains("a.sv:6: `not` of a weak sequence"), "{warnings}");
    assert!(warnings.contains("a.sv:5: a cover of an implication"), "{warnings}");
}

#[test]
fn liveness_designs_have_their_expected_verdicts() {
    check_expected_verdicts("rtl/liveness");
}
