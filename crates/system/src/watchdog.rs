//! Cleanup that also runs after `SIGKILL`.
//!
//! A watchdog is a shell that blocks on a pipe from this process and runs a script when the pipe closes.
//! The kernel closes the pipe however this process ends.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The running watchdogs, in order of creation.
static SHELLS: Mutex<BTreeMap<u64, Child>> = Mutex::new(BTreeMap::new());
static NEXT_KEY: AtomicU64 = AtomicU64::new(0);

fn lock_shells() -> MutexGuard<'static, BTreeMap<u64, Child>> {
    SHELLS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Delays [`clean_up_before_exit`] while the guard lives. After that call it blocks until the process ends, so that
/// a thread which reacts to its killed child cannot create a resource that the cleanup has missed.
pub(crate) fn delay_cleanup() -> MutexGuard<'static, ()> {
    static CLEANUP: Mutex<()> = Mutex::new(());
    CLEANUP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs its script when it is dropped, or when this process ends.
#[derive(Debug)]
pub(crate) struct Watchdog {
    key: u64,
    /// The new process group that the shell leads.
    pub process_group: u32,
}

impl Watchdog {
    /// `argument` is `$1` in `script`.
    pub fn spawn(script: &str, argument: &OsStr) -> io::Result<Watchdog> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("trap '' HUP INT TERM; read line; {script}"), "sh"]).arg(argument);
        let shell =
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let watchdog = Watchdog { key: NEXT_KEY.fetch_add(1, Ordering::Relaxed), process_group: shell.id() };
        lock_shells().insert(watchdog.key, shell);
        Ok(watchdog)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let shell = lock_shells().remove(&self.key);
        if let Some(mut shell) = shell {
            // `wait` closes the pipe first.
            let _ = shell.wait();
        }
    }
}

/// Kills all guarded processes and removes all private directories, newest first, and waits for that.
///
/// Call it before [`std::process::exit`] if other threads may still own some. Without the call, the same
/// cleanup runs shortly after the process has ended.
pub fn clean_up_before_exit() {
    std::mem::forget(delay_cleanup());
    for mut shell in std::mem::take(&mut *lock_shells()).into_values().rev() {
        let _ = shell.wait();
    }
}
