//! The copies that no known config pins any more.
//!
//! A config that was written or copied by hand may still pin one, and nothing tells us of that config
//! until it is used. So they are set aside, and the first use takes one back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const FOLDER: &str = "removed";
const MAX_BYTES: u64 = 1 << 30;

pub fn set_aside(copy: &Path) -> io::Result<()> {
    let aside = place_of(copy);
    let folder = copy.with_file_name(FOLDER);
    fs::create_dir_all(&folder)?;
    File::options().write(true).open(copy)?.set_modified(SystemTime::now())?;
    fs::rename(copy, aside)?;
    crate::platform::prune(&folder, MAX_BYTES, Duration::MAX)
}

/// Where `copy` can be read, once it is back in its place if it was set aside.
pub(super) fn take_back(copy: PathBuf) -> PathBuf {
    let aside = place_of(&copy);
    // In a store that is read-only, it serves from where it is.
    let is_stuck = !copy.exists() && fs::rename(&aside, &copy).is_err() && aside.exists();
    if is_stuck { aside } else { copy }
}

fn place_of(copy: &Path) -> PathBuf {
    copy.with_file_name(FOLDER).join(copy.file_name().unwrap_or_default())
}
