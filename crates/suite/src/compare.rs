//! Comparing two runs of the same models, by the metric of docs/performance.md.

use std::collections::{BTreeSet, HashMap};

use latchproof_report::{Axis, Chart, Series, SeriesStyle};

use crate::record::{Record, Results};

/// Added to every time, so that a difference of milliseconds on an easy model has little weight.
const OFFSET_SECONDS: f64 = 0.1;
/// The lower end of the time axes.
const MIN_PLOT_SECONDS: f64 = 0.01;

/// The totals of one run.
#[derive(Clone, Debug)]
pub struct RunTotals {
    /// The tool, or the tools that form the virtual best.
    pub name: String,
    /// The models that it solves within the limit.
    pub solved_count: usize,
    /// The mean time, in which an unsolved model counts as twice the limit.
    pub par2: f64,
    /// The geometric mean of the peak memory, on the models that both solve.
    pub bytes: Option<f64>,
    /// The number of unsolved properties, if the tool reports it for every model.
    pub unsolved_property_count: Option<usize>,
}

/// How many times faster the second run is.
#[derive(Clone, Copy, Debug)]
pub struct Speedup {
    /// The geometric mean over the models.
    pub ratio: f64,
    /// Its 95% confidence interval.
    pub interval: [f64; 2],
}

/// Two runs on the models that they have in common.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The lowest timeout of the runs, which is applied to all of them; without one, the longest time.
    pub limit: f64,
    /// Each model with its two records, from the second run's greatest gain to its worst loss.
    pub models: Vec<(String, [Record; 2])>,
    /// The models on which the runs contradict each other.
    pub contradictions: Vec<String>,
    /// The number of models that only one side has.
    pub unmatched_count: usize,
    names: [String; 2],
}

fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

/// Whether a model, or one of its properties, is proved in one record and has failed in another.
fn has_contradiction(records: &[&Record]) -> bool {
    let mut first_verdicts = HashMap::new();
    let statuses = records.iter().flat_map(|record| record.list_statuses());
    let mut solved_statuses = statuses.filter(|(_, status)| status.verdict.is_decided());
    let is_model_proved = records.iter().any(|record| record.verdict == latchproof_report::ReportedVerdict::Proved);
    (is_model_proved && records.iter().any(|record| record.has_failure()))
        || solved_statuses
            .any(|(key, status)| first_verdicts.entry(key).or_insert(status.verdict).contradicts(status.verdict))
}

impl Comparison {
    /// Compares `second` with the virtual best of `first`.
    pub fn new(first: &[Results], second: &Results) -> Comparison {
        let records = || first.iter().chain([second]).flat_map(Results::values);
        let find_max_seconds = || records().map(|record| record.seconds).fold(2.0 * MIN_PLOT_SECONDS, f64::max);
        let limit = records().filter_map(|record| record.limit).reduce(f64::min).unwrap_or_else(find_max_seconds);
        let get_tool_name =
            |results: &Results| results.values().next().map(|record| record.tool.clone()).unwrap_or_default();
        let names = [first.iter().map(get_tool_name).collect::<Vec<_>>().join(" or "), get_tool_name(second)];
        let mut comparison =
            Comparison { limit, models: Vec::new(), contradictions: Vec::new(), unmatched_count: 0, names };

        let mut models = Vec::new();
        for (model, record) in second {
            let reference_records = || first.iter().filter_map(|results| results.get(model));
            let best = reference_records()
                .min_by(|left, right| comparison.get_par2_seconds(left).total_cmp(&comparison.get_par2_seconds(right)));
            models.extend(best.map(|best| (model.clone(), [best.clone(), record.clone()])));
        }
        let get_sort_key = |pair: &[Record; 2]| comparison.compute_model_ratio(pair).unwrap_or(f64::INFINITY);
        models.sort_by(|(_, left), (_, right)| get_sort_key(right).total_cmp(&get_sort_key(left)));
        let model_names: BTreeSet<&String> = first.iter().chain([second]).flat_map(Results::keys).collect();
        for &model in &model_names {
            if has_contradiction(&Vec::from_iter(first.iter().chain([second]).filter_map(|results| results.get(model))))
            {
                comparison.contradictions.push(model.clone());
            }
        }
        Comparison { unmatched_count: model_names.len() - models.len(), models, ..comparison }
    }

