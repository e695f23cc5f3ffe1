//! Mined invariants as a user sees them.

use crate::verilog::has_yosys;
use crate::*;

#[test]
fn word_level_invariants_are_written_as_expressions_that_verify() {
    if !has_yosys() {
        return;
    }
    for (fixture, expected) in [
        ("stalls/credits.sv", "available + in_flight + returning == 18'd50000"),
        ("stalls/serial_adder.sv", "total + remaining == expected || !busy"),
        ("tutorial/buffer.sv", "acknowledged <= stored"),
    ] {
        let directory = TestDirectory::new();
        directory.copy(fixture, "design.sv");
        let options = "--threads 1 --set schedule.mining.weight=100000";
        let result = parse_json(&directory.run(&format!("check design.sv {options} --json --invariant proof.txt")));
        assert_eq!(result["properties"][0]["engine"], "mining", "{fixture}");
        assert_eq!(result["invariants"][0]["lines"], serde_json::json!([expected]));
        assert_eq!(directory.run("verify design.sv proof.txt").status, 0, "{fixture}");
    }
}
