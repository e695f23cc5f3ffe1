//! Diagnosis of a search that has stalled, with a suggestion for the next run.

use std::time::Duration;

use latchproof::aig::PropertyId;
use latchproof::notation::Design;
use latchproof::{Report, Verdict};

use crate::invariant_summary::sum_by_register;
use crate::messages::has_reached_task_depth;

/// The key and the label of each series of a [`History`](latchproof::History).
pub(crate) const SERIES: [(&str, &str); 5] = [
    ("safe depth", "steps known to be safe"),
    ("frames", "PDR's frames"),
    ("lemmas", "PDR's lemmas"),
    ("bound", "interpolation's bound"),
    ("gates", "gates of the newest interpolant"),
];
const MAX_LISTED_REGISTERS: usize = 5;
/// A register with at least this many bits is treated as a datapath.
const MIN_DATAPATH_WIDTH: usize = 8;

/// Sentences about the unknown properties; empty if all are solved.
pub(crate) fn diagnose_stall(design: &Design, report: &Report) -> Vec<String> {
    let unknown = report.properties.iter().filter(|result| matches!(result.verdict, Verdict::Unknown(_)));
    let mut unsolved = unknown.filter(|result| !has_reached_task_depth(result)).peekable();
    if unsolved.peek().is_none() {
        return Vec::new();
    }
    if unsolved.all(|result| matches!(result.id, PropertyId::Justice(_))) {
        return vec![
            "next: give --engine auto more time and three or more --threads, or state the property as a bound on \
             the wait, which is a safety property and takes helpers"
                .into(),
        ];
    }
    let history = &report.history;
    let end_time =
        history.series.values().filter_map(|series| series.last()).map(|&(time, _)| time).max().unwrap_or_default();
    let get_value_at = |series: &[(Duration, u64)], time: Duration| {
        series.iter().rfind(|sample| sample.0 <= time).map_or(0, |sample| sample.1)
    };
    let get_growth = |name: &str| {
        history.series.get(name).map(|series| [end_time / 2, end_time].map(|time| get_value_at(series, time)))
    };
    let format_growth = |&(name, label): &(&str, &str)| {
        get_growth(name).map(|[half, last]| format!("{label}: {half} at half time, {last} at the end"))
    };
    let mut lines: Vec<String> = SERIES.iter().filter_map(format_growth).collect();

    let registers = sum_by_register(design, history.latch_usage.iter().copied());
    let total: usize = registers.iter().map(|(_, count)| count).sum();
    let top_registers = &registers[..registers.len().min(MAX_LISTED_REGISTERS)];
    if total > 0 {
        let shares: Vec<String> = top_registers
            .iter()
            .map(|(name, count)| format!("{name} {}%", (100 * count + total / 2) / total))
            .collect();
        lines.push(format!("registers that fill the lemmas: {}", shares.join(", ")));
    }

    let is_wide = |name: &str| design.names.word(name).is_some_and(|word| word.bits.len() >= MIN_DATAPATH_WIDTH);
    let wide_registers: Vec<&str> = top_registers
        .iter()
        .filter(|(name, count)| is_wide(name) && 10 * count >= total)
        .map(|(name, _)| name.as_str())
        .collect();
    let is_growing = |name: &str| get_growth(name).is_some_and(|[half, last]| 10 * last > 11 * half);
    let advice = match (get_growth("frames"), get_growth("bound")) {
        _ if !wide_registers.is_empty() => format!(
            "the lemmas enumerate the values of {} bit by bit. State what is always true of those words in a file \
             for --helper, or make them narrower",
            wide_registers.join(", ")
        ),
        (Some(_), _) if is_growing("frames") => {
            "the frame count keeps rising, so the counterexample or the proof is deep. Look for a long \
             counter to shorten, try --engine bmc for a failure, or give a --helper that bounds the registers above"
                .into()
        }
        (Some(_), _) => "PDR is stuck in one frame. Give a --helper that relates the registers above, or try more \
             --threads, another --seed or more time"
            .into(),
        (None, Some(_)) if is_growing("bound") => {
            "the bound keeps rising, so the interpolants are too coarse. Try another \
             --prefix or --interpolant, or --engine auto"
                .into()
        }
        (None, Some(_)) => {
            "one bound takes all the time. -v shows which side of the split is_growing; try another --prefix, \
             or --engine auto"
                .into()
        }
        (None, None) => {
            "try --engine auto with higher limits; BMC alone never proves, and induction seldom does".into()
        }
    };
    lines.push(format!("next: {advice}"));
    lines
}
