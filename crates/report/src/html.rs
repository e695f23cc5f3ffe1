//! The whole result as one page, which loads nothing and runs no script.

use std::collections::HashSet;

use latchproof::notation::Design;
use latchproof::{Proof, PropertyResult, Report, Verdict};
use serde_json::{Value, json};

use crate::attempt::format_attempt;
use crate::causes::{Cause, Explanation};
use crate::chart::{Axis, Chart, Series, SeriesStyle};
use crate::coverage::Coverage;
use crate::input::{ReportInput, Simplifier};
use crate::invariant_summary::InvariantSummary;
use crate::schema::ReportedVerdict;
use crate::template::render_template;
use crate::waveform::{SignalRow, TableSize, Waveform};
use crate::{diagnosis, messages};

/// These limits keep the page small enough for a browser.
const WAVEFORM_SIZE: TableSize = TableSize { row_count: 30, step_count: 100 };
const MAX_WAVEFORM_COUNT: usize = 20;
const MAX_LINE_COUNT: usize = 500;

/// The page. `invariant` has the lines of the invariant of all proved bad-state properties.
pub fn render_html(
    ReportInput { model, design, report, helpers }: ReportInput,
    invariant: &[String],
    simplify: Simplifier,
) -> String {
    let format_property = |result: &PropertyResult| {
        let (label, details) = messages::format_verdict(design, result);
        let is_liveness_proof = matches!(result.verdict, Verdict::Proved(Proof::Liveness(_)));
        let proof =
            is_liveness_proof.then(|| InvariantSummary::new(design, std::slice::from_ref(result), &|_| None)).flatten();
        json!({
            "title": messages::format_title(design, result), "class": ReportedVerdict::from_result(design, result), "label": label.trim_end_matches(','),
            "text": messages::find_statement_text(design, result), "vacuous": messages::get_vacuity_reason(design, report, result),
            "details": details.trim_start_matches([' ', ':']), "proof": proof.map(|proof| proof.format_lines()),
        })
    };
    let format_helper = |(line, &fate): (&latchproof::notation::Line, _)| json!({"line": line.number, "text": line.text, "fate": messages::format_helper_status(fate)});
    // Failures come first, then unknown and vacuous results.
    let mut results = Vec::from_iter(&report.properties);
    results.sort_by_key(|result| match ReportedVerdict::from_result(design, result) {
        ReportedVerdict::Failed => 0,
        ReportedVerdict::Proved => 2 + u8::from(result.vacuous.is_none()),
        _ => 1,
    });
    let coverage = Coverage::new(design, report, simplify);
    let values = json!({
        "coverage": coverage, "coverage_summary": coverage.as_ref().map(Coverage::format_summary),
        "model": model,
        "summary": messages::format_summary(design, &report.properties),
        "warnings": report.faults.iter().map(|fault| format!("Internal error: {fault}")).chain(messages::format_vacuity_warnings(design, report)).collect::<Value>(),
        "properties": results.iter().copied().map(format_property).collect::<Value>(),
        "waveforms": results.iter().filter_map(|result| trace_to_json(design, result)).take(MAX_WAVEFORM_COUNT).collect::<Value>(),
        "invariant": invariant[..invariant.len().min(MAX_LINE_COUNT)],
        "more_lines": invariant.len().saturating_sub(MAX_LINE_COUNT),
        "helpers": helpers.iter().zip(&report.helpers).take(MAX_LINE_COUNT).map(format_helper).collect::<Value>(),
        "diagnosis": diagnosis::diagnose_stall(design, report),
        "charts": render_charts(report),
    });
    render_template(include_str!("templates/page.html"), &values)
}

/// A trace with its statement and causes. The values of each row are run-length encoded.
fn trace_to_json(design: &Design, result: &PropertyResult) -> Option<Value> {
    let explanation = Explanation::new(design, result);
    let waveform = Waveform::from_failure(design, result, explanation.as_ref(), WAVEFORM_SIZE)?;
    let is_cover = design.covers.contains(&result.id);
    let explanation = explanation.filter(|_| !is_cover);
    let causal_cells: HashSet<(&str, usize)> = explanation
        .iter()
        .flat_map(Explanation::list_values)
        .map(|value| (value.signal.as_str(), value.step))
        .collect();
    let steps = Vec::from_iter(waveform.first_step..waveform.first_step + waveform.step_count);
    let format_row = |SignalRow { name, is_bit, values }: &SignalRow| {
        let is_cause = |index: usize| causal_cells.contains(&(name.as_str(), steps[index]));
        let indices = Vec::from_iter(0..values.len());
        let runs = indices.chunk_by(|&left, &right| values[left] == values[right] && is_cause(left) == is_cause(right)).map(|run| {
            let (first, last) = (run[0], run[run.len() - 1]);
            let is_equal = |index: Option<usize>| index.and_then(|index| values.get(index)) == Some(&values[first]);
            let (is_continuation, is_continued) = (is_equal(first.checked_sub(1)), is_equal(Some(last + 1)));
            json!({"steps": run.len(), "value": values[first], "is_cause": is_cause(first), "is_continuation": is_continuation, "is_continued": is_continued})
        });
        json!({"name": name, "is_bit": is_bit, "runs": runs.collect::<Value>()})
    };
    let format_cause =
        |cause: &Cause| json!({"effect": cause.format_effect(), "source": cause.source, "reads": cause.format_reads()});
    Some(json!({
        "title": messages::format_title(design, result), "id": result.id.to_string(), "is_cover": is_cover,
        "text": messages::find_statement_text(design, result), "cut_warning": messages::format_cut_warning(design, result),
        "attempt": format_attempt(design, result),
        "reads": explanation.as_ref().map(Explanation::format_reads),
        "causes": explanation.iter().flat_map(|explanation| &explanation.causes).map(format_cause).collect::<Value>(),
        "steps": steps, "loop_start": waveform.loop_start, "rows": waveform.rows.iter().map(format_row).collect::<Value>(),
    }))
}

fn render_charts(report: &Report) -> Vec<String> {
    let series = &report.history.series;
    let end = series.values().flatten().map(|(time, _)| time.as_secs_f64()).fold(0.0, f64::max);
    let (unit, scale) = if end < 1.0 { ("milliseconds", 1000.0) } else { ("seconds", 1.0) };
    let render_chart = |(label, names): (&str, &[&str])| {
        let build_series = |&(name, label): &(&str, &str)| {
            let samples = series.get(name).filter(|_| names.contains(&name))?.iter();
            let points = [[0.0, 0.0]]
                .into_iter()
                .chain(samples.map(|&(time, value)| [scale * time.as_secs_f64(), value as f64]));
            Some(Series { name: label.into(), style: SeriesStyle::Steps, points: points.collect() })
        };
        let series: Vec<Series> = diagnosis::SERIES.iter().filter_map(build_series).collect();
        let max_value = series.iter().flat_map(|series| &series.points).map(|point| point[1]).reduce(f64::max)?;
        Some(
            Chart { x_axis: Axis::linear(unit, scale * end), y_axis: Axis::linear(label, 1.2 * max_value), series }
                .render_svg(),
        )
    };
    [("depth", &["safe depth", "frames", "bound"][..]), ("size", &["lemmas", "gates"])]
        .into_iter()
        .filter_map(render_chart)
        .collect()
}
