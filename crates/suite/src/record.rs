//! The result of one run on one model, and the directory that stores such results.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use latchproof_frontend::read_text;
use latchproof_report::{PropertyRecord, ReportedVerdict, TaskRecord};
use serde::{Deserialize, Serialize};

pub(crate) const SCHEMA_VERSION: u32 = 1;
pub(crate) const RESULT_SUFFIX: &str = ".result.json";
/// The property key of a record that has no results for single properties.
pub(crate) const WHOLE_MODEL: &str = "*";

/// The key of a task's status, beside those of its properties.
pub(crate) const TASK_KEY: &str = "(task)";

/// One run of a tool on a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The format version.
    pub schema: u32,
    /// The tool's name.
    pub tool: String,
    /// A hash of the programs, the settings, the model and `inputs`. The record is reused only while the
    /// hash is unchanged. Empty if it must not be reused.
    pub fingerprint: String,
    /// The further files that the run read. `{model}/` stands for the model's directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// `Proved` or `Failed` only if every property is solved. See [`Record::get_overall_verdict`].
    pub verdict: ReportedVerdict,
    /// The error message, or the reason why the process was killed.
    pub message: Option<String>,
    /// Whether the run ended in an internal error of latchproof.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub internal_error: bool,
    /// The wall-clock time of the process.
    pub seconds: f64,
    /// The timeout in seconds, if there was one.
    pub limit: Option<f64>,
    /// The peak resident memory.
    pub bytes: u64,
    /// The number of failed properties, if the tool reports it.
    #[serde(default)]
    pub failed: Option<usize>,
    /// The number of unsolved properties, if the tool reports it.
    pub undecided: Option<usize>,
    /// The result of each property, if the tool is latchproof.
    pub properties: Vec<PropertyRecord>,
    /// For a task of a SymbiYosys project, its status. `verdict` then says whether that is the expected one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskRecord>,
    /// The time and work of each phase, if the tool is latchproof.
    pub phases: serde_json::Value,
}

/// Records by model name.
pub type Results = BTreeMap<String, Record>;

/// A verdict, with vacuous proofs told apart from other proofs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyStatus {
    /// The verdict.
    pub verdict: ReportedVerdict,
    /// Whether it is a vacuous proof.
    pub is_vacuous: bool,
}

impl PropertyStatus {
    pub(crate) const VACUOUS: PropertyStatus = PropertyStatus { verdict: ReportedVerdict::Proved, is_vacuous: true };
}

impl From<ReportedVerdict> for PropertyStatus {
    fn from(verdict: ReportedVerdict) -> PropertyStatus {
        PropertyStatus { verdict, is_vacuous: false }
    }
}

impl fmt::Display for PropertyStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.is_vacuous { "vacuous" } else { self.verdict.as_str() })
    }
}

/// Escapes `name` so that it is one field of a tab-separated line, and is unchanged by trimming.
pub(crate) fn escape_field(name: &str) -> String {
    let has_outer_whitespace = name.trim() != name;
    let escape = |character: char| match character.is_control() || (character.is_whitespace() && has_outer_whitespace) {
        true => character.escape_unicode().to_string(),
        false => character.to_string(),
    };
    name.chars().map(escape).collect()
}

impl Record {
    /// Returns `None` if the file is not a valid record, and an error if its version is too new.
    pub(crate) fn read(path: &Path) -> Result<Option<Record>> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let text = read_text(path)?;
        let version = serde_json::from_str(&text).map_or(SCHEMA_VERSION, |Version { schema }| schema);
        ensure!(
            version <= SCHEMA_VERSION,
            "{}: the result has version {version}; this latchproof knows only {SCHEMA_VERSION}",
            path.display()
        );
        Ok(serde_json::from_str(&text).ok())
    }

    /// The number of properties with this verdict.
    pub fn count_properties(&self, verdict: ReportedVerdict) -> usize {
        self.properties.iter().filter(|property| property.verdict == verdict).count()
    }

    /// Whether some property has failed or, for a task, whether it has passed or failed against its `expect`.
    pub fn has_failure(&self) -> bool {
        if self.task.is_some() {
            return self.verdict == ReportedVerdict::Failed;
        }
        self.verdict == ReportedVerdict::Failed
            || self.failed > Some(0)
            || self.count_properties(ReportedVerdict::Failed) > 0
    }

    /// The verdict of the model, which is `Failed` as soon as one property has failed.
    pub fn get_overall_verdict(&self) -> ReportedVerdict {
        if self.verdict == ReportedVerdict::Unknown && self.has_failure() {
            ReportedVerdict::Failed
        } else {
            self.verdict
        }
    }

    /// The status of each property, keyed by its name or else its id. The second of a name is `name#2`.
    pub(crate) fn list_statuses(&self) -> Vec<(String, PropertyStatus)> {
        if self.properties.is_empty() {
            return vec![(WHOLE_MODEL.into(), self.get_overall_verdict().into())];
        }
        let mut key_counts: HashMap<String, usize> = HashMap::new();
        let mut statuses = Vec::new();
        for property in &self.properties {
            let mut key = escape_field(property.name.as_ref().filter(|name| !name.is_empty()).unwrap_or(&property.id));
            while let count @ 2.. = *key_counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) {
                key = format!("{key}#{count}");
            }
            statuses.push((key, PropertyStatus { verdict: property.verdict, is_vacuous: property.vacuous.is_some() }));
        }
        statuses.extend(self.task.as_ref().map(|task| (TASK_KEY.into(), task.get_verdict().into())));
        statuses
    }
}

/// Reads every record in a directory that `suite --out` has written.
pub fn read_results(directory: &Path) -> Result<Results> {
    let mut results = Results::new();
    for entry in walkdir::WalkDir::new(directory).follow_links(true) {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => return Err(error.into()),
        };
        if let Some(name) = path.strip_prefix(directory)?.to_string_lossy().strip_suffix(RESULT_SUFFIX) {
            let record = Record::read(&path)?;
            let context = || format!("{}: it is not a result of `latchproof suite`", path.display());
            results.insert(name.into(), record.with_context(context)?);
        }
    }
    ensure!(!results.is_empty(), "{}: it contains no results of `latchproof suite --out`", directory.display());
    Ok(results)
}
