//! `latchproof completions` and `latchproof manual`: documents that are generated from the arguments.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::arguments::Command;
use crate::console::write_stdout;
use crate::exit_status::ExitStatus;

pub fn print_completions(shell: clap_complete::Shell) -> Result<ExitStatus> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "latchproof", &mut script);
    write_stdout(|writer| writer.write_all(&script))?;
    Ok(ExitStatus::Success)
}

pub fn write_man_pages(directory: &Path) -> Result<ExitStatus> {
    std::fs::create_dir_all(directory)
        .and_then(|()| clap_mangen::generate_to(Command::command(), directory))
        .with_context(|| format!("cannot write {}", directory.display()))?;
    Ok(ExitStatus::Success)
}
