//! The `latchproof` command: arguments, files, signals and exit statuses.

mod arguments;
mod arrays;
mod commands;
mod console;
mod exit_status;
mod limits;
mod liveness_entry;
mod model;
mod output;
mod proof_cache;
mod search;
mod vacuity;

use clap::Parser;
use latchproof_report::replace_control_characters;

use crate::arguments::Command;
use crate::exit_status::ExitStatus;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let command = Command::parse();
    let status = match std::panic::catch_unwind(|| commands::run(&command)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            // An error may quote a file that contains terminal escape sequences.
            let lines: Vec<String> = format!("{error:#}").lines().map(replace_control_characters).collect();
            console::print_stderr(format_args!("error: {}", lines.join("\n  ")));
            ExitStatus::from_error(&error)
        }
        Err(_panic) => ExitStatus::InternalError,
    };
    latchproof_system::clean_up_before_exit();
    // Other threads may still be running engines or freeing memory, and are not joined.
    std::process::exit(status as i32);
}
