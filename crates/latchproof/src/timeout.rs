//! The timer behind [`Options::timeout`](crate::Options::timeout).

use std::sync::mpsc;
use std::time::Duration;

/// Runs `action`, and calls `on_timeout` from another thread if it takes longer than `timeout`.
pub(crate) fn run_with_timeout<T>(
    timeout: Option<Duration>,
    on_timeout: impl FnOnce() + Send,
    action: impl FnOnce() -> T,
) -> T {
    std::thread::scope(|scope| {
        let (_sender, receiver) = mpsc::channel::<()>();
        if let Some(timeout) = timeout {
            scope.spawn(move || {
                if receiver.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout) {
                    on_timeout();
                }
            });
        }
        action()
    })
}
