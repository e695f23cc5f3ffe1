//! Running a check on background threads while the main thread monitors the limits.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use latchproof::engine::Event;
use latchproof::frontend::format_path;
use latchproof::notation::Design;
use latchproof::{Notice, Options, PropertyResult, Report, Verdict};
use latchproof_arrays::DesignCheck;

use crate::console::print_diagnostic;
use crate::limits::LimitMonitor;

/// What the main thread learns about a running check.
pub enum Message {
    /// These properties have been solved by one piece of evidence, which is about this design.
    Solved(Arc<Design>, Vec<PropertyResult>),
    Progress {
        time: Duration,
        engine: &'static str,
        event: Event,
    },
    /// There has been no other message for a polling interval.
    Idle,
}

/// Runs `check` and passes each message to `handle_message`, until the check ends, a limit is reached or
/// the handler breaks with a reason. `Progress` messages are sent only `with_progress`. Returns the
/// report and the design that its evidence is about.
pub fn run_event_loop(
    check: &Arc<DesignCheck>,
    monitor: &LimitMonitor,
    with_progress: bool,
    mut handle_message: impl FnMut(Message) -> Result<ControlFlow<&'static str>>,
) -> Result<(Arc<Design>, Report)> {
    // `None` marks the end of the check.
    let (sender, receiver) = mpsc::channel::<Option<Message>>();
    let (worker_check, clock) = (check.clone(), monitor.clone());
    std::thread::spawn(move || {
        // Sending fails only after the event loop has ended.
        let send = |message| drop(sender.send(message));
        worker_check.run(&|design, notice| match notice {
            Notice::Progress { engine, event } if with_progress => {
                send(Some(Message::Progress { time: clock.elapsed(), engine, event: event.clone() }))
            }
            Notice::Progress { .. } => {}
            Notice::Settled(results) => send(Some(Message::Solved(design.clone(), results.to_vec()))),
            Notice::AllSettled => send(None),
        });
        send(None);
    });
    loop {
        let flow = match monitor.receive(&receiver) {
            Ok(Some(None)) => break,
            Ok(Some(Some(message))) => handle_message(message)?,
            Ok(None) => handle_message(Message::Idle)?,
            Err(reason) => ControlFlow::Break(reason.as_str()),
        };
        if let ControlFlow::Break(reason) = flow {
            check.stop(reason);
            break;
        }
    }
    Ok(check.take_snapshot())
}

pub fn print_faults(model_path: &Path, report: &Report) {
    for fault in &report.faults {
        print_diagnostic("internal error", format_args!("{}: {fault}", format_path(model_path)));
    }
}

pub fn has_failed(result: &PropertyResult) -> bool {
    matches!(result.verdict, Verdict::Failed(_))
}

pub fn is_proved(result: &PropertyResult) -> bool {
    matches!(result.verdict, Verdict::Proved(_))
}

/// Checks `design` until its first property fails, for the protocols that have one answer for a model.
pub fn run_until_first_failure(
    model_path: &Path,
    design: Arc<Design>,
    options: Options,
    monitor: &LimitMonitor,
) -> Result<(Arc<Design>, Report)> {
    let check =
        DesignCheck::new(design, monitor.apply_memory_limit(options)).with_context(|| format_path(model_path))?;
    let (design, report) = run_event_loop(&Arc::new(check), monitor, false, |message| {
        Ok(match message {
            Message::Solved(_, results) if results.iter().any(has_failed) => {
                ControlFlow::Break("a property has failed")
            }
            _ => ControlFlow::Continue(()),
        })
    })?;
    print_faults(model_path, &report);
    Ok((design, report))
}
