//! `cargo xtask fuzz-verilog`

use anyhow::{Result, anyhow};
use clap::Args;
use latchproof_testkit::verilog::compare_with_icarus;

#[derive(Args)]
pub struct FuzzVerilog {
    /// The number of random designs
    #[arg(long, default_value_t = 5000)]
    designs: u64,
    /// The seed of the first design
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of designs in one run of Yosys and of the simulator
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    batch_size: u64,
}

impl FuzzVerilog {
    pub fn run(&self) -> Result<()> {
        let directory = crate::workspace().join("target/fuzz-verilog");
        std::fs::create_dir_all(&directory)?;
        let (mut design_count, mut defined_count, mut unknown_count) = (0, 0, 0);
        for start in (self.seed..self.seed + self.designs).step_by(self.batch_size as usize) {
            let compared = compare_with_icarus(start..start + self.batch_size, &directory)
                .map_err(|error| anyhow!("--seed {start}, with its files in {}: {error}", directory.display()))?;
            design_count += self.batch_size;
            defined_count += compared.defined_count;
            unknown_count += compared.unknown_count;
        }
        println!(
            "{design_count} designs agree with Icarus Verilog on {defined_count} bits; {unknown_count} more were x"
        );
        Ok(())
    }
}
