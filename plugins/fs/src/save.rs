//! Saving a file all or nothing, and making the folders above it.

use std::hash::{BuildHasher, RandomState};

use toolcrib_sdk::{Error, Result};

use crate::disk::{self, Descriptor, DescriptorFlags, ErrorCode, Io, OpenFlags, PathFlags};

const MAX_LINKS: usize = 40;

/// Writes a draft beside the file, then renames it into place. The host sees that nothing is lost.
pub fn save(base: &Descriptor, path: &str, bytes: &[u8], replaces: bool) -> Io<()> {
    let path = follow_links(base, path)?;
    let privacy = if replaces { ".private" } else { "" };
    let name = format!(".toolcrib-draft-{:016x}{privacy}", RandomState::new().hash_one(&path));
    let draft = disk::join(disk::parent(&path), &name);
    let create = OpenFlags::CREATE | OpenFlags::EXCLUSIVE;
    let file = base.open_at(PathFlags::empty(), &draft, create, DescriptorFlags::WRITE)?;
    let saved = fill(file, bytes).and_then(|()| base.rename_at(&draft, base, &path));
    saved.inspect_err(|_| _ = base.unlink_file_at(&draft))
}

fn fill(file: Descriptor, bytes: &[u8]) -> Io<()> {
    let mut written = 0;
    while written < bytes.len() {
        let end = bytes.len().min(written + (1 << 20));
        written += file.write(&bytes[written..end], written as u64)? as usize;
    }
    file.sync_data()
}

/// Renaming onto a link would replace the link, rather than the file that it names.
fn follow_links(base: &Descriptor, path: &str) -> Io<String> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        path = match base.readlink_at(&path) {
            Ok(target) if target.starts_with('/') => target,
            Ok(target) => disk::join(disk::parent(&path), &target),
            Err(ErrorCode::Invalid | ErrorCode::NoEntry) => return Ok(path),
            Err(code) => return Err(code),
        };
    }
    Err(ErrorCode::Loop)
}

/// Makes the missing folders above `path` for `action`, and takes them back if it fails.
pub fn with_parents<T>(
    base: &Descriptor,
    path: &str,
    cannot: impl Fn(ErrorCode) -> Error,
    action: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut missing = Vec::new();
    let mut folder = disk::parent(path);
    // A hidden folder refuses this look, but may hold a revealed file.
    let is_missing =
        |folder| matches!(base.stat_at(PathFlags::SYMLINK_FOLLOW, folder), Err(ErrorCode::NoEntry));
    while folder != "." && is_missing(folder) {
        missing.push(folder);
        folder = disk::parent(folder);
    }
    if missing.iter().any(|folder| folder.ends_with("/..")) {
        return Err(cannot(ErrorCode::NoEntry));
    }
    missing.retain(|folder| !folder.ends_with("/."));
    let mut made = Vec::new();
    let make = |folder| match base.create_directory_at(folder) {
        // Another program has just made it.
        Err(ErrorCode::Exist) => Ok(()),
        outcome => outcome.map(|()| made.push(folder)),
    };
    let outcome =
        missing.into_iter().rev().try_for_each(make).map_err(cannot).and_then(|()| action());
    if outcome.is_err() {
        made.iter().rev().for_each(|folder| _ = base.remove_directory_at(folder));
    }
    outcome
}
