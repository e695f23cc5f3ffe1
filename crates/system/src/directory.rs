//! Temporary directories that only their owner can read.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::watchdog::{Watchdog, delay_cleanup};

/// The second attempt removes files that a child process created while it was being killed.
const REMOVE_SCRIPT: &str =
    r#"[ ! -e "$1" ] || command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }"#;

/// A temporary directory with mode 0700. It is removed when it is dropped, and also when the process
/// ends without dropping it, as after a timeout or `SIGKILL`.
#[derive(Debug)]
pub struct PrivateDirectory {
    directory: tempfile::TempDir,
    _watchdog: Watchdog,
}

impl PrivateDirectory {
    /// Creates an empty directory in the system's temporary directory.
    pub fn new() -> io::Result<PrivateDirectory> {
        let _guard = delay_cleanup();
        let directory =
            tempfile::Builder::new().prefix("latchproof-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        Ok(PrivateDirectory { _watchdog: Watchdog::spawn(REMOVE_SCRIPT, directory.path().as_os_str())?, directory })
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_directory_is_private_and_the_watchdog_alone_removes_it() {
        let PrivateDirectory { directory, _watchdog: watchdog } = PrivateDirectory::new().unwrap();
        let path = directory.keep();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        std::fs::write(path.join("defines.sv"), "`define KEY 1").unwrap();
        drop(watchdog);
        assert!(!path.exists());
    }
}
