//! A seeded slice of `cargo xtask fuzz-verilog`.

use std::path::Path;

use latchproof_testkit::verilog::{compare_with_icarus, is_tool_installed};

#[test]
fn random_designs_agree_with_icarus_verilog() {
    const BATCH_SIZE: u64 = 12;
    if !is_tool_installed("yosys") || !is_tool_installed("iverilog") {
        return;
    }
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random-verilog");
    std::fs::create_dir_all(&directory).unwrap();
    // These batches cover both clockings with both readers, and a falling edge.
    for start in (0..5).map(|batch| batch * BATCH_SIZE) {
        let compared =
            compare_with_icarus(start..start + BATCH_SIZE, &directory).unwrap_or_else(|error| panic!("{error}"));
        assert!(compared.defined_count > 4 * compared.unknown_count, "{compared:?}");
    }
}
