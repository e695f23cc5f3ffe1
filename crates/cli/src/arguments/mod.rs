//! The command line.

mod model;
mod search;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser};
use latchproof_suite::Shard;

pub use self::model::ModelArguments;
pub use self::search::{SearchArguments, count_available_threads};

/// Proves that a circuit's bad states cannot be reached, or shows the run that reaches one.
#[derive(Parser)]
#[command(name = "latchproof", version, args_override_self = true, after_help = EXIT_STATUSES)]
pub enum Command {
    /// Decide the properties of a model
    #[command(after_help = format!("{CHECK_EXAMPLES}\n\n{EXIT_STATUSES}"))]
    Check(Box<CheckArguments>),
    /// Check a trace, a witness circuit or an invariant, from any tool, against a model
    Verify(VerifyArguments),
    /// Check many models, each in its own process, and report what has changed
    #[command(after_help = SUITE_EXAMPLES)]
    Suite(Box<SuiteArguments>),
    /// Compare the times and verdicts of two suite runs
    Compare(CompareArguments),
    /// Show a model's sizes, properties, cones and names
    Info(ModelArguments),
    /// Write the first steps of a model as DIMACS, satisfiable if a property fails in them
    Cnf(CnfArguments),
    /// Write a model after all reductions
    Reduce(ReduceArguments),
    /// The interface of the Hardware Model Checking Competition: prints sat or unsat
    Hwmcc(HwmccArguments),
    /// An engine for SymbiYosys, in place of `aiger rIC3` or `btor rIC3`: set RIC3="latchproof sby"
    #[command(mut_arg("engine", |argument| argument.short('e')))]
    Sby(SbyArguments),
    /// Print the completions for a shell
    Completions {
        #[arg(value_enum)]
        shell: clap_complete::Shell,
    },
    /// Write the man pages
    Manual {
        /// Where to write them
        directory: PathBuf,
    },
}

const EXIT_STATUSES: &str = "Exit status: 0 all proved (verify: valid), 1 some property failed (verify: invalid), \
2 bad input or usage, 3 none failed and some are unknown, 4 internal error.";

const CHECK_EXAMPLES: &str = "Examples:
  latchproof check model.aig --timeout 60 --trace bug.trace --certificate proof.aig
  latchproof check fifo.sv --top fifo -D BUG --vcd bug.vcd --html report.html
  latchproof check fifo.sby --task prove
  latchproof check model.aig --invariant proof.txt     and later, --helper proof.txt";

const SUITE_EXAMPLES: &str = "Examples:
  latchproof suite models --timeout 60 --save-baseline models.baseline
  latchproof suite models --timeout 60 --baseline models.baseline --proofs proofs --junit junit.xml

With --baseline the exit status is 0 if nothing has regressed and 1 otherwise. Without, it is that of check.";

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub design: ModelArguments,
    /// Check only this property: b3, j0 or a name; may be repeated
    #[arg(long, value_name = "ID_OR_NAME")]
    pub property: Vec<String>,
    /// Candidate invariants, one on each line. They are proved before they are used
    #[arg(long, value_name = "FILE")]
    pub helper: Option<PathBuf>,
    /// Keep the invariant and traces here, and start from those that are kept
    #[arg(long, value_name = "DIRECTORY")]
    pub proofs: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArguments,
    #[command(flatten)]
    pub output: OutputArguments,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputArguments {
    /// Write an AIGER witness, or for a BTOR2 model a BTOR2 witness, with a block for each failed property
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write a witness circuit for the proved properties: ASCII for .aag, else binary
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Write the invariant as text, or for .sv as SystemVerilog assertions
    #[arg(long, value_name = "FILE")]
    pub invariant: Option<PathBuf>,
    /// Write the waveform of a failure; of several, out.b0.vcd and so on
    #[arg(long, value_name = "FILE")]
    pub vcd: Option<PathBuf>,
    /// Write one page with the verdicts, waveforms, invariant and charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the engines' progress as it happens, one JSON object on each line
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Show the engines' progress on standard error; twice, also each scheduling decision
    #[arg(short, long, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Print nothing but errors; the exit status has the answer
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
}

