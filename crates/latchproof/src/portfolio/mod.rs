//! The portfolio: engines and passes that share the worker threads in time slices.
//!
//! Each module imports only those above it.
//!
//! | Module | Holds |
//! |---|---|
//! | [`result_store`], [`statistics`], [`memory_budget`] | Verdicts, counters and memory estimates |
//! | [`problem`], [`problem_queue`] | A *problem*: a safety problem whose answers decide some of the user's properties |
//! | [`session`] | All of the above for one run of the portfolio |
//! | [`driver`] | From an engine's answer to verdicts, or to the next problem |
//! | [`task`] | A *task*: one engine, or the preprocessing passes, on one problem |
//! | [`engines`], [`engine_registry`] | How each engine is constructed; its name, delay and weight |
//! | [`schedule`] | The tasks of a problem, with the parameters applied |
//! | [`scheduler`] | Which task runs next. It is a data structure without threads |
//! | [`workers`] | The threads that execute its decisions |

mod driver;
mod engine_registry;
mod engines;
mod memory_budget;
mod problem;
mod problem_queue;
mod result_store;
mod schedule;
mod scheduler;
mod session;
mod statistics;
mod task;
mod workers;

use latchproof_engine::Invariant;

pub(crate) use self::result_store::ResultSource;
pub(crate) use self::schedule::list_schedule_parameters;
pub(crate) use self::session::{Context, Session};
pub(crate) use self::statistics::PhaseKind;

/// Runs the engines on the unsolved properties. They may assume `proved_invariant`, an inductive invariant of the model.
pub(crate) fn run_portfolio(context: Context, proved_invariant: Option<&Invariant>) {
    let session = context.session;
    if !session.stop.is_requested() {
        session.statistics.measure(PhaseKind::Preprocess, || driver::enqueue_groups(session, proved_invariant));
        workers::run_workers(context);
    }
}
