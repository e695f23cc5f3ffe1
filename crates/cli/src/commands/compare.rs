//! `latchproof compare`

use anyhow::{Context, Result, ensure};
use latchproof_report::replace_control_characters;
use latchproof_suite::{Comparison, Record, Results, RunTotals, Speedup, read_results};
use latchproof_system::ReservedPaths;

use crate::arguments::CompareArguments;
use crate::console::print_lines;
use crate::exit_status::ExitStatus;
use crate::output::{FileKind, Output};

const MEBIBYTE: f64 = (1 << 20) as f64;

pub fn run(arguments: &CompareArguments) -> Result<ExitStatus> {
    let first = [&arguments.first].into_iter().chain(&arguments.or).map(|directory| read_results(directory));
    let comparison = Comparison::new(&first.collect::<Result<Vec<Results>>>()?, &read_results(&arguments.second)?);
    ensure!(!comparison.models.is_empty(), "the runs have no model in common");
    print_lines(format_comparison(&comparison, arguments.verbose).iter().map(|line| replace_control_characters(line)))?;

    if let Some(directory) = &arguments.plots {
        std::fs::create_dir_all(directory).with_context(|| format!("cannot write {}", directory.display()))?;
        for (name, chart) in
            [("cactus.svg", comparison.build_cactus_plot()), ("scatter.svg", comparison.build_scatter_plot())]
        {
            Output::reserve(&directory.join(name), FileKind::Chart, &mut ReservedPaths::default())?
                .write_bytes(chart.render_svg())?;
        }
    }
    Ok(if comparison.contradictions.is_empty() { ExitStatus::Success } else { ExitStatus::Failure })
}

fn format_comparison(comparison: &Comparison, is_verbose: bool) -> Vec<String> {
    let mut lines: Vec<String> =
        comparison.contradictions.iter().map(|model| format!("CONTRADICTION: {model}")).collect();
    if lines.is_empty() {
        lines.push("No contradictions.".into());
    }
    if is_verbose {
        lines.extend(comparison.models.iter().map(|(model, pair)| {
            let ratio = comparison.compute_model_ratio(pair).map_or("-".into(), |ratio| format!("{ratio:.2}"));
            format!("{ratio:>7}  A {}  B {}  {model}", format_record(&pair[0]), format_record(&pair[1]))
        }));
    }
    let mut header = format!("{} models, with a limit of {} s", comparison.models.len(), comparison.limit as f32);
    if comparison.unmatched_count > 0 {
        header += &format!("; {} more are in one run only", comparison.unmatched_count);
    }
    lines.push(header);
    lines.extend(
        ["A", "B"].into_iter().zip(comparison.compute_totals()).map(|(label, totals)| format_totals(label, &totals)),
    );
    if let Some(Speedup { ratio, interval: [low, high] }) = comparison.compute_speedup() {
        lines.push(format!(
            "B is {ratio:.2} times as fast as A in the geometric mean (95% confidence interval {low:.2} to {high:.2})"
        ));
    }
    lines
}

fn format_record(record: &Record) -> String {
    let unsolved = record.undecided.filter(|&count| count > 1 || (count == 1 && record.has_failure()));
    let unsolved = unsolved.map(|count| format!(" ({count} unsolved)")).unwrap_or_default();
    let mebibytes = record.bytes as f64 / MEBIBYTE;
    format!("{:7} {:6.2} s {mebibytes:5.0} MiB{unsolved}", record.get_overall_verdict(), record.seconds)
}

fn format_totals(label: &str, totals: &RunTotals) -> String {
    let RunTotals { name, solved_count, par2, bytes, unsolved_property_count } = totals;
    let memory =
        bytes.map(|bytes| format!(", {:.1} MiB on those that both solve", bytes / MEBIBYTE)).unwrap_or_default();
    let unsolved = unsolved_property_count.map(|count| format!(", {count} properties undecided")).unwrap_or_default();
    format!("{label}: {name}: {solved_count} solved, PAR-2 {par2:.2} s{memory}{unsolved}")
}