    fn is_solved(&self, record: &Record) -> bool {
        record.verdict.is_decided() && record.seconds <= self.limit
    }

    fn get_par2_seconds(&self, record: &Record) -> f64 {
        if self.is_solved(record) { record.seconds } else { 2.0 * self.limit }
    }

    fn pairs(&self) -> impl Iterator<Item = &[Record; 2]> {
        self.models.iter().map(|(_, pair)| pair)
    }

    /// How many times faster the second run is on one model, unless neither solves it.
    pub fn compute_model_ratio(&self, [first, second]: &[Record; 2]) -> Option<f64> {
        (self.is_solved(first) || self.is_solved(second))
            .then(|| (self.get_par2_seconds(first) + OFFSET_SECONDS) / (self.get_par2_seconds(second) + OFFSET_SECONDS))
    }

    /// The geometric mean of those ratios. Its confidence interval assumes normally distributed logarithms.
    pub fn compute_speedup(&self) -> Option<Speedup> {
        let logarithms: Vec<f64> =
            self.pairs().filter_map(|pair| self.compute_model_ratio(pair)).map(f64::ln).collect();
        let centre = compute_mean(logarithms.iter().copied())?;
        let variance = compute_mean(logarithms.iter().map(|value| (value - centre).powi(2)))?;
        let margin =
            if logarithms.len() > 1 { 1.96 * (variance / (logarithms.len() - 1) as f64).sqrt() } else { f64::INFINITY };
        Some(Speedup { ratio: centre.exp(), interval: [centre - margin, centre + margin].map(f64::exp) })
    }

    /// The totals of each run.
    pub fn compute_totals(&self) -> [RunTotals; 2] {
        let solved_by_both = || self.pairs().filter(|pair| pair.iter().all(|record| self.is_solved(record)));
        [0, 1].map(|side| RunTotals {
            name: self.names[side].clone(),
            solved_count: self.pairs().filter(|pair| self.is_solved(&pair[side])).count(),
            par2: compute_mean(self.pairs().map(|pair| self.get_par2_seconds(&pair[side]))).unwrap_or_default(),
            bytes: compute_mean(solved_by_both().map(|pair| (pair[side].bytes as f64).ln())).map(f64::exp),
            unsolved_property_count: self.pairs().map(|pair| pair[side].undecided).sum(),
        })
    }

    fn build_time_axis(&self, label: String, max_seconds: f64) -> Axis {
        Axis { label, range: [MIN_PLOT_SECONDS, max_seconds.max(2.0 * MIN_PLOT_SECONDS)], is_logarithmic: true }
    }

    /// How many models each run solves within each time.
    pub fn build_cactus_plot(&self) -> Chart {
        let series = [1, 0].map(|side| {
            let solved = self.pairs().map(|pair| &pair[side]).filter(|record| self.is_solved(record));
            let mut times: Vec<f64> = solved.map(|record| record.seconds).chain([0.0]).collect();
            times.sort_by(f64::total_cmp);
            let mut points: Vec<[f64; 2]> = (0..).zip(times).map(|(count, time)| [time, f64::from(count)]).collect();
            points.push([self.limit, (points.len() - 1) as f64]);
            Series { name: self.names[side].clone(), style: SeriesStyle::Steps, points }
        });
        let y_axis = Axis::linear("models solved", self.models.len() as f64);
        Chart { x_axis: self.build_time_axis("seconds".into(), self.limit), y_axis, series: series.into() }
    }

    /// The two times of each model. An unsolved one is at the edge.
    pub fn build_scatter_plot(&self) -> Chart {
        let [x_axis, y_axis] =
            self.names.each_ref().map(|name| self.build_time_axis(format!("seconds of {name}"), 2.0 * self.limit));
        let points = self.pairs().map(|pair| pair.each_ref().map(|record| self.get_par2_seconds(record))).collect();
        let series = vec![
            Series { name: "models".into(), style: SeriesStyle::Dots, points },
            Series {
                name: "equal time".into(),
                style: SeriesStyle::Line,
                points: y_axis.range.map(|end| [end, end]).into(),
            },
        ];
        Chart { x_axis, y_axis, series }
    }
}
