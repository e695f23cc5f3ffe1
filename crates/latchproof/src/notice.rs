//! What a running check reports to its observers.

use std::fmt;
use std::sync::Arc;

use latchproof_engine::Event;

use crate::result::PropertyResult;

/// What a running check tells its observer, from any of its threads.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    /// An engine has made progress.
    Progress {
        /// The engine.
        engine: &'static str,
        /// What it has done.
        event: &'a Event,
    },
    /// These properties have their verdict, from one piece of evidence.
    Settled(&'a [PropertyResult]),
    /// Every property has its verdict. Engines may still be shutting down.
    AllSettled,
}

pub(crate) type Observer<'a> = &'a (dyn Fn(Notice) + Sync);

/// Receives a one-line description of each scheduling decision, from any thread. The wording is not stable.
#[derive(Clone)]
pub struct ScheduleObserver(pub(crate) Arc<dyn Fn(fmt::Arguments) + Send + Sync>);

impl ScheduleObserver {
    /// Wraps a callback.
    pub fn new(callback: impl Fn(fmt::Arguments) + Send + Sync + 'static) -> ScheduleObserver {
        ScheduleObserver(Arc::new(callback))
    }
}

impl fmt::Debug for ScheduleObserver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ScheduleObserver")
    }
}
