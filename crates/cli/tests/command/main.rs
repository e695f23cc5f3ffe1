//! The command as a user runs it.

mod btor2;
mod check;
mod concurrent;
mod evidence;
mod mining;
mod output_files;
mod projects;
mod proof_cache;
mod readable;
mod regressions;
mod sign_off;
mod stopping;
mod suite;
mod tools;
mod verilog;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

struct CommandOutput {
    status: i32,
    stdout: String,
    stderr: String,
}

fn get_fixture_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

/// Runs in `fixtures`. The arguments are `line`, split at whitespace, and then `paths`.
fn run_with_input(line: &str, paths: &[&Path], input: &[u8]) -> CommandOutput {
    let mut command = Command::new(env!("CARGO_BIN_EXE_latchproof"));
    command.current_dir(get_fixture_directory()).args(line.split_whitespace()).args(paths);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    wait_for_output(child)
}

fn wait_for_output(child: std::process::Child) -> CommandOutput {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    CommandOutput { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn run(line: &str, paths: &[&Path]) -> CommandOutput {
    run_with_input(line, paths, &[])
}

fn send_signal(child: &std::process::Child, signal: &str) {
    Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).status().unwrap();
}

fn parse_json(output: &CommandOutput) -> Value {
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr))
}

/// A temporary directory with spaces in its path.
struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    fn new() -> TestDirectory {
        TestDirectory(tempfile::Builder::new().prefix("a test ").tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(&name), content).unwrap();
        self.path(name)
    }

    fn copy(&self, fixture: &str, name: impl AsRef<Path>) -> PathBuf {
        self.write(name, fs::read(get_fixture_directory().join(fixture)).unwrap())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn build_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_latchproof"));
        command.current_dir(self.0.path()).args(line.split_whitespace()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> CommandOutput {
        wait_for_output(self.build_command(line).spawn().unwrap())
    }
}

/// `text` with a byte-order mark, CRLF, trailing spaces and no final newline.
fn add_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.trim_end()).replace('\n', " \r\n")
}
