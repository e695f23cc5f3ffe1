//! Baselines: one line for each property, with its model and its expected status.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use latchproof_report::ReportedVerdict;

use crate::record::{PropertyStatus, Results, WHOLE_MODEL, escape_field};

const HEADER: &str = "latchproof baseline";
/// Version 2 adds the status `vacuous`. A baseline without that status is written as version 1.
const MAX_VERSION: u32 = 2;

type StatusByProperty = BTreeMap<String, PropertyStatus>;

/// The status of each property of each model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    models: BTreeMap<String, StatusByProperty>,
}

/// How a status differs from the baseline. The regressions come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    /// It was proved and now fails, or the reverse.
    Flipped,
    /// It fails, and was unsolved or not in the baseline.
    NewFailure,
    /// Its proof has become vacuous.
    Vacuous,
    /// It was solved and is not, or its model now gives an error.
    Lost,
    /// Its model gives an error and is not in the baseline.
    NewError,
    /// The property or its model no longer exists.
    Missing,
    /// It was unsolved and is now proved, or its proof is no longer vacuous.
    NewlySolved,
    /// It is not in the baseline, and is proved or unknown.
    New,
}

impl ChangeKind {
    /// Whether it makes a run fail.
    pub fn is_regression(self) -> bool {
        self <= ChangeKind::Missing
    }

    fn classify(expected: Option<PropertyStatus>, actual: Option<PropertyStatus>) -> Option<ChangeKind> {
        use ReportedVerdict::{Error, Failed, Proved, Unknown};
        let Some(status) = actual else { return Some(ChangeKind::Missing) };
        Some(match (expected.map(|expected| expected.verdict), status.verdict) {
            _ if expected == actual => return None,
            (Some(Error), Unknown) => return None,
            (Some(Proved), Failed) | (Some(Failed), Proved) => ChangeKind::Flipped,
            (_, Failed) => ChangeKind::NewFailure,
            (Some(Proved), Proved) if status.is_vacuous => ChangeKind::Vacuous,
            (Some(_), Proved) => ChangeKind::NewlySolved,
            (Some(_), Unknown | Error) => ChangeKind::Lost,
            (None, Error) => ChangeKind::NewError,
            (None, Proved | Unknown) => ChangeKind::New,
        })
    }
}

/// A difference between a baseline and a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The kind of difference.
    pub kind: ChangeKind,
    /// The model's name.
    pub model: String,
    /// The property's key.
    pub property: String,
    /// The status in the baseline.
    pub expected: Option<PropertyStatus>,
    /// The status in the run.
    pub actual: Option<PropertyStatus>,
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.kind {
            ChangeKind::Flipped => "flipped",
            ChangeKind::NewFailure => "new failure",
            ChangeKind::Vacuous => "vacuous",
            ChangeKind::Lost => "lost",
            ChangeKind::NewError => "new error",
            ChangeKind::Missing => "missing",
            ChangeKind::NewlySolved => "newly solved",
            ChangeKind::New => "new",
        };
        write!(formatter, "{label}: {} {}: ", self.model, self.property)?;
        match (self.expected, self.actual) {
            (Some(expected), Some(actual)) => write!(formatter, "was {expected}, is {actual}"),
            (Some(expected), None) => write!(formatter, "was {expected}"),
            (None, Some(actual)) => write!(formatter, "{actual}"),
            (None, None) => Ok(()),
        }
    }
}

/// A run that ended without results for single properties has left each of them unsolved.
fn find_status(statuses: &StatusByProperty, property: &str) -> Option<PropertyStatus> {
    statuses.get(property).or(statuses.get(WHOLE_MODEL).filter(|status| !status.verdict.is_decided())).copied()
}

