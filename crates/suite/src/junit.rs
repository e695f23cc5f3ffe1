//! Results in the JUnit XML format.

use std::collections::BTreeMap;

use latchproof_report::{ReportedVerdict, render_template};
use serde::Serialize;
use serde_json::{Value, json};

use crate::baseline::Change;
use crate::record::{Record, Results, TASK_KEY, WHOLE_MODEL, escape_field};

/// The child element of a test case that has not passed.
#[derive(Serialize)]
struct Element {
    tag: &'static str,
    message: String,
}

#[derive(Default)]
struct TestSuite {
    seconds: f64,
    cases: BTreeMap<String, Option<Element>>,
}

fn build_test_suite(record: &Record, has_baseline: bool) -> TestSuite {
    let new_element = |tag, message: &str| Some(Element { tag, message: message.into() });
    let error_message = record.message.as_deref().unwrap_or_default();
    let is_task_as_expected = record.task.as_ref().is_some_and(|task| task.as_expected);
    let mut cases = BTreeMap::new();
    for (index, (key, status)) in record.list_statuses().into_iter().enumerate() {
        let vacuity = record.properties.get(index).and_then(|property| property.vacuous.as_ref());
        let element = match status.verdict {
            ReportedVerdict::Failed | ReportedVerdict::Unknown if is_task_as_expected && vacuity.is_none() => None,
            ReportedVerdict::Failed if key == TASK_KEY && !has_baseline => {
                new_element("failure", "the task's status is not the expected one")
            }
            ReportedVerdict::Proved => vacuity.and_then(|reason| new_element("skipped", &format!("vacuous: {reason}"))),
            ReportedVerdict::Failed if has_baseline => None,
            ReportedVerdict::Failed => new_element("failure", "the property fails"),
            ReportedVerdict::Error if !has_baseline => new_element("error", error_message),
            ReportedVerdict::Unknown | ReportedVerdict::Error => new_element("skipped", status.verdict.as_str()),
        };
        cases.insert(key, element);
    }
    if record.internal_error {
        cases.insert(WHOLE_MODEL.into(), new_element("error", error_message));
    }
    TestSuite { seconds: record.seconds, cases }
}

/// A test case for each property. If `changes` from a baseline are given, only regressions are failures.
pub fn render_junit(results: &Results, changes: Option<&[Change]>) -> String {
    let mut suites: BTreeMap<String, TestSuite> = results
        .iter()
        .map(|(model, record)| (escape_field(model), build_test_suite(record, changes.is_some())))
        .collect();
    for change in changes.unwrap_or_default().iter().filter(|change| change.kind.is_regression()) {
        let element = Element { tag: "failure", message: change.to_string() };
        suites.entry(change.model.clone()).or_default().cases.insert(change.property.clone(), Some(element));
    }
    let to_json = |(model, TestSuite { seconds, cases }): (&String, &TestSuite)| {
        let count_elements = |tag: &str| cases.values().flatten().filter(|element| element.tag == tag).count();
        json!({
            "model": model, "seconds": format!("{seconds:.3}"), "cases": Vec::from_iter(cases),
            "failures": count_elements("failure"), "errors": count_elements("error"), "skipped": count_elements("skipped"),
        })
    };
    render_template(include_str!("junit.xml"), &json!({"suites": suites.iter().map(to_json).collect::<Value>()}))
}
