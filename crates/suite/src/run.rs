//! Running a tool on each model, and reusing the stored results that are still valid.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use latchproof_system::{PrivateDirectory, ProcessLimits, ReservedPaths, run_guarded};
use rayon::prelude::*;

use crate::fingerprint::{Fingerprinter, to_portable_inputs};
use crate::models::Model;
use crate::record::{RESULT_SUFFIX, Record, Results, SCHEMA_VERSION};
use crate::tool::{Tool, ToolAnswer};

/// The time after its timeout at which a tool that enforces the timeout itself is killed.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// The options that write evidence, and the suffix of each file.
const EVIDENCE_FILES: [(&str, &str); 2] = [("--trace", ".trace"), ("--certificate", ".certificate")];

/// The settings of a suite run.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The `latchproof` executable.
    pub program: PathBuf,
    /// The tool to run.
    pub tool: Tool,
    /// The number of concurrent runs.
    pub job_count: usize,
    /// The timeout of each run.
    pub timeout: Option<Duration>,
    /// The memory limit of each run.
    pub memory_mebibytes: Option<u32>,
    /// Where results and evidence are stored.
    pub output_directory: Option<PathBuf>,
    /// The root of the proof cache.
    pub proof_directory: Option<PathBuf>,
}

/// The path of `model`'s file with this `suffix` below `directory`. Creates its parent directories.
fn prepare_output_path(directory: &Path, model: &Model, suffix: &str) -> Result<PathBuf> {
    let path = directory.join(format!("{}{suffix}", model.name));
    fs::create_dir_all(path.with_file_name("")).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

impl Suite {
    /// Calls `on_record` with each record when it arrives, and with whether it is a reused one.
    pub fn run(&self, models: &[Model], on_record: &(dyn Fn(&Model, &Record, bool) + Sync)) -> Result<Results> {
        let limits = format!("{:?} {:?}", self.timeout, self.memory_mebibytes);
        let store =
            self.output_directory.as_ref().map(|path| (path, Fingerprinter::new(&self.tool, &self.program, &limits)));
        let run_model = |model: &Model| {
            let (record, is_reused) = match &store {
                Some((directory, fingerprinter)) => self.reuse_or_run(model, directory, fingerprinter)?,
                None => (self.run_tool(model)?.record, false),
            };
            on_record(model, &record, is_reused);
            Ok((model.name.clone(), record))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.job_count.min(models.len()).max(1)).build()?;
        pool.install(|| models.iter().par_bridge().map(run_model).collect())
    }

    fn reuse_or_run(&self, model: &Model, directory: &Path, fingerprinter: &Fingerprinter) -> Result<(Record, bool)> {
        let path = prepare_output_path(directory, model, RESULT_SUFFIX)?;
        let stored = if path.exists() { Record::read(&path)? } else { None };
        let is_replaceable = stored.is_some();
        let is_valid =
            |record: &Record| fingerprinter.compute(model, &record.inputs, None).as_ref() == Some(&record.fingerprint);
        if let Some(record) = stored.filter(is_valid) {
            return Ok((record, true));
        }
        let context = || format!("cannot write {}", path.display());
        let mut reserved = ReservedPaths::default();
        let mut output = reserved.reserve_output(&path).with_context(context)?;
        output.retire(&reserved).with_context(context)?;
        if !is_replaceable {
            output.keep_backup();
        }

        let start = SystemTime::now();
        let ToolAnswer { mut record, is_reproducible } = self.run_tool(model)?;
        if is_reproducible {
            record.fingerprint = fingerprinter.compute(model, &record.inputs, Some(start)).unwrap_or_default();
        }
        if !self.writes_evidence() || record.properties.is_empty() {
            // The child has not handled the evidence of the previous run, which is now stale.
            for (_, suffix) in EVIDENCE_FILES {
                let evidence = reserved.reserve_output(&prepare_output_path(directory, model, suffix)?);
                evidence.map_or(Ok(()), |mut evidence| evidence.retire(&reserved)).with_context(context)?;
            }
        }
        let json = serde_json::to_string(&record)?;
        output.write(|file| writeln!(file, "{json}")).with_context(context)?;
        Ok((record, false))
    }

    /// Unverified evidence is not stored, so that a benchmark run does no more work than other tools.
    fn writes_evidence(&self) -> bool {
        self.tool.is_latchproof() && !self.tool.options.iter().any(|option| option == "--no-verify")
    }

    fn run_tool(&self, model: &Model) -> Result<ToolAnswer> {
        let limit = self.timeout.map(|timeout| timeout.as_secs_f64());
        let working_directory = (!self.tool.is_latchproof()).then(PrivateDirectory::new).transpose()?;
        let mut command = match &working_directory {
            Some(directory) => self.tool.build_external_command(&model.path, limit, directory.path())?,
            None => self.build_check_command(model)?,
        };
        command.envs(self.tool.environment());
        let context = format!("cannot start {}", command.get_program().display());
        let grace_period = if self.tool.enforces_timeout() { GRACE_PERIOD } else { Duration::ZERO };
        // latchproof enforces the memory limit itself, and may exceed it while it stops.
        let memory_factor = if self.tool.is_latchproof() { 2 } else { 1 };
        let limits = ProcessLimits {
            timeout: self.timeout.map(|timeout| timeout.saturating_add(grace_period)),
            memory_bytes: self.memory_mebibytes.map(|mebibytes| (memory_factor * u64::from(mebibytes)) << 20),
            should_stop: None,
        };
        let output = run_guarded(command, limits).context(context)?;
        let mut answer = self.tool.parse_answer(&output);
        answer.record = Record {
            schema: SCHEMA_VERSION,
            tool: self.tool.name.clone(),
            inputs: to_portable_inputs(model, &answer.record.inputs),
            seconds: output.elapsed.as_secs_f64(),
            limit,
            bytes: output.peak_bytes,
            ..answer.record
        };
        Ok(answer)
    }

    fn build_check_command(&self, model: &Model) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.arg("check").arg(&model.path).arg("--json").args(&self.tool.options);
        command.args(model.task.as_ref().map(|task| format!("--task={task}")));
        command.args(self.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64())));
        command.args(self.memory_mebibytes.map(|mebibytes| format!("--memory={mebibytes}")));
        if let Some(directory) = self.output_directory.as_ref().filter(|_| self.writes_evidence()) {
            for (option, suffix) in EVIDENCE_FILES {
                command.arg(option).arg(prepare_output_path(directory, model, suffix)?);
            }
        }
        if let Some(directory) = &self.proof_directory {
            command.arg("--proofs").arg(prepare_output_path(directory, model, "")?.with_file_name(""));
        }
        Ok(command)
    }
}