impl Baseline {
    /// The baseline of a run.
    pub fn from_results(results: &Results) -> Baseline {
        let models =
            results.iter().map(|(model, record)| (escape_field(model), record.list_statuses().into_iter().collect()));
        Baseline { models: models.collect() }
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Baseline> {
        Baseline::parse(&latchproof_frontend::read_text(path)?).with_context(|| path.display().to_string())
    }

    /// Parses what [`Display`](fmt::Display) writes, in any version.
    pub fn parse(text: &str) -> Result<Baseline> {
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        match lines.next().and_then(|(_, line)| line.strip_prefix(HEADER)?.trim().parse::<u32>().ok()) {
            Some(1..=MAX_VERSION) => {}
            Some(version) => {
                bail!("line 1: the baseline has version {version}; this latchproof knows only 1 to {MAX_VERSION}")
            }
            None => bail!("line 1: expected `{HEADER}` and a version number"),
        }
        let mut baseline = Baseline::default();
        for (number, line) in lines {
            let [model, property, label] = line.split('\t').map(str::trim).collect::<Vec<_>>()[..] else {
                bail!("line {number}: expected a model, a property and a verdict, separated by tabs");
            };
            let mut statuses =
                ReportedVerdict::ALL.into_iter().map(PropertyStatus::from).chain([PropertyStatus::VACUOUS]);
            let status = statuses.find(|status| status.to_string() == label).with_context(|| {
                format!("line {number}: {label:?} is not proved, vacuous, failed, unknown or error")
            })?;
            let previous = baseline.models.entry(model.into()).or_default().insert(property.into(), status);
            ensure!(previous.is_none(), "line {number}: property {property} of {model} is listed twice");
        }
        Ok(baseline)
    }

    /// Removes the lines of these models.
    pub fn remove_models<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        names.for_each(|name| drop(self.models.remove(&escape_field(name))));
    }

    /// Takes the lines of each model in `results`. A model whose run gave an error, or was stopped before
    /// it had any properties, keeps its lines. Returns the names of those models.
    pub fn update(&mut self, results: &Results) -> Vec<String> {
        let mut unchanged_models = Vec::new();
        for (name, record) in results {
            let has_no_verdicts = record.verdict == ReportedVerdict::Error
                || (record.properties.is_empty() && !record.get_overall_verdict().is_decided());
            let statuses = self.models.entry(escape_field(name)).or_default();
            if has_no_verdicts && statuses.values().any(|status| status.verdict.is_decided()) {
                unchanged_models.push(name.clone());
            } else {
                *statuses = record.list_statuses().into_iter().collect();
            }
        }
        unchanged_models
    }

    /// Removes the models that are not in `results`, and returns their names.
    pub fn retain_models(&mut self, results: &Results) -> Vec<String> {
        let names: BTreeSet<String> = results.keys().map(|name| escape_field(name)).collect();
        self.models.extract_if(.., |name, _| !names.contains(name)).map(|(name, _)| name).collect()
    }

    /// The differences in `run`, the most severe first.
    pub fn find_changes(&self, run: &Baseline) -> Vec<Change> {
        let no_statuses = StatusByProperty::new();
        let mut changes = Vec::new();
        for model in self.models.keys().chain(run.models.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [self, run].map(|side| side.models.get(model).unwrap_or(&no_statuses));
            for property in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                let (expected, actual) = (find_status(before, property), find_status(after, property));
                // If one side has single properties, they have been compared with the other's `*` line.
                let is_superseded = property == WHOLE_MODEL
                    && !(before.is_empty() || after.is_empty())
                    && expected.xor(actual).is_some_and(|status| !status.verdict.is_decided());
                if let Some(kind) = ChangeKind::classify(expected, actual).filter(|_| !is_superseded) {
                    changes.push(Change { kind, model: model.clone(), property: property.clone(), expected, actual });
                }
            }
        }
        changes.sort_by_key(|change| change.kind);
        changes
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_vacuous_proof = self.models.values().flat_map(BTreeMap::values).any(|status| status.is_vacuous);
        writeln!(formatter, "{HEADER} {}", if has_vacuous_proof { MAX_VERSION } else { 1 })?;
        for (model, statuses) in &self.models {
            statuses.iter().try_for_each(|(property, status)| writeln!(formatter, "{model}\t{property}\t{status}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_statuses_is_classified() {
        let [proved, failed, unknown, error] = ReportedVerdict::ALL.map(|verdict| Some(verdict.into()));
        let statuses = [proved, Some(PropertyStatus::VACUOUS), failed, unknown, error, None];
        // A row for each expected status and a column for each actual one. `R` is a regression.
        let expected_table = [".RRRRR", "+.RRRR", "RR.RRR", "++R.RR", "++R..R", "++R+RR"];
        let format_row = |expected| -> String {
            let format_cell = |actual| match ChangeKind::classify(expected, actual) {
                None => '.',
                Some(kind) if kind.is_regression() => 'R',
                Some(_) => '+',
            };
            statuses.into_iter().map(format_cell).collect()
        };
        assert_eq!(statuses.map(format_row), expected_table);
    }
}
