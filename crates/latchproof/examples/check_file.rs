//! Checks a file, watches the progress, and prints the evidence.
//!
//! `cargo run --example check_file -- fixtures/counter_safe.aag`

use std::error::Error;
use std::time::Duration;

use latchproof::notation::{Design, Maps, write_invariant};
use latchproof::{Check, Notice, Options, Proof, Verdict, aig};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a model")?;
    let design = Design::new(aig::read(&std::fs::read(path)?)?, Maps::default());
    let options = Options { timeout: Some(Duration::from_secs(60)), ..Options::default() };

    // Any thread that holds the check can end it with `check.stop("why")`.
    let check = Check::new(design.circuit.clone(), options)?;
    let report = check.run(&|notice| {
        if let Notice::Progress { engine, event } = notice {
            eprintln!("{engine}: {event:?}");
        }
    });

    for result in report.properties {
        match result.verdict {
            Verdict::Proved(Proof::Safety(invariant)) => {
                println!("{} holds, as {:?}", result.id, write_invariant(&invariant, &design))
            }
            Verdict::Proved(Proof::Liveness(proof)) => println!("{} holds, by {:?}", result.id, proof.encoding.method),
            Verdict::Failed(failure) => println!("{} fails under the inputs {:?}", result.id, failure.trace().inputs),
            Verdict::Unknown(reason) => println!("{} is open: {reason}", result.id),
        }
    }
    Ok(())
}
