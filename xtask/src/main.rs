//! Development tasks. `cargo xtask --help` lists them.

mod dist;
mod fuzz;
mod fuzz_parsers;
mod fuzz_verilog;
mod growth;
mod race;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;
use latchproof_testkit::{SAFE, UNSAFE, counter_text};

/// As in the product. Fuzzing spends much of its time making solvers.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Write the generated circuits of fixtures/ again
    Fixtures,
    /// Benchmark latchproof against other checkers on a directory of models
    Race(race::Race),
    /// Compare the results on random circuits and settings with the reference engine
    Fuzz(fuzz::Fuzz),
    /// Run each parser on mutated files
    FuzzParsers(fuzz_parsers::FuzzParsers),
    /// Compare the Verilog front end with Icarus Verilog on random designs
    FuzzVerilog(fuzz_verilog::FuzzVerilog),
    /// Measure how time and memory grow with the size of generated models
    Growth(growth::Growth),
    /// Build the archive with a static binary, in target/dist
    Dist,
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is within the workspace")
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} has failed");
    Ok(())
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Fixtures => {
            [("counter_safe.aag", SAFE), ("counter_unsafe.aag", UNSAFE)].into_iter().try_for_each(|(name, bad)| {
                Ok(std::fs::write(workspace().join("fixtures").join(name), counter_text(bad))?)
            })
        }
        Task::Race(race) => race.run(),
        Task::Fuzz(fuzz) => fuzz.run(),
        Task::FuzzParsers(fuzz) => fuzz.run(),
        Task::FuzzVerilog(fuzz) => fuzz.run(),
        Task::Growth(growth) => growth.run(),
        Task::Dist => dist::build(),
    }
}
