//! Results for a terminal.

use std::collections::HashSet;

use anstyle::{AnsiColor, Style};
use latchproof::aig::PropertyId;
use latchproof::notation::{Design, Line};
use latchproof::{HelperFate, PropertyResult, Verdict};

use crate::attempt::format_attempt;
use crate::causes::Explanation;
use crate::coverage::Coverage;
use crate::diagnosis;
use crate::input::{ReportInput, Simplifier};
use crate::invariant_summary::{InvariantSummary, group_by_invariant};
use crate::messages::{self, pluralise, replace_control_characters};
use crate::schema::ReportedVerdict;
use crate::waveform::{TableSize, Waveform};

const TABLE_SIZE: TableSize = TableSize { row_count: 10, step_count: 12 };
/// Only this many invariants, and this many trace tables, are printed.
const MAX_DETAIL_COUNT: usize = 10;
const MAX_CAUSE_COUNT: usize = 10;
const MAX_LISTED_HELPERS: usize = 20;

/// Formats each result when it arrives, and the remaining ones at the end of the check.
pub struct TextReporter {
    is_coloured: bool,
    printed_properties: HashSet<PropertyId>,
    invariant_count: usize,
    table_count: usize,
}

fn indent(line: String) -> String {
    format!("  {line}")
}

/// The statement, the table of its trace and, for an assertion, the causes.
fn format_trace(design: &Design, result: &PropertyResult) -> Vec<String> {
    let explanation = Explanation::new(design, result);
    let mut lines = Vec::from_iter(messages::find_statement_text(design, result));
    lines.extend(format_attempt(design, result));
    lines.extend(
        Waveform::from_failure(design, result, explanation.as_ref(), TABLE_SIZE)
            .iter()
            .flat_map(Waveform::format_lines),
    );
    lines.extend(
        explanation
            .iter()
            .filter(|_| !design.covers.contains(&result.id))
            .flat_map(|of| of.format_lines(MAX_CAUSE_COUNT)),
    );
    lines
}

impl TextReporter {
    /// With `is_coloured`, verdicts have ANSI colours.
    pub fn new(is_coloured: bool) -> TextReporter {
        TextReporter { is_coloured, printed_properties: HashSet::new(), invariant_count: 0, table_count: 0 }
    }

    fn format_verdict_line(&self, design: &Design, result: &PropertyResult) -> String {
        let colour = match ReportedVerdict::from_result(design, result) {
            ReportedVerdict::Proved if result.vacuous.is_some() => AnsiColor::Yellow,
            ReportedVerdict::Proved => AnsiColor::Green,
            ReportedVerdict::Failed | ReportedVerdict::Error => AnsiColor::Red,
            ReportedVerdict::Unknown => AnsiColor::Yellow,
        };
        let style = if self.is_coloured { colour.on_default().bold() } else { Style::new() };
        let (label, details) = messages::format_verdict(design, result);
        format!("{}: {style}{label}{style:#}{details}", messages::format_title(design, result))
    }

    /// The lines for `results`, which share one piece of evidence.
    pub fn format_results(&mut self, design: &Design, results: &[PropertyResult], simplify: Simplifier) -> Vec<String> {
        let mut lines = Vec::new();
        for result in results {
            self.printed_properties.insert(result.id);
            lines.push(self.format_verdict_line(design, result));
            if self.table_count < MAX_DETAIL_COUNT && matches!(result.verdict, Verdict::Failed(_)) {
                self.table_count += 1;
                lines.extend(format_trace(design, result).into_iter().map(indent));
            }
            lines.extend(messages::format_cut_warning(design, result).map(indent));
        }
        if let Some(Verdict::Proved(proof)) = results.first().map(|result| &result.verdict) {
            self.invariant_count += 1;
            if self.invariant_count <= MAX_DETAIL_COUNT
                && let Some(summary) = InvariantSummary::new(design, results, simplify)
            {
                lines.extend(summary.format_lines().into_iter().map(indent));
            } else {
                lines.push(format!("  invariant: {}", pluralise(proof.invariant().clauses.len(), "clause", "clauses")));
            }
        }
        lines
    }

    /// The lines for the results that have not been printed, and for the check as a whole.
    pub fn finish(mut self, input: ReportInput, simplify: Simplifier) -> Vec<String> {
        let ReportInput { design, report, helpers, .. } = input;
        let mut lines = Vec::new();
        let remaining = report.properties.iter().filter(|result| !self.printed_properties.contains(&result.id));
        for results in group_by_invariant(remaining) {
            lines.extend(self.format_results(design, &results, simplify));
        }
        lines.extend(diagnosis::diagnose_stall(design, report).into_iter().map(indent));
        lines.extend(messages::format_vacuity_warnings(design, report));
        lines.extend(Coverage::new(design, report, simplify).iter().flat_map(Coverage::format_lines));
        lines.extend(format_helpers(helpers, &report.helpers));
        lines.extend((report.properties.len() > 1).then(|| messages::format_summary(design, &report.properties)));
        lines
    }
}

/// False helpers come first, then unproved ones.
fn format_helpers(helpers: &[Line], fates: &[HelperFate]) -> Vec<String> {
    let mut sorted: Vec<_> = helpers.iter().zip(fates).collect();
    sorted.sort_by_key(|(_, fate)| (!matches!(fate, HelperFate::False(_)), **fate == HelperFate::Used));
    let format_line = |&(line, &fate): &(&Line, &HelperFate)| {
        let status = messages::format_helper_status(fate);
        replace_control_characters(&format!("helper on line {} is {status}: {}", line.number, line.text))
    };
    let mut lines: Vec<String> = sorted.iter().take(MAX_LISTED_HELPERS).map(format_line).collect();
    if sorted.len() > MAX_LISTED_HELPERS {
        let used_count = fates.iter().filter(|&&fate| fate == HelperFate::Used).count();
        lines.push(format!("{used_count} of {} helpers were proved and used; --json lists them all", sorted.len()));
    }
    lines
}
