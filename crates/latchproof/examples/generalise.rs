//! Plugs a generalisation strategy into PDR, and compares it with the default.
//!
//! `cargo run --release --example generalise -- MODEL...`

use std::error::Error;

use latchproof::{BlockedCube, EngineKind, Options, Strategy, aig};

/// Tries to drop half of the literals at once, then quarters, down to one at a time.
fn drop_in_halves(cube: &mut dyn BlockedCube) {
    let mut size = cube.literals().len() / 2;
    while size > 0 {
        for part in cube.literals().chunks(size) {
            cube.try_without(part);
        }
        size /= 2;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args_os().skip(1) {
        let circuit = aig::read(&std::fs::read(&path)?)?;
        for (name, strategy) in [("default", None), ("halves", Some(Strategy::new(drop_in_halves)))] {
            let options = Options { engine: EngineKind::Pdr, strategy, ..Options::default() };
            for result in latchproof::check(circuit.clone(), options)?.properties {
                println!(
                    "{} {} {name:8} verified: {}, {:?}",
                    path.display(),
                    result.id,
                    result.verified,
                    result.statistics
                );
            }
        }
    }
    Ok(())
}
