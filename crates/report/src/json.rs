//! The result as one JSON object.

use std::collections::HashMap;

use latchproof::engine::LivenessMethod;
use latchproof::notation::{AttemptSummary, Design, Line};
use latchproof::{HelperFate, Phase, Proof, PropertyResult, Report, Verdict};
use serde_json::{Map, Value, json};

use crate::attempt::find_attempt;
use crate::causes::Explanation;
use crate::coverage::Coverage;
use crate::input::{ReportInput, Simplifier};
use crate::invariant_summary::{InvariantSummary, group_by_invariant};
use crate::schema::{CheckRecord, PropertyRecord, ReportedVerdict, SCHEMA_VERSION};
use crate::{diagnosis, messages};

/// Further invariants have only their clause count.
const MAX_SUMMARISED_INVARIANTS: usize = 20;
const MAX_EXPLANATION_COUNT: usize = 20;
const MAX_LISTED_REGISTERS: usize = 100;

/// The whole report. The caller fills in `files` and `reason`.
pub fn build_check_record(input: ReportInput, simplify: Simplifier) -> CheckRecord {
    let ReportInput { model, design, report, helpers } = input;
    let groups =
        group_by_invariant(report.properties.iter().filter(|result| matches!(result.verdict, Verdict::Proved(_))));
    let group_indices: HashMap<_, _> = groups
        .iter()
        .enumerate()
        .flat_map(|(index, results)| results.iter().map(move |result| (result.id, index)))
        .collect();
    let (mut properties, mut explanation_count) = (Vec::new(), 0);
    for result in &report.properties {
        let mut record = build_property_record(design, report, result);
        record.details.extend(group_indices.get(&result.id).map(|&index| ("invariant".into(), index.into())));
        if explanation_count < MAX_EXPLANATION_COUNT
            && !design.covers.contains(&result.id)
            && let Some(explanation) = Explanation::new(design, result)
        {
            explanation_count += 1;
            record.details.insert("explanation".into(), json!(explanation));
            if let Some(AttemptSummary { start_step, false_operands, true_operands, .. }) = find_attempt(design, result)
            {
                let attempt =
                    json!({"start_step": start_step, "false_operands": false_operands, "true_operands": true_operands});
                record.details.insert("attempt".into(), attempt);
            }
        }
        properties.push(record);
    }
    let invariants = groups.iter().enumerate().map(|(index, results)| {
        let summary = (index < MAX_SUMMARISED_INVARIANTS).then(|| InvariantSummary::new(design, results, simplify));
        invariant_to_json(&results[0], summary.flatten())
    });
    let mut details = Map::from_iter([
        ("invariants".into(), invariants.collect()),
        ("longest_run".into(), report.longest_run.into()),
        ("helpers".into(), helpers.iter().zip(&report.helpers).map(helper_to_json).collect()),
        ("diagnosis".into(), diagnosis::diagnose_stall(design, report).into()),
    ]);
    if let Some(elaboration) = &design.elaboration {
        details.insert("top".into(), elaboration.top.as_str().into());
        details.insert("clocking".into(), elaboration.clocking.name().into());
        details.insert("warnings".into(), elaboration.warnings.as_slice().into());
        details.extend(Coverage::new(design, report, simplify).map(|coverage| ("coverage".into(), json!(coverage))));
    }
    let to_entry = |phase: &Phase| (phase.name, json!({"seconds": phase.time.as_secs_f64(), "work": phase.work}));
    details.insert("vacuity_unknown".into(), report.is_vacuity_unknown.into());
    details.insert("tasks".into(), report.tasks.iter().map(to_entry).collect());
    CheckRecord {
        schema: SCHEMA_VERSION,
        model: model.into(),
        properties,
        details,
        phases: report.phases.iter().map(to_entry).collect(),
        faults: report.faults.iter().map(ToString::to_string).collect(),
        ..CheckRecord::default()
    }
}

fn build_property_record(design: &Design, report: &Report, result: &PropertyResult) -> PropertyRecord {
    let mut details = Map::new();
    let mut add_field = |name: &str, value: Value| _ = details.insert(name.into(), value);
    add_field("engine", result.engine.into());
    add_field("depth", result.depth.into());
    add_field("verified", result.verified.into());
    add_field("statistics", result.statistics.iter().copied().collect());
    if let Some(source) = design.sources.get(&result.id) {
        add_field("source", source.as_str().into());
    }
    if design.covers.contains(&result.id) {
        add_field("cover", true.into());
    }
    if let Some(statement) = design.elaboration.as_ref().and_then(|elaboration| elaboration.find_statement(result.id)) {
        add_field("text", statement.text.as_str().into());
        if !statement.cut_signals.is_empty() && matches!(result.verdict, Verdict::Failed(_)) {
            add_field("cut_signals", statement.cut_signals.as_slice().into());
        }
    }
    if let Some(assumptions) = report.assumptions_at_fault.get(&result.id) {
        add_field("assumptions_at_fault", assumptions.as_slice().into());
    }
    let mut reason = None;
    match &result.verdict {
        Verdict::Unknown(cause) => reason = Some(cause.clone()),
        Verdict::Failed(failure) => failure.loop_start.iter().for_each(|&step| add_field("loop_start", step.into())),
        Verdict::Proved(Proof::Liveness(proof)) => match proof.encoding.method {
            LivenessMethod::Loop => add_field("method", "liveness to safety".into()),
            LivenessMethod::Walk => {
                add_field("method", "rlive".into());
                add_field("shoals", proof.encoding.shoals.len().into());
            }
            LivenessMethod::Count(k) => {
                add_field("method", "k-liveness".into());
                add_field("k", k.into());
            }
        },
        Verdict::Proved(Proof::Safety(_)) => {}
    }
    PropertyRecord {
        id: result.id.to_string(),
        name: design.circuit.property_name(result.id).map(String::from),
        verdict: ReportedVerdict::from_result(design, result),
        vacuous: messages::get_vacuity_reason(design, report, result),
        reason,
        details,
    }
}

fn invariant_to_json(result: &PropertyResult, summary: Option<InvariantSummary>) -> Value {
    match (summary, &result.verdict) {
        (Some(InvariantSummary { clause_count, mut registers, lines, stabilisers }), _) => {
            registers.truncate(MAX_LISTED_REGISTERS);
            json!({"clauses": clause_count, "registers": registers, "lines": lines, "stabilisers": stabilisers})
        }
        (None, Verdict::Proved(proof)) => json!({"clauses": proof.invariant().clauses.len()}),
        (None, _) => Value::Null,
    }
}

fn helper_to_json((line, fate): (&Line, &HelperFate)) -> Value {
    let (status, step) = match fate {
        HelperFate::Used => ("used", None),
        HelperFate::False(step) => ("false", Some(step)),
        HelperFate::Unproved => ("unproved", None),
    };
    json!({"line": line.number, "text": line.text, "status": status, "step": step})
}
