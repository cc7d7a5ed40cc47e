//! Drafts: files that are written beside their place and renamed into it, so that it is always whole.
//!
//! A writer locks its draft. One with no lock was left by a kill, and the next writer there removes it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};
use tempfile::NamedTempFile;

pub const PREFIX: &str = ".toolcrib-draft-";
/// A plugin's draft that ends so is readable only by its owner, until it takes the other file's mode.
pub const PRIVATE_SUFFIX: &str = ".private";
/// A draft that is a folder is locked through this file in it, since NFS has no locks on folders.
pub const FOLDER_LOCK: &str = "lock";
const RANDOM_CHARACTERS: usize = 16;
/// A draft is locked before its first byte is written, so an empty one may only be new.
const TIME_TO_LOCK: Duration = Duration::from_secs(60);

pub fn is_draft(name: &str) -> bool {
    let random = name.strip_suffix(PRIVATE_SUFFIX).unwrap_or(name).strip_prefix(PREFIX);
    random.is_some_and(|random| {
        random.len() == RANDOM_CHARACTERS && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

pub fn new_name() -> String {
    format!("{PREFIX}{:016x}", RandomState::new().hash_one(()))
}

/// Only its owner can read it, and it is removed if it is dropped.
pub fn new_in(folder: &Path) -> io::Result<NamedTempFile> {
    if let Ok(folder) = Dir::open_ambient_dir(folder, cap_std::ambient_authority()) {
        sweep(&folder);
    }
    new_unswept_in(folder)
}

/// For one of many in a folder, since a sweep lists it.
pub fn new_unswept_in(folder: &Path) -> io::Result<NamedTempFile> {
    let draft = tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_CHARACTERS)
        .tempfile_in(folder)?;
    lock(draft.as_file());
    Ok(draft)
}

/// Replaces the file at `path` with these pieces, so that nobody sees half of it.
pub fn write(path: &Path, pieces: &[&[u8]]) -> io::Result<()> {
    let mut draft = new_in(path.parent().unwrap_or(path))?;
    pieces.iter().try_for_each(|piece| draft.write_all(piece))?;
    Ok(draft.persist(path).map(drop)?)
}

/// Holds until the file is closed. Windows' locks would keep readers out, so it has none.
pub fn lock(draft: &File) {
    if cfg!(unix) {
        // Where this fails, the sweep's own lock fails too.
        let _ = draft.try_lock();
    }
}

/// Removes the drafts that nobody is writing.
pub fn sweep(folder: &Dir) {
    for entry in folder.entries().into_iter().flatten().flatten() {
        let name = entry.file_name();
        if let Some(name) = name.to_str().filter(|name| is_draft(name)) {
            remove_if_abandoned(folder, name);
        }
    }
}

/// Whether the draft is gone now.
pub fn remove_if_abandoned(folder: &Dir, name: &str) -> bool {
    let Ok(draft) = folder.open_dir_nofollow(name) else {
        return is_abandoned(folder, name).unwrap_or(false) && folder.remove_file(name).is_ok();
    };
    let is_old = || {
        let made = draft.dir_metadata().and_then(|found| found.modified());
        made.is_ok_and(|made| made.into_std().elapsed().is_ok_and(|age| age > TIME_TO_LOCK))
    };
    is_abandoned(&draft, FOLDER_LOCK)
        .unwrap_or_else(|error| error.kind() == io::ErrorKind::NotFound && is_old())
        && draft.remove_open_dir_all().is_ok()
}

fn is_abandoned(folder: &Dir, name: &str) -> io::Result<bool> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let draft = folder.open_with(name, &options)?.into_std();
    let found = draft.metadata()?;
    let is_old = found.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
    let would_be_locked = cfg!(unix) && found.is_file() && (found.len() > 0 || is_old);
    Ok(would_be_locked && draft.try_lock_shared().is_ok())
}
