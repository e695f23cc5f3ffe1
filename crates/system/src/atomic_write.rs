//! Replacing a file in one step.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Replaces the content of `path` after syncing it to disk. If `write_content` fails or the process ends
/// first, the file is unchanged. A symbolic link is followed, and the permissions are kept.
pub fn write_atomically(path: &Path, write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let path = resolve_links(path)?.pop().expect("the chain of links is not empty");
    replace_file(&path, fs::metadata(&path).ok().map(|metadata| metadata.permissions()), write_content)
}

/// `path` and each path that its symbolic links lead to, with canonical directories. The last one is not
/// a link, and need not exist.
pub(crate) fn resolve_links(path: &Path) -> io::Result<Vec<PathBuf>> {
    const MAX_LINK_COUNT: usize = 40;
    let (mut chain, mut path) = (Vec::new(), std::path::absolute(path)?);
    while chain.len() < MAX_LINK_COUNT {
        let (directory, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let directory = fs::canonicalize(directory)?;
        chain.push(directory.join(name));
        match fs::read_link(&path) {
            Ok(target) => path = directory.join(target),
            Err(_) => return Ok(chain),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// `path` must be absolute and not a link.
pub(crate) fn replace_file(
    path: &Path,
    permissions: Option<Permissions>,
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    let fill = |file: &File| {
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        let mut writer = BufWriter::new(file);
        write_content(&mut writer)?;
        writer.flush()?;
        file.sync_all()
    };
    #[cfg(target_os = "linux")]
    if let Some((file, descriptor_path)) = create_unnamed_file(directory) {
        use rustix::fs::{AtFlags, CWD, linkat};
        fill(&file)?;
        let link = |name: &Path| Ok(linkat(CWD, &descriptor_path, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        return Ok(tempfile::Builder::new().prefix(".latchproof").make_in(directory, link)?.persist(path)?);
    }
    let file = create_temp_file(directory)?;
    fill(file.as_file())?;
    Ok(file.persist(path).map(drop)?)
}

/// A file in `directory` with the default permissions, which is removed when it is dropped.
pub(crate) fn create_temp_file(directory: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".latchproof").make_in(directory, |path| File::create_new(path))
}

/// An `O_TMPFILE` file, which leaves nothing behind if the process is killed, and the path to link it by.
#[cfg(target_os = "linux")]
fn create_unnamed_file(directory: &Path) -> Option<(File, PathBuf)> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{Mode, OFlags, open};
    let descriptor = open(directory, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666)).ok()?;
    let descriptor_path = PathBuf::from(format!("/proc/self/fd/{}", descriptor.as_raw_fd()));
    descriptor_path.exists().then(|| (descriptor.into(), descriptor_path))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn links_and_permissions_are_kept_and_a_failed_write_changes_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let [link, target] = ["link", "target"].map(|name| directory.path().join(name));
        symlink("target", &link).unwrap();
        write_atomically(&link, |file| file.write_all(b"first")).unwrap();
        fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
        write_atomically(&link, |file| file.write_all(b"second")).unwrap();
        write_atomically(&link, |file| file.write_all(b"third").and(Err(io::ErrorKind::Other.into()))).unwrap_err();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"second");
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    }
}
