//! Benchmarks latchproof against other checkers: `latchproof suite` for each, then `latchproof compare`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use latchproof::aig::{self, Circuit, Format};
use latchproof_suite::read_results;

use crate::{run, workspace};

/// The tools alternate in this many rounds, so that drift in the machine's speed affects them equally.
const ROUNDS: usize = 3;

#[derive(clap::Args)]
pub struct Race {
    /// A directory of models. An index.tsv beside it, of file, property and verdict, is compared with our verdicts
    directory: PathBuf,
    /// Files of xtask/peers, whose commands must be on the PATH. With several, the best on each model counts
    #[arg(long, value_delimiter = ',', default_value = "ric3-ic3")]
    peer: Vec<String>,
    /// The seconds that each run may take
    #[arg(long, default_value = "20")]
    limit: String,
    /// The runs at a time
    #[arg(long, default_value = "2")]
    jobs: String,
    /// Our results go to target/race/DIRECTORY/LABEL, and what is there is not run again. A new label runs
    /// latchproof again and keeps the peers' times
    #[arg(long, default_value = "latchproof")]
    label: String,
    /// For each model NAME-jK.aig, latchproof checks property jK of NAME.aig in this directory
    #[arg(long, value_name = "DIRECTORY")]
    justice_from: Option<PathBuf>,
    /// Options for `latchproof suite`, such as --engine pdr --no-verify
    #[arg(last = true)]
    options: Vec<String>,
}

impl Race {
    pub fn run(&self) -> Result<()> {
        run(Command::new(env!("CARGO")).args(["build", "--quiet", "--release"]).current_dir(workspace()))?;
        let latchproof = || Command::new(workspace().join("target/release/latchproof"));
        let name = self.directory.file_name().context("the directory has no name")?;
        let results = workspace().join("target/race").join(name);
        let (ours, split) = (results.join(&self.label), results.join("models"));
        self.justice_from.iter().try_for_each(|source| split_justice(source, &split))?;

        for round in 1..=ROUNDS {
            let suite = |models: &Path, output_directory: &Path| {
                let mut command = latchproof();
                command.arg("suite").arg(models).arg("--out").arg(output_directory);
                command.args(["--timeout", &self.limit, "--jobs", &self.jobs, "--shard", &format!("{round}/{ROUNDS}")]);
                command
            };
            for peer in &self.peer {
                let description = workspace().join(format!("xtask/peers/{peer}.toml"));
                let status = suite(&self.directory, &results.join(peer)).arg("--tool").arg(description).status()?;
                ensure!(status.code().is_some() && results.join(peer).exists(), "{peer} could not be run");
            }
            let models = if self.justice_from.is_some() { &split } else { &self.directory };
            let status = suite(models, &ours).args(&self.options).status()?;
            ensure!(matches!(status.code(), Some(0 | 1 | 3)), "latchproof has had an error");
        }

        let mut compare = latchproof();
        compare.args(["compare", "--verbose", "--plots"]).arg(&results).arg(results.join(&self.peer[0])).arg(&ours);
        self.peer[1..].iter().for_each(|peer| _ = compare.arg("--or").arg(results.join(peer)));
        run(&mut compare)?;
        self.compare_with_index(&ours)
    }

    fn compare_with_index(&self, ours: &Path) -> Result<()> {
        let source = self.justice_from.as_ref().unwrap_or(&self.directory);
        let directory = format!("{}/", source.file_name().unwrap_or_default().display());
        let (index, results) =
            (fs::read_to_string(source.join("../index.tsv")).unwrap_or_default(), read_results(ours)?);
        for row in index.lines().filter_map(|line| line.strip_prefix(&directory)) {
            let [model, property, verdict @ ("proved" | "failed"), ..] = row.split('\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            let model = if self.justice_from.is_some() { split_name(model.as_ref(), property) } else { model.into() };
            let answer =
                results.get(&model).filter(|record| record.properties.len() == 1 && record.verdict.is_decided());
            ensure!(
                answer.is_none_or(|record| record.verdict.to_string() == verdict),
                "index.tsv contradicts us on {model}"
            );
        }
        Ok(())
    }
}

fn split_name(model: &Path, property: &str) -> String {
    format!("{}-{property}.aig", model.file_stem().unwrap_or_default().display())
}

/// Writes each justice property of each model as a model of its own.
fn split_justice(source: &Path, target: &Path) -> Result<()> {
    fs::create_dir_all(target)?;
    for entry in fs::read_dir(source).with_context(|| source.display().to_string())? {
        let path = entry?.path();
        let circuit = aig::read(&fs::read(&path)?).with_context(|| path.display().to_string())?;
        for (index, signals) in circuit.justice.iter().enumerate() {
            let single_property =
                Circuit { justice: vec![signals.clone()], bad: Vec::new(), symbols: Vec::new(), ..circuit.clone() };
            let mut bytes = Vec::new();
            aig::write(&single_property, Format::Binary, &mut bytes)?;
            fs::write(target.join(split_name(&path, &format!("j{index}"))), bytes)?;
        }
    }
    Ok(())
}
