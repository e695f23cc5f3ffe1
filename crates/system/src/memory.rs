//! Memory accounting for this process and its guarded children.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Resource, getrlimit};

/// The sum of the latest samples of all [`ChildMemory`] values.
static CHILD_BYTES: AtomicU64 = AtomicU64::new(0);

/// The resident memory of this process, plus that of the process trees that
/// [`run_guarded`](crate::run_guarded) is running. Children are counted only where `/proc` exists.
pub fn get_resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64) + CHILD_BYTES.load(Ordering::Relaxed)
}

/// The size of this process's address space, which `ulimit -v` limits.
pub fn get_virtual_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.virtual_mem as u64)
}

/// The lowest of the soft limits `ulimit -v` and `ulimit -d`, in bytes.
pub fn get_memory_ulimit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

/// One child's contribution to [`get_resident_bytes`].
#[derive(Default)]
pub(crate) struct ChildMemory {
    bytes: u64,
}

impl ChildMemory {
    /// Measures the process `root_id` and its descendants, and returns their resident bytes.
    pub fn sample(&mut self, root_id: u32) -> u64 {
        let (mut pending, mut bytes) = (vec![root_id], 0);
        while let Some(id) = pending.pop() {
            bytes += read_resident_bytes(id).unwrap_or(0);
            for thread in fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten() {
                let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                pending.extend(children.split_whitespace().flat_map(str::parse::<u32>));
            }
        }
        CHILD_BYTES.fetch_add(bytes.wrapping_sub(self.bytes), Ordering::Relaxed);
        self.bytes = bytes;
        bytes
    }
}

impl Drop for ChildMemory {
    fn drop(&mut self) {
        CHILD_BYTES.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

fn read_resident_bytes(process_id: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}
