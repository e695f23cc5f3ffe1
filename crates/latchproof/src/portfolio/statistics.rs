//! Time and work by phase and by task, and the history of the search.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use latchproof_engine::{Statistics, Work};

use crate::result::{History, Phase, Report};
use crate::sync::lock;

/// The engine statistics that are sampled over time.
const SAMPLED_STATISTICS: [&str; 4] = ["frames", "lemmas", "bound", "gates"];

/// What time and work are attributed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PhaseKind {
    Preprocess,
    Encode,
    Verify,
    Helpers,
    /// A time slice of a task. Several tasks may report under one engine name.
    Task {
        task: &'static str,
        engine: &'static str,
    },
}

impl PhaseKind {
    fn name(self) -> &'static str {
        match self {
            PhaseKind::Preprocess => "reduce",
            PhaseKind::Encode => "encode",
            PhaseKind::Verify => "verify",
            PhaseKind::Helpers => "helpers",
            PhaseKind::Task { engine, .. } => engine,
        }
    }
}

#[derive(Default)]
struct State {
    phases: Vec<Phase>,
    tasks: Vec<Phase>,
    total_work: Work,
    /// The latest statistics of a primary task. They describe a search that has not finished.
    primary_statistics: Statistics,
    history: History,
}

pub(crate) struct StatisticsCollector {
    start_time: Instant,
    state: Mutex<State>,
}

impl StatisticsCollector {
    pub fn new() -> StatisticsCollector {
        StatisticsCollector { start_time: Instant::now(), state: Mutex::default() }
    }

    pub fn add_work(&self, kind: PhaseKind, time: Duration, work: Work) {
        let add_to = |phases: &mut Vec<Phase>, name| match phases.iter_mut().find(|phase| phase.name == name) {
            Some(phase) => (phase.time, phase.work) = (phase.time + time, phase.work + work),
            None => phases.push(Phase { name, time, work }),
        };
        let mut state = lock(&self.state);
        state.total_work += work;
        add_to(&mut state.phases, kind.name());
        if let PhaseKind::Task { task, .. } = kind {
            add_to(&mut state.tasks, task);
        }
    }

    /// Runs `action`, and adds its time to a phase.
    pub fn measure<T>(&self, kind: PhaseKind, action: impl FnOnce() -> T) -> T {
        let start_time = Instant::now();
        let result = action();
        self.add_work(kind, start_time.elapsed(), 0);
        result
    }

    pub fn total_work(&self) -> Work {
        lock(&self.state).total_work
    }

    /// Replaces the last sample if the one before it is less than 2% of the elapsed time old, so that the number of
    /// samples is logarithmic in the run time.
    pub fn record_sample(&self, name: &'static str, value: u64) {
        let mut state = lock(&self.state);
        let (series, now) = (state.history.series.entry(name).or_default(), self.start_time.elapsed());
        if series.len() > 1 && now - series[series.len() - 2].0 < now / 50 {
            series.pop();
        }
        series.push((now, value));
    }

    pub fn record_samples(&self, statistics: &Statistics) {
        for &(name, value) in statistics.iter().filter(|(name, _)| SAMPLED_STATISTICS.contains(name)) {
            self.record_sample(name, value);
        }
    }

    pub fn record_latch_usage(&self, usage: Vec<(usize, usize)>) {
        lock(&self.state).history.latch_usage = usage;
    }

    pub fn record_primary_statistics(&self, statistics: Statistics) {
        lock(&self.state).primary_statistics = statistics;
    }

    pub fn get_primary_statistics(&self) -> Statistics {
        lock(&self.state).primary_statistics.clone()
    }

    /// A report with only the phases, the tasks and the history filled in.
    pub fn create_report(&self) -> Report {
        let State { phases, tasks, history, .. } = &*lock(&self.state);
        Report { phases: phases.clone(), tasks: tasks.clone(), history: history.clone(), ..Report::default() }
    }
}
