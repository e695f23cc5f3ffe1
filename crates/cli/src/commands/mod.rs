//! One module for each subcommand.

mod check;
mod cnf;
mod compare;
mod hwmcc;
mod info;
mod manual;
mod project;
mod reduce;
mod sby;
mod suite;
mod verify;

use latchproof::frontend::project::is_project;

use crate::arguments::Command;
use crate::exit_status::ExitStatus;

pub fn run(command: &Command) -> anyhow::Result<ExitStatus> {
    match command {
        Command::Check(arguments) if is_project(&arguments.design.model) => project::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Suite(arguments) => suite::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Info(arguments) => info::run(arguments),
        Command::Cnf(arguments) => cnf::run(arguments),
        Command::Reduce(arguments) => reduce::run(arguments),
        Command::Hwmcc(arguments) => hwmcc::run(arguments),
        Command::Sby(arguments) => sby::run(arguments),
        Command::Completions { shell } => manual::print_completions(*shell),
        Command::Manual { directory } => manual::write_man_pages(directory),
    }
}
