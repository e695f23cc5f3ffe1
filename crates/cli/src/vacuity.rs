//! Running the vacuity checks of a design after its search.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use latchproof::engine::Stop;
use latchproof::notation::Design;
use latchproof::{Options, Report, check_design_vacuity};

use crate::limits::LimitMonitor;

/// The time that the checks get if the search has used up the timeout, and the time in which they stop.
const OVERTIME: Duration = Duration::from_millis(500);

/// Marks the vacuous results of `report`. With a `step_count`, results that hold for that many steps are examined too.
pub fn mark_vacuous_results(
    design: &Arc<Design>,
    report: &mut Report,
    options: Options,
    step_count: Option<usize>,
    monitor: &LimitMonitor,
) {
    let (sender, receiver) = mpsc::channel();
    let (design, mut marked_report, stop) = (design.clone(), report.clone(), Stop::default());
    let worker_stop = stop.clone();
    std::thread::spawn(move || {
        check_design_vacuity(&design, &mut marked_report, &options, step_count, &worker_stop);
        // Sending fails only if the main thread has stopped waiting.
        drop(sender.send(marked_report));
    });
    let result = loop {
        match monitor.receive(&receiver) {
            Ok(None) => {}
            Ok(result) => break result,
            Err(_) => {
                break receiver.recv_timeout(OVERTIME).ok().or_else(|| {
                    stop.request();
                    receiver.recv_timeout(OVERTIME).ok()
                });
            }
        }
    };
    match result {
        Some(marked_report) => *report = marked_report,
        None => report.is_vacuity_unknown = true,
    }
}
