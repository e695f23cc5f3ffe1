//! Mutation fuzzing of the parsers.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use latchproof_testkit::{PARSERS, Samples};

/// The files are a few kilobytes, so more than this is a fault.
const MAX_PARSE_TIME: Duration = Duration::from_secs(10);
const MAX_MEMORY_BYTES: usize = 512 << 20;

#[derive(clap::Args)]
pub struct FuzzParsers {
    /// How long to go on. Each parser has a thread
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// The seed of the first file
    #[arg(long, default_value_t = 0)]
    first: u64,
}

impl FuzzParsers {
    pub fn run(&self) -> Result<()> {
        let samples = &Samples::read(&crate::workspace().join("fixtures")).map_err(anyhow::Error::from_boxed)?;
        std::thread::scope(|scope| {
            let threads = PARSERS.map(|parser| {
                scope.spawn(move || self.fuzz(samples, parser).inspect_err(|error| eprintln!("{error}")))
            });
            threads.into_iter().try_for_each(|thread| thread.join().expect("panics are caught"))
        })
    }

    fn fuzz(&self, samples: &Samples, parser: &str) -> Result<()> {
        let (end, mut seed, mut accepted) = (Instant::now() + Duration::from_secs(self.seconds), self.first, 0);
        while let start = Instant::now()
            && start < end
        {
            let is_accepted = std::panic::catch_unwind(|| samples.parse_mutated(parser, seed));
            accepted += u64::from(is_accepted.map_err(|_| anyhow!("{parser}: seed {seed} panics"))?);
            ensure!(start.elapsed() < MAX_PARSE_TIME, "{parser}: seed {seed} takes {:?}", start.elapsed());
            seed += 1;
        }
        let status = std::fs::read_to_string("/proc/self/status")?;
        let peak =
            status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<usize>().ok());
        let peak = peak.unwrap_or_default() << 10;
        ensure!(peak < MAX_MEMORY_BYTES, "some parser has taken {peak} bytes");
        println!(
            "{parser}: {} files, of which {accepted} were accepted; the peak was {} MiB",
            seed - self.first,
            peak >> 20
        );
        Ok(())
    }
}
