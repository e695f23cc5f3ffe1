//! Child processes under limits.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::memory::ChildMemory;
use crate::watchdog::Watchdog;

/// Longer output is truncated at the front, because tools print their answer last.
const MAX_OUTPUT_BYTES: u64 = 1 << 30;
const MEMORY_SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// Why work was stopped before it finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The timeout expired.
    Timeout,
    /// The memory limit was exceeded.
    Memory,
    /// A signal arrived, or the caller requested a stop.
    Interrupted,
}

impl StopReason {
    /// The reason as it is reported for an unknown verdict.
    pub fn as_str(self) -> &'static str {
        match self {
            StopReason::Timeout => "the time limit was reached",
            StopReason::Memory => "the memory limit was reached",
            StopReason::Interrupted => "it was interrupted",
        }
    }
}

impl std::fmt::Display for StopReason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl std::error::Error for StopReason {}

/// The conditions under which a child process is killed. The default has none.
#[derive(Clone, Copy, Default)]
pub struct ProcessLimits<'a> {
    /// The maximum wall-clock time.
    pub timeout: Option<Duration>,
    /// The maximum resident memory of the child and its descendants together.
    pub memory_bytes: Option<u64>,
    /// Polled at least every 50 ms. The child is killed when it returns `true`.
    pub should_stop: Option<&'a dyn Fn() -> bool>,
}

/// The result of a child process.
#[derive(Debug)]
pub struct ProcessOutput {
    /// Its exit status.
    pub status: ExitStatus,
    /// The limit for which it was killed.
    pub exceeded_limit: Option<StopReason>,
    /// Its wall-clock time.
    pub elapsed: Duration,
    /// Its peak resident memory.
    pub peak_bytes: u64,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs `command` in a new process group, with empty standard input. The whole group is killed when the
/// child exits, when it exceeds `limits`, or when this process ends.
pub fn run_guarded(mut command: Command, limits: ProcessLimits) -> io::Result<ProcessOutput> {
    let watchdog = Watchdog::spawn("kill -s KILL 0", "".as_ref())?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.process_group(watchdog.process_group as i32);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (start, mut exceeded_limit) = (Instant::now(), None);
    let (mut memory, mut next_sample_time) = (ChildMemory::default(), MEMORY_SAMPLE_INTERVAL);
    let mut child = command.spawn()?;
    let usage = loop {
        if let Some(usage) = child.try_wait4()? {
            break usage;
        }
        let elapsed = start.elapsed();
        if limits.should_stop.is_some_and(|should_stop| should_stop()) {
            exceeded_limit = Some(StopReason::Interrupted);
        } else if limits.timeout.is_some_and(|timeout| elapsed > timeout) {
            exceeded_limit = Some(StopReason::Timeout);
        } else if elapsed >= next_sample_time {
            next_sample_time = elapsed + MEMORY_SAMPLE_INTERVAL;
            if memory.sample(child.id()) > limits.memory_bytes.unwrap_or(u64::MAX) {
                exceeded_limit = Some(StopReason::Memory);
            }
        }
        if exceeded_limit.is_some() {
            child.kill()?;
            break child.wait4()?;
        }
        // This polling interval bounds the error of the measured time by 0.5%.
        std::thread::sleep((elapsed / 200).clamp(Duration::from_micros(200), Duration::from_millis(50)));
    };
    let elapsed = start.elapsed();
    drop(watchdog);
    let (stdout, stderr) = (read_output(stdout)?, read_output(stderr)?);
    Ok(ProcessOutput { status: usage.status, exceeded_limit, elapsed, peak_bytes: usage.rusage.maxrss, stdout, stderr })
}

fn read_output(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_OUTPUT_BYTES)))?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_shell(script: &str, limits: ProcessLimits) -> ProcessOutput {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run_guarded(command, limits).unwrap()
    }

    #[test]
    fn each_limit_kills_the_child() {
        let unlimited = ProcessLimits::default();
        for (limits, expected) in [
            (ProcessLimits { timeout: Some(Duration::from_millis(20)), ..unlimited }, StopReason::Timeout),
            (ProcessLimits { should_stop: Some(&|| true), ..unlimited }, StopReason::Interrupted),
        ] {
            assert_eq!(run_shell("sleep 600", limits).exceeded_limit, Some(expected));
        }
        let output = run_shell("echo one; echo two >&2; exit 7", unlimited);
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(7), "one\n", "two\n"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_memory_limit_counts_descendants() {
        let limits =
            ProcessLimits { memory_bytes: Some(20 << 20), timeout: Some(Duration::from_secs(60)), should_stop: None };
        // `tail` holds its 30 MB line while it blocks on the pipe.
        let output = run_shell("head -c 30000000 /dev/zero | tail -n 1 | sleep 600", limits);
        assert_eq!(output.exceeded_limit, Some(StopReason::Memory));
    }
}
