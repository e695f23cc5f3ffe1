//! The timeout, the memory limit and signals.
//!
//! All work runs on other threads, so that the main thread can end the process whatever they are doing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use latchproof::Options;
use latchproof_system::{StopReason, get_memory_ulimit, get_resident_bytes};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::exit_status::ExitStatus;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The time for printing results and writing evidence after the timeout or a signal.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
/// The default memory limit as a percentage of the ulimit. The ulimit counts address space, which includes
/// stacks and unused capacity, and an allocation that exceeds it aborts the process.
const ULIMIT_PERCENTAGE: u64 = 40;

#[derive(Clone)]
pub struct LimitMonitor {
    start: Instant,
    /// Measured from `start`.
    timeout: Option<Duration>,
    memory_bytes: Option<u64>,
    is_signalled: Arc<AtomicBool>,
}

fn register_stop_signals(flag: &Arc<AtomicBool>) -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

impl LimitMonitor {
    /// From now on SIGINT and SIGTERM request a stop. A SIGINT after that ends the process immediately.
    pub fn new(timeout: Option<Duration>, memory_mebibytes: Option<u32>) -> Result<LimitMonitor> {
        let is_signalled = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register_conditional_shutdown(SIGINT, ExitStatus::Unknown as i32, is_signalled.clone())?;
        register_stop_signals(&is_signalled)?;
        let memory_bytes = memory_mebibytes
            .map(|mebibytes| u64::from(mebibytes) << 20)
            .or_else(|| Some(get_memory_ulimit()? / 100 * ULIMIT_PERCENTAGE));
        Ok(LimitMonitor { start: Instant::now(), timeout, memory_bytes, is_signalled })
    }

    /// The limits for the output after a search: [`GRACE_PERIOD`] beyond the timeout or a signal that has
    /// arrived, and half as much memory again. A further signal stops it immediately.
    pub fn begin_grace_period(&self) -> Result<LimitMonitor> {
        let is_signalled = Arc::default();
        register_stop_signals(&is_signalled)?;
        let timeout = if self.is_signalled.load(Ordering::Relaxed) { Some(self.elapsed()) } else { self.timeout };
        Ok(LimitMonitor {
            start: self.start,
            timeout: timeout.map(|timeout| timeout.saturating_add(GRACE_PERIOD)),
            memory_bytes: self.memory_bytes.map(|bytes| bytes.max(get_resident_bytes()).saturating_mul(3) / 2),
            is_signalled,
        })
    }

    /// These limits with a further `timeout`, which is measured from now.
    pub fn restrict_timeout(&self, timeout: Option<Duration>) -> LimitMonitor {
        let deadline = timeout.map(|timeout| self.elapsed().saturating_add(timeout));
        LimitMonitor { timeout: self.timeout.into_iter().chain(deadline).min(), ..self.clone() }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn get_remaining_time(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.elapsed()))
    }

    /// `options` with the memory limit, so that engines are dropped before the process reaches it.
    pub fn apply_memory_limit(&self, options: Options) -> Options {
        Options { memory: self.memory_bytes.map(|bytes| bytes.try_into().unwrap_or(usize::MAX)), ..options }
    }

    pub fn get_stop_reason(&self) -> Option<StopReason> {
        if self.is_signalled.load(Ordering::Relaxed) {
            Some(StopReason::Interrupted)
        } else if self.get_remaining_time() == Some(Duration::ZERO) {
            Some(StopReason::Timeout)
        } else {
            self.memory_bytes.is_some_and(|limit| get_resident_bytes() >= limit).then_some(StopReason::Memory)
        }
    }

    /// The next message, or `None` after [`POLL_INTERVAL`] without one.
    ///
    /// # Panics
    /// If the sender has been dropped, which means that its thread has panicked.
    pub fn receive<T>(&self, receiver: &mpsc::Receiver<T>) -> Result<Option<T>, StopReason> {
        self.get_stop_reason().map_or(Ok(()), Err)?;
        match receiver.recv_timeout(POLL_INTERVAL) {
            Err(mpsc::RecvTimeoutError::Disconnected) => std::panic::resume_unwind(Box::new(())),
            received => Ok(received.ok()),
        }
    }

    /// Runs `task` on another thread and returns its result. If a limit is reached first, the thread is
    /// left running until the process exits.
    pub fn run<T: Send + 'static>(&self, task: impl FnOnce() -> T + Send + 'static) -> Result<T, StopReason> {
        self.get_stop_reason().map_or(Ok(()), Err)?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send(task())));
        loop {
            if let Some(result) = self.receive(&receiver)? {
                return Ok(result);
            }
        }
    }
}