#[derive(Args)]
pub struct VerifyArguments {
    #[command(flatten)]
    pub design: ModelArguments,
    /// A trace, a witness circuit, or an invariant as text
    pub evidence: PathBuf,
    /// What a proof is claimed for: b3, j0 or a name; may be repeated [default: every assertion]
    #[arg(long, value_name = "ID_OR_NAME")]
    pub property: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArguments {
    /// Stop after this time
    #[arg(long, value_name = "SECONDS", value_parser = search::parse_seconds)]
    pub timeout: Option<Duration>,
    /// Stop at this much memory [default: derived from the ulimit]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
}

#[derive(Args)]
pub struct SuiteArguments {
    /// Models, directories to search for models, or lists with such a path on each line
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// The models to run at a time [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Keep results and evidence here as they arrive. A result that is still valid is reused
    #[arg(long, value_name = "DIRECTORY")]
    pub out: Option<PathBuf>,
    /// Compare the verdicts with those in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write the verdicts to this file
    #[arg(long, value_name = "FILE")]
    pub save_baseline: Option<PathBuf>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Keep invariants and traces here, and start from those that are kept
    #[arg(long, value_name = "DIRECTORY")]
    pub proofs: Option<PathBuf>,
    /// Run only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Run the tool or setting that this TOML file describes
    #[arg(long, value_name = "FILE")]
    pub tool: Option<PathBuf>,
    /// Print no line for each model
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub search: SearchArguments,
}

#[derive(Args)]
pub struct CompareArguments {
    /// A directory that `suite --out` has written
    #[arg(value_name = "A")]
    pub first: PathBuf,
    /// Another. The ratio says how many times faster this one is
    #[arg(value_name = "B")]
    pub second: PathBuf,
    /// On each model, take the better of A and this; may be repeated
    #[arg(long, value_name = "DIRECTORY")]
    pub or: Vec<PathBuf>,
    /// Write cactus.svg and scatter.svg here
    #[arg(long, value_name = "DIRECTORY")]
    pub plots: Option<PathBuf>,
    /// List each model too
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Args)]
pub struct CnfArguments {
    #[command(flatten)]
    pub design: ModelArguments,
    /// The last step, counted from 0
    #[arg(long, value_name = "K")]
    pub depth: u32,
    /// Only this property: b3 or a name; may be repeated [default: every bad-state property]
    #[arg(long, value_name = "ID_OR_NAME")]
    pub property: Vec<String>,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct ReduceArguments {
    #[command(flatten)]
    pub design: ModelArguments,
    /// Where to write: ASCII for .aag, else binary [default: ASCII to standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitArguments,
    /// Stop after this many millions of units of work; unlike --timeout it repeats exactly
    #[arg(long, value_name = "MILLIONS")]
    pub max_work: Option<u32>,
}

#[derive(Args)]
pub struct HwmccArguments {
    /// An AIGER or BTOR2 file
    pub model: PathBuf,
    /// Where the trace goes, if the answer is sat
    pub trace: PathBuf,
    /// Where the witness circuit goes, if the answer is unsat. Optional for BTOR2
    pub certificate: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArguments,
}

#[derive(Args)]
pub struct SbyArguments {
    /// An AIGER or BTOR2 file
    pub model: PathBuf,
    /// With --engine bmc: pass if no property fails up to this step
    #[arg(long, alias = "bmc-max-k", value_name = "N")]
    pub end: Option<u32>,
    /// Has no effect: the answer always goes to standard output
    #[arg(long)]
    witness: bool,
    /// Has no effect
    #[arg(short, value_name = "LEVEL")]
    verbosity: Option<u8>,
    #[command(flatten)]
    pub search: SearchArguments,
}
