//! The phrases that the text, JSON and HTML reports share.

use latchproof::engine::LivenessMethod;
use latchproof::notation::Design;
use latchproof::{Failure, HelperFate, Proof, PropertyResult, Report, Vacuity, Verdict};

use crate::schema::ReportedVerdict;

const MAX_LISTED_ITEMS: usize = 8;
/// The reason of a property that has no trace within the depth of a project's task.
pub const TASK_DEPTH_REASON: &str = "the task's depth was reached";

/// `count` followed by the matching form of the noun.
pub fn pluralise(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// Makes untrusted text safe for one line of a terminal: it has no escape sequences and no line breaks.
pub fn replace_control_characters(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The first few items, separated by commas, and the number of the others.
pub fn truncate_list(items: &[impl ToString]) -> String {
    let (listed, omitted) = items.split_at(items.len().min(MAX_LISTED_ITEMS));
    let text = listed.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if omitted.is_empty() { text } else { format!("{text} and {} more", omitted.len()) }
}

/// Decimal up to 16 bits, and hexadecimal beyond.
pub(crate) fn format_number(bits: &[bool]) -> String {
    let value = |bits: &[bool]| bits.iter().rev().fold(0u32, |value, &bit| value << 1 | u32::from(bit));
    if bits.len() <= 16 {
        return value(bits).to_string();
    }
    let digits: String = bits.chunks(4).rev().map(|digit| format!("{:x}", value(digit))).collect();
    match digits.trim_start_matches('0') {
        "" => "0".into(),
        digits => format!("0x{digits}"),
    }
}

/// Whether `result` is unknown only because a bounded task ends at its depth.
pub fn has_reached_task_depth(result: &PropertyResult) -> bool {
    matches!(&result.verdict, Verdict::Unknown(reason) if reason == TASK_DEPTH_REASON)
}

/// The text of a property's statement, if the design has it.
pub(crate) fn find_statement_text(design: &Design, result: &PropertyResult) -> Option<String> {
    let text = &design.elaboration.as_ref()?.find_statement(result.id)?.text;
    (!text.is_empty()).then(|| replace_control_characters(text))
}

/// A warning if the trace of `result` may exist only because a signal was cut.
pub(crate) fn format_cut_warning(design: &Design, result: &PropertyResult) -> Option<String> {
    let signals = &design.elaboration.as_ref()?.find_statement(result.id)?.cut_signals;
    let noun = if signals.len() == 1 { "signal" } else { "signals" };
    let warning =
        format!("this trace depends on the cut {noun} {}, so the real design may not have it", truncate_list(signals));
    (!signals.is_empty() && matches!(result.verdict, Verdict::Failed(_))).then(|| replace_control_characters(&warning))
}

/// A property's id, name and source location.
pub(crate) fn format_title(design: &Design, result: &PropertyResult) -> String {
    let name = design.circuit.property_name(result.id).map(|name| format!(" {name}"));
    let source = design.sources.get(&result.id).map(|source| format!(" ({source})"));
    replace_control_characters(&format!("{}{}{}", result.id, name.unwrap_or_default(), source.unwrap_or_default()))
}

/// A verdict as a label, such as `proved`, and the details that follow the label.
pub(crate) fn format_verdict(design: &Design, result: &PropertyResult) -> (&'static str, String) {
    let (engine, depth) = (result.engine.unwrap_or_default(), result.depth.unwrap_or_default());
    let verification = if result.verified { "verified" } else { "not verified" };
    let (proved, failed, bounded) = match design.covers.contains(&result.id) {
        true => ("cover unreachable", "cover reached", "cover not reached"),
        false if result.vacuous.is_some() => ("proved, but vacuous,", "failed", "vacuous, no failure"),
        false => ("proved", "failed", "no failure"),
    };
    let trace_origin =
        if engine == "stored" { "replayed from the proof cache".into() } else { format!("found by {engine}") };
    match &result.verdict {
        Verdict::Proved(Proof::Safety(_)) => {
            (proved, format!(" {}; invariant {verification}", format_proof_origin(result)))
        }
        Verdict::Proved(Proof::Liveness(proof)) => {
            let shoal_count = proof.encoding.shoals.len();
            let method = match proof.encoding.method {
                LivenessMethod::Loop => "liveness to safety".into(),
                LivenessMethod::Walk => format!("rlive with {}", pluralise(shoal_count, "shoal", "shoals")),
                LivenessMethod::Count(k) => format!("k-liveness with k = {k}"),
            };
            (proved, format!(" through {method}, {}; invariant {verification}", format_proof_origin(result)))
        }
        Verdict::Failed(Failure { loop_start: Some(start), .. }) => {
            (failed, format!(" in a loop over steps {start} to {depth}, {trace_origin}; trace {verification}"))
        }
        Verdict::Failed(_) => (failed, format!(" in step {depth}, {trace_origin}; trace {verification}")),
        Verdict::Unknown(_) if has_reached_task_depth(result) => (bounded, format!(" up to step {depth}")),
        Verdict::Unknown(reason) if result.depth.is_some() => {
            ("unknown", format!(": {reason}; safe up to step {depth}"))
        }
        Verdict::Unknown(reason) => ("unknown", format!(": {reason}")),
    }
}

fn format_proof_origin(result: &PropertyResult) -> String {
    let depth = result.depth.unwrap_or_default();
    let find_statistic =
        |key: &str| result.statistics.iter().find(|(name, _)| *name == key).map(|&(_, value)| value as usize);
    match (result.engine.unwrap_or_default(), find_statistic("prefix").zip(find_statistic("restarts"))) {
        ("stored", _) => "by the stored invariant".into(),
        ("helpers", _) => "by the helpers".into(),
        ("reduce", _) => "by the reductions".into(),
        (engine, Some((prefix, restart_count))) => {
            let restarts = pluralise(restart_count, "restart", "restarts");
            format!("by {engine} at bound {depth}, with a prefix of {prefix} and after {restarts}")
        }
        (engine, None) => format!("by {engine} at depth {depth}"),
    }
}

/// The number of properties with each verdict.
pub(crate) fn format_summary(design: &Design, results: &[PropertyResult]) -> String {
    let format_count = |verdict: ReportedVerdict| {
        let count = results.iter().filter(|result| ReportedVerdict::from_result(design, result) == verdict).count();
        let is_vacuous = |result: &&PropertyResult| {
            result.vacuous.is_some()
                && !design.covers.contains(&result.id)
                && ReportedVerdict::from_result(design, result) == verdict
        };
        match results.iter().filter(is_vacuous).count() {
            0 => format!("{count} {verdict}"),
            vacuous_count => format!("{count} {verdict} ({vacuous_count} vacuous)"),
        }
    };
    [ReportedVerdict::Proved, ReportedVerdict::Failed, ReportedVerdict::Unknown].map(format_count).join(", ")
}

/// Why the proof of an assertion is vacuous, if it is, with the assumptions at fault.
pub(crate) fn get_vacuity_reason(design: &Design, report: &Report, result: &PropertyResult) -> Option<String> {
    let subject = if design.elaboration.is_some() { "assumptions" } else { "constraints" };
    let assumptions = report.assumptions_at_fault.get(&result.id).filter(|assumptions| !assumptions.is_empty());
    let reason = match result.vacuous.filter(|_| !design.covers.contains(&result.id))? {
        Vacuity::NoInitialState => format!("the {subject} allow no first step"),
        Vacuity::BoundedTraces { max_length } => {
            format!("the {subject} end every run within {}", pluralise(max_length, "step", "steps"))
        }
        Vacuity::NoInfinitePath => format!("the {subject} end every run"),
        Vacuity::NoFairPath => format!("no infinite run satisfies the {subject} and fairness conditions"),
        Vacuity::UnreachableTrigger if assumptions.is_some() => format!("the {subject} make the trigger unreachable"),
        Vacuity::UnreachableTrigger => "the design never reaches the trigger".into(),
        vacuity @ Vacuity::DisabledByConstant => vacuity.to_string(),
    };
    let blame = assumptions.map(|assumptions| format!("; at fault: {}", truncate_list(assumptions)));
    Some(replace_control_characters(&(reason + &blame.unwrap_or_default())))
}

/// One warning for each reason for which some proofs are vacuous, and one if a vacuity check has no answer.
pub fn format_vacuity_warnings(design: &Design, report: &Report) -> Vec<String> {
    let mut names_by_reason = std::collections::BTreeMap::<String, Vec<_>>::new();
    for result in &report.properties {
        if let Some(reason) = get_vacuity_reason(design, report, result) {
            let name = design.circuit.property_name(result.id).filter(|_| design.elaboration.is_some());
            names_by_reason
                .entry(reason)
                .or_default()
                .push(name.map_or(result.id.to_string(), replace_control_characters));
        }
    }
    let warnings =
        names_by_reason.iter().map(|(reason, names)| format!("Vacuous proof of {}: {reason}.", truncate_list(names)));
    let incomplete =
        "A vacuity check reached a limit, so an unmarked proof may be vacuous; --set vacuity.budget=N raises it.";
    warnings.chain(report.is_vacuity_unknown.then(|| incomplete.into())).collect()
}

pub(crate) fn format_helper_status(fate: HelperFate) -> String {
    match fate {
        HelperFate::Used => "proved and used".into(),
        HelperFate::False(step) => format!("false in step {step}"),
        HelperFate::Unproved => "not proved, so not used".into(),
    }
}
