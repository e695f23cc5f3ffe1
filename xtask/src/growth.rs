//! `cargo xtask growth`: how time and memory grow with the size of generated models.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use latchproof::aig::{self, Circuit, Format};
use latchproof_system::{ProcessLimits, run_guarded};
use latchproof_testkit::scalable;

use crate::{run, workspace};

/// Ten times the size may cost this multiple of the time and of the memory.
const MAX_RATIO: f64 = 15.0;
const MAX_SECONDS: f64 = 10.0;
/// Shorter times are rounded up to this, so that process start-up and timer noise do not decide a ratio.
const MIN_SECONDS: f64 = 0.02;

/// What is measured on a model.
#[derive(Clone, Copy)]
enum Workload {
    Check,
    /// `verify` of the evidence that `check` writes with this option.
    Verify(&'static str),
    /// `check` with as many helper lines as the size.
    Helpers,
}

struct Benchmark {
    name: &'static str,
    max_size: usize,
    generate: fn(usize) -> Circuit,
    workload: Workload,
}

#[rustfmt::skip]
const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "shared-cone", max_size: 70_000, generate: scalable::generate_shared_cone, workload: Workload::Check },
    Benchmark { name: "independent", max_size: 9_000, generate: scalable::generate_independent, workload: Workload::Check },
    Benchmark { name: "independent-justice", max_size: 3_000, generate: scalable::generate_independent_justice, workload: Workload::Check },
    Benchmark { name: "shift-register", max_size: 30_000, generate: scalable::generate_shift_register, workload: Workload::Check },
    Benchmark { name: "deep-counter", max_size: 900_000, generate: scalable::generate_deep_counter, workload: Workload::Check },
    Benchmark { name: "invariant-text", max_size: 30_000, generate: scalable::generate_wide_invariant, workload: Workload::Verify("--invariant") },
    Benchmark { name: "certificate", max_size: 30_000, generate: scalable::generate_wide_invariant, workload: Workload::Verify("--certificate") },
    Benchmark { name: "helpers", max_size: 100_000, generate: |_| latchproof_testkit::counter(latchproof_testkit::SAFE), workload: Workload::Helpers },
];

#[derive(clap::Args)]
pub struct Growth {
    /// Run only the benchmarks whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// The program to measure [default: a new release build]
    #[arg(long)]
    program: Option<PathBuf>,
}

impl Growth {
    pub fn run(self) -> Result<()> {
        if self.program.is_none() {
            run(Command::new(env!("CARGO")).args(["build", "--quiet", "--release"]).current_dir(workspace()))?;
        }
        let program = self.program.unwrap_or_else(|| workspace().join("target/release/latchproof"));
        let directory = workspace().join("target/growth");
        std::fs::create_dir_all(&directory)?;
        println!("| Benchmark | Size | Seconds | MiB | Time ratio | Memory ratio |\n|---|---|---|---|---|---|");
        let mut failures = Vec::new();
        for benchmark in BENCHMARKS.iter().filter(|benchmark| benchmark.name.contains(&self.filter)) {
            let (small_seconds, small_mebibytes) = measure(benchmark, benchmark.max_size / 10, &program, &directory)?;
            let (seconds, mebibytes) = measure(benchmark, benchmark.max_size, &program, &directory)?;
            let (time_ratio, memory_ratio) = (seconds / small_seconds.max(MIN_SECONDS), mebibytes / small_mebibytes);
            let Benchmark { name, max_size, .. } = benchmark;
            println!("| {name} | {max_size} | {seconds:.2} | {mebibytes:.0} | {time_ratio:.1} | {memory_ratio:.1} |");
            if seconds > MAX_SECONDS || time_ratio.max(memory_ratio) > MAX_RATIO {
                failures.push(*name);
            }
        }
        ensure!(failures.is_empty(), "over {MAX_SECONDS} s or a ratio of {MAX_RATIO}: {}", failures.join(", "));
        Ok(())
    }
}

/// Returns the seconds and the peak MiB of one workload. Every property must get a verdict.
fn measure(benchmark: &Benchmark, size: usize, program: &Path, directory: &Path) -> Result<(f64, f64)> {
    let model = directory.join(format!("{}-{size}.aig", benchmark.name));
    aig::write(&(benchmark.generate)(size), Format::Binary, &mut File::create(&model)?)?;
    let create_command = |subcommand: &str| {
        let mut command = Command::new(program);
        command.arg(subcommand).arg(&model);
        command
    };
    let mut command = create_command("check");
    command.args(["--threads", "1"]);
    match benchmark.workload {
        Workload::Check => {}
        Workload::Helpers => {
            let path = model.with_extension("helpers");
            let lines = (0..size).map(|index| format!("{{l3, l2, l1, l0}} < {}\n", 10 + index));
            std::fs::write(&path, lines.collect::<String>())?;
            command.arg("--helper").arg(path);
        }
        Workload::Verify(option) => {
            let path = model.with_extension(if option == "--certificate" { "witness.aig" } else { "inv" });
            run(command.arg("--quiet").arg(option).arg(&path))?;
            command = create_command("verify");
            command.arg(path);
        }
    }
    let output =
        run_guarded(command, ProcessLimits { timeout: Some(Duration::from_secs(120)), ..ProcessLimits::default() })?;
    let has_unknown = output.stdout.contains("unknown");
    ensure!(
        matches!(output.status.code(), Some(0 | 1)) && !has_unknown,
        "{} is undecided: {}",
        model.display(),
        output.status
    );
    Ok((output.elapsed.as_secs_f64(), output.peak_bytes as f64 / f64::from(1 << 20)))
}
