//! The operating system services that the front end, the suite runner and the command share.
//!
//! - [`write_atomically`] and [`OutputFile`] write files without losing their previous content.
//! - [`run_guarded`] runs a child process under limits. No descendant outlives the call or this process.
//! - [`PrivateDirectory`] is a temporary directory that is removed however this process ends.
//! - [`get_resident_bytes`] measures this process together with its guarded children.

mod atomic_write;
mod directory;
mod memory;
mod output_file;
mod process;
mod watchdog;

pub use crate::atomic_write::write_atomically;
pub use crate::directory::PrivateDirectory;
pub use crate::memory::{get_memory_ulimit, get_resident_bytes, get_virtual_bytes};
pub use crate::output_file::{OutputFile, ReservedPaths};
pub use crate::process::{ProcessLimits, ProcessOutput, StopReason, run_guarded};
pub use crate::watchdog::clean_up_before_exit;
