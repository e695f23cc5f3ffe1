//! The JSON of `latchproof check`, as types that the writer and the suite runner share.

use std::fmt;
use std::path::Path;

use latchproof::frontend::project::{Task, TaskStatus};
use latchproof::notation::Design;
use latchproof::{PropertyResult, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Incremented when a field is removed or changes its meaning, but not when one is added.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// A verdict as the user sees it. A cover is proved by a trace, and fails by an invariant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportedVerdict {
    /// The assertion holds, or the cover is reached.
    Proved,
    /// The assertion fails, or the cover is unreachable.
    Failed,
    /// It is unsolved.
    #[default]
    Unknown,
    /// Only for a whole model in a suite: it could not be read, or the run crashed.
    Error,
}

impl ReportedVerdict {
    /// Every variant.
    pub const ALL: [ReportedVerdict; 4] = [Self::Proved, Self::Failed, Self::Unknown, Self::Error];

    /// The verdict of `result`, inverted if the property is a cover.
    pub fn from_result(design: &Design, result: &PropertyResult) -> ReportedVerdict {
        match (&result.verdict, design.covers.contains(&result.id)) {
            (Verdict::Proved(_), false) | (Verdict::Failed(_), true) => Self::Proved,
            (Verdict::Failed(_), false) | (Verdict::Proved(_), true) => Self::Failed,
            (Verdict::Unknown(_), _) => Self::Unknown,
        }
    }

    /// Whether it is `Proved` or `Failed`.
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Proved | Self::Failed)
    }

    /// Whether one is `Proved` and the other is `Failed`.
    pub fn contradicts(self, other: ReportedVerdict) -> bool {
        self.is_decided() && other.is_decided() && self != other
    }

    /// Its name in JSON and in baselines.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for ReportedVerdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// An element of `properties`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PropertyRecord {
    /// Its kind and index, such as `b3`.
    pub id: String,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its verdict.
    pub verdict: ReportedVerdict,
    /// Why its proof is vacuous, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vacuous: Option<String>,
    /// Why its verdict is unknown, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The other fields.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// The object that `check --json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckRecord {
    /// The format version.
    pub schema: u32,
    /// The model's path.
    pub model: String,
    /// The result of each property.
    pub properties: Vec<PropertyRecord>,
    /// The other fields.
    #[serde(flatten)]
    pub details: Map<String, Value>,
    /// The time and work of each phase.
    pub phases: Value,
    /// The internal errors.
    pub faults: Vec<String>,
    /// The input files that the verdicts depend on.
    pub files: Vec<String>,
    /// The status of a project's task, if one task was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskRecord>,
    /// Why loading was stopped, if it was. `properties` is then empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl CheckRecord {
    /// The record of a check of `model` that has ended before its search, for this `reason`.
    pub fn without_properties(model: &Path, reason: String) -> CheckRecord {
        CheckRecord {
            schema: SCHEMA_VERSION,
            model: model.to_string_lossy().into(),
            reason: Some(reason),
            ..CheckRecord::default()
        }
    }

    /// The record of several tasks of one project. Their properties are joined, each with its task's name, and the rest
    /// of each record is in `runs`.
    pub fn from_tasks(records: Vec<CheckRecord>) -> CheckRecord {
        let (mut joint, mut runs) = (CheckRecord { schema: SCHEMA_VERSION, ..CheckRecord::default() }, Vec::new());
        for mut record in records {
            let task_name = record.task.as_ref().and_then(|task| task.name.clone());
            for mut property in std::mem::take(&mut record.properties) {
                property.details.insert("task".into(), task_name.clone().into());
                joint.properties.push(property);
            }
            joint.model.clone_from(&record.model);
            joint.faults.extend_from_slice(&record.faults);
            joint.files.extend_from_slice(&record.files);
            let mut run = serde_json::json!(record);
            run.as_object_mut().and_then(|run| run.remove("properties"));
            runs.push(run);
        }
        joint.files.sort();
        joint.files.dedup();
        joint.details.insert("runs".into(), runs.into());
        joint
    }
}

/// The result of a task of a SymbiYosys project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    /// Its name, if the project has `[tasks]`.
    pub name: Option<String>,
    /// `prove`, `bmc`, `cover` or `live`.
    pub mode: String,
    /// The number of steps, in the modes `bmc` and `cover`.
    pub depth: Option<usize>,
    /// `pass`, `fail`, `unknown`, `timeout` or `error`.
    pub status: String,
    /// The statuses that the option `expect` allows.
    pub expect: Vec<String>,
    /// Whether the task has succeeded.
    pub as_expected: bool,
}

impl TaskRecord {
    /// The record of `task`, which has ended with `status`.
    pub fn new(task: &Task, status: TaskStatus, as_expected: bool) -> TaskRecord {
        let expect = task.expected_statuses.iter().map(ToString::to_string).collect();
        TaskRecord {
            name: task.name.clone(),
            mode: task.mode.as_str().into(),
            depth: task.depth,
            status: status.to_string(),
            expect,
            as_expected,
        }
    }

    /// `Proved` if the status is expected, and `Failed` for an unexpected pass or failure.
    pub fn get_verdict(&self) -> ReportedVerdict {
        match self.status.as_str() {
            _ if self.as_expected => ReportedVerdict::Proved,
            "pass" | "fail" => ReportedVerdict::Failed,
            "error" => ReportedVerdict::Error,
            _ => ReportedVerdict::Unknown,
        }
    }
}
