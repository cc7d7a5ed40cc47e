//! What differs between operating systems: the user's folders, private folders, and files' times.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;

pub fn config_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("toolcrib"))
}

pub fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("toolcrib"))
}

pub fn data_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.data_dir().join("toolcrib"))
}

pub fn state_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    // Windows has no folder for state. Its local one, unlike that for data, doesn't roam.
    let windows = || folders.cache_dir().join("toolcrib-state");
    Some(folders.state_dir().map_or_else(windows, |state| state.join("toolcrib")))
}

/// This process's state folder, and then the default one if that differs. Many clients start a server
/// without the shell's `XDG_STATE_HOME`, so one person's state may be in both.
pub fn state_folders() -> Vec<PathBuf> {
    let default = std::env::home_dir().map(|home| home.join(".local/state/toolcrib"));
    let mut folders: Vec<_> = [state_folder(), default].into_iter().flatten().collect();
    folders.dedup();
    folders
}

/// Makes sure that `path` is a folder that only this user can enter.
#[cfg(unix)]
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let metadata = fs::metadata(path).or_else(|_| {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        fs::metadata(path)
    })?;
    if !metadata.is_dir() || metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it isn't a folder that this user owns"));
    }
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

/// A folder in the user's profile inherits its access rules.
#[cfg(not(unix))]
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Like `make_private_folder`, and closes a folder that others could read.
pub fn make_secret_folder(path: &Path) -> io::Result<()> {
    make_private_folder(path)?;
    #[cfg(unix)]
    if !is_private_file(path)? {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}

/// Whether this user owns the file, and no other may read or write it.
#[cfg(unix)]
pub fn is_private_file(path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let metadata = fs::metadata(path)?;
    Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0)
}

#[cfg(not(unix))]
pub fn is_private_file(_: &Path) -> io::Result<bool> {
    Ok(true)
}

/// Waits for the file's lock, but not for good, since its holder may be suspended.
pub fn lock_within(file: &fs::File, limit: Duration) -> Result<(), fs::TryLockError> {
    let began = std::time::Instant::now();
    loop {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) if began.elapsed() < limit => {}
            ended => return ended,
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Keeps the most recently used files, up to the limits.
pub fn prune(folder: &Path, max_bytes: u64, max_unused: Duration) -> io::Result<()> {
    let described = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        let used =
            metadata.modified().ok()?.max(metadata.accessed().unwrap_or(SystemTime::UNIX_EPOCH));
        Some((used.elapsed().unwrap_or_default(), metadata.len(), entry.path()))
    });
    let mut files: Vec<_> = described.collect();
    files.sort();
    let mut total = 0;
    for (unused, length, path) in files {
        total += length;
        if total > max_bytes || unused > max_unused {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// Differs once a file has been written or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Catches a copy that keeps the old modification time.
    #[cfg(unix)]
    inode_and_change_time: (u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(Self::new)
    }

    pub fn of_file(file: &fs::File) -> Option<Self> {
        file.metadata().ok().map(Self::new)
    }

    fn new(metadata: fs::Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode_and_change_time: {
                use std::os::unix::fs::MetadataExt;
                (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
            },
        }
    }

    /// Whether every later change is sure to give another stamp. That takes a file system with true
    /// change times, which count fractions of a second, and a last change before the clock's last tick.
    #[cfg(unix)]
    pub fn is_reliable(&self) -> bool {
        let (_, seconds, nanoseconds) = self.inode_and_change_time;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let age = now.saturating_sub(Duration::new(seconds.unsigned_abs(), nanoseconds as u32));
        nanoseconds != 0 && age > Duration::from_millis(50)
    }

    #[cfg(not(unix))]
    pub fn is_reliable(&self) -> bool {
        false
    }
}

/// Differs once a folder has been deleted and made again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FolderId {
    created: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl FolderId {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_dir)?;
        Some(Self {
            created: metadata.created().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
        })
    }
}
