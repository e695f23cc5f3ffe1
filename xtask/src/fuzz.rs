//! Differential fuzzing of the whole pipeline.

use anyhow::{Result, bail};
use latchproof::Options;
use latchproof::aig::{self, Circuit, Format, Reset, Signal};
use latchproof_testkit::{compare_with_reference, random_case};
use rayon::prelude::*;

/// The work limit of a case. A property that reaches it may be unknown; all other results are still checked.
const MAX_WORK: u64 = 5_000_000;

#[derive(clap::Args)]
pub struct Fuzz {
    /// The seed of the first circuit and its settings
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many to try
    #[arg(long, default_value_t = 100_000)]
    count: u64,
}

impl Fuzz {
    pub fn run(&self) -> Result<()> {
        let create_case = |seed| {
            let (circuit, options) = random_case(seed);
            (circuit, Options { max_work: Some(MAX_WORK), ..options })
        };
        let failure = (self.first..self.first.saturating_add(self.count)).into_par_iter().find_map_any(|seed| {
            let (circuit, options) = create_case(seed);
            compare_with_reference(&circuit, &options).err().map(|error| (seed, error))
        });
        let Some((seed, error)) = failure else {
            println!("{} circuits and settings agree with the reference engine", self.count);
            return Ok(());
        };
        let (mut circuit, options) = create_case(seed);
        while let Some(simpler) = list_simplifications(&circuit)
            .into_iter()
            .find(|simpler| compare_with_reference(simpler, &options).is_err())
        {
            circuit = simpler;
        }
        let path = crate::workspace().join(format!("target/fuzz-{seed}.aag"));
        aig::write(&circuit, Format::Ascii, &mut std::fs::File::create(&path)?)?;
        bail!("seed {seed}: {error}\n{options:?}\na shrunk circuit is in {}", path.display())
    }
}

/// The circuit with one property, constraint or piece of a latch taken away.
fn list_simplifications(circuit: &Circuit) -> Vec<Circuit> {
    let mut simpler = Vec::new();
    let mut vary = |count: usize, change: fn(&mut Circuit, usize)| {
        for index in 0..count {
            let mut variant = circuit.clone();
            change(&mut variant, index);
            if variant != *circuit && variant.properties().next().is_some() {
                simpler.push(variant);
            }
        }
    };
    vary(circuit.bad.len(), |circuit, index| _ = circuit.bad.remove(index));
    vary(circuit.justice.len(), |circuit, index| _ = circuit.justice.remove(index));
    vary(circuit.fairness.len(), |circuit, index| _ = circuit.fairness.remove(index));
    vary(circuit.constraints.len(), |circuit, index| _ = circuit.constraints.remove(index));
    vary(circuit.latches.len(), |circuit, index| circuit.latches[index].next = Signal::FALSE);
    vary(circuit.latches.len(), |circuit, index| circuit.latches[index].reset = Reset::To(Signal::FALSE));
    simpler
}
