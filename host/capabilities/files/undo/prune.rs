//! Keeps the store within its limits, by removing the oldest versions.
//!
//! Listing the store at every save would be slow, so a small file holds its running total.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::Name;
use crate::capabilities::files::os;

/// Expired versions are looked for this often.
const INTERVAL_SECONDS: u64 = 3600;

#[derive(Default)]
struct Total {
    bytes: u64,
    max_bytes: u64,
    pruned_at: u64,
}

/// The newest `spared_bytes` are those of the call under way.
pub fn after_adding(store: &Path, added: &Name, spared_bytes: u64) -> io::Result<()> {
    let file = lock(store)?;
    let mut total = Total::read(&file).unwrap_or_default();
    total.bytes = total.bytes.saturating_add(added.bytes);
    total.max_bytes = total.max_bytes.max(added.max_bytes);
    if total.bytes > total.max_bytes || seconds_now().abs_diff(total.pruned_at) > INTERVAL_SECONDS {
        total = prune(store, spared_bytes)?.1;
    }
    total.write(&file)
}

/// Returns the versions that are left, oldest first.
pub fn now(store: &Path) -> io::Result<Vec<Name>> {
    let file = lock(store)?;
    let (names, total) = prune(store, u64::MAX)?;
    // A full disk must not keep anybody from undoing.
    let _ = total.write(&file);
    Ok(names)
}

fn prune(store: &Path, spared_bytes: u64) -> io::Result<(Vec<Name>, Total)> {
    let files = fs::read_dir(store)?.flatten();
    let mut names: Vec<_> =
        files.filter_map(|file| Name::parse(file.file_name().as_ref())).collect();
    names.sort_unstable();
    names.dedup();
    names.extract_if(.., |name| name.has_expired()).for_each(|name| name.remove_from(store));
    let max_bytes = names.iter().map(|name| name.max_bytes).max().unwrap_or_default();
    let mut bytes: u64 = names.iter().map(|name| name.bytes).sum();
    // Some room is made ahead, so that a full store isn't listed at every save.
    let goal =
        if bytes > max_bytes { (max_bytes - max_bytes / 32).max(spared_bytes) } else { bytes };
    names.retain(|name| {
        let stays = bytes <= goal;
        if !stays {
            name.remove_from(store);
            bytes -= name.bytes;
        }
        stays
    });
    Ok((names, Total { bytes, max_bytes, pruned_at: seconds_now() }))
}

fn lock(store: &Path) -> io::Result<File> {
    let mut options = File::options();
    let file =
        options.read(true).write(true).create(true).truncate(false).open(store.join("total"))?;
    // Where the disk has no locks, the total may drift until the next pruning.
    let _ = file.lock();
    Ok(file)
}

fn seconds_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Total {
    fn read(file: &File) -> Option<Self> {
        let numbers = os::read(file, 0, 24).ok()?;
        let [bytes, max_bytes, pruned_at] =
            <[[u8; 8]; 3]>::try_from(numbers.as_chunks().0).ok()?.map(u64::from_le_bytes);
        Some(Self { bytes, max_bytes, pruned_at })
    }

    fn write(&self, file: &File) -> io::Result<()> {
        let numbers = [self.bytes, self.max_bytes, self.pruned_at].map(u64::to_le_bytes);
        os::write_at(file, numbers.as_flattened(), 0)
    }
}
