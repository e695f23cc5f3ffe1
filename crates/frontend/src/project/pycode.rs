//! Running a `--pycode-begin--` block with the `python3` on the PATH.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use latchproof_system::{PrivateDirectory, ProcessLimits, run_guarded};

use crate::diagnostic::Diagnostic;

/// Its arguments are the code file, the output file, the task name or an empty string, and the tags. The output goes to
/// a file so that the block may print.
const DRIVER: &str = r#"
import os, re, sys
code_path, output_path, task, *tags = sys.argv[1:]
with open(code_path, encoding="utf-8") as code, open(output_path, "w", encoding="utf-8") as file:
    output = lambda line: print(line, file=file)
    names = dict(os=os, re=re, sys=sys, output=output, task=task or None, tags=set(tags))
    exec(compile(code.read(), "<pycode>", "exec"), names)
"#;

/// Runs `code`, which starts after line `line_number` of the project at `path`, in the project's directory. Returns the
/// text that it has passed to `output`.
pub fn run_pycode(
    path: &Path,
    line_number: usize,
    code: &str,
    task_name: Option<&str>,
    tags: &BTreeSet<String>,
) -> Result<String, Diagnostic> {
    let to_diagnostic = |error: std::io::Error| {
        Diagnostic::on_line(path, line_number, format!("cannot run the pycode block with `python3`: {error}"))
    };
    let directory = PrivateDirectory::new().map_err(to_diagnostic)?;
    let [driver_path, code_path, output_path] = ["driver.py", "code", "output"].map(|name| directory.path().join(name));
    fs::write(&driver_path, DRIVER).and_then(|()| fs::write(&code_path, code)).map_err(to_diagnostic)?;
    let mut command = Command::new("python3");
    command.args([&driver_path, &code_path, &output_path]).arg(task_name.unwrap_or_default()).args(tags);
    command.current_dir(path.with_file_name("."));
    let process = run_guarded(command, ProcessLimits::default()).map_err(to_diagnostic)?;
    if process.status.success() {
        return fs::read_to_string(output_path).map_err(to_diagnostic);
    }
    let position =
        process.stderr.rsplit_once("\"<pycode>\", line ").and_then(|(_, rest)| rest.split([',', '\n']).next());
    let line_offset: usize = position.and_then(|digits| digits.parse().ok()).unwrap_or_default();
    let cause = process.stderr.lines().last().map_or_else(|| process.status.to_string(), String::from);
    Err(Diagnostic::on_line(path, line_number + line_offset, format!("the pycode block has failed: {cause}")))
}
