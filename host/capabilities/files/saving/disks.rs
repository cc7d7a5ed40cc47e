//! What copying and removing trees need from the operating system.

pub use self::system::*;

#[cfg(unix)]
mod system {
    use std::io;

    use cap_std::fs::{
        Dir, DirBuilder, DirBuilderExt, Metadata, MetadataExt, OpenOptions, OpenOptionsExt,
    };
    use rustix::fs::{Access, AtFlags, accessat, fstatvfs};

    use crate::capabilities::files::entry::Entry;

    /// Whether this user may add and remove names in the folder.
    pub fn may_change(dir: &Dir) -> bool {
        accessat(dir, ".", Access::WRITE_OK, AtFlags::empty()).is_ok()
    }

    /// Some file systems don't say, and give their size as zero.
    pub fn free_bytes(dir: &Dir) -> Option<u64> {
        let disk = fstatvfs(dir).ok().filter(|disk| disk.f_blocks > 0)?;
        Some(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    /// As with `cp`, the umask applies.
    pub fn create_file_like(original: &Metadata, options: &mut OpenOptions) {
        options.mode(original.mode() & 0o777);
    }

    pub fn create_folder_like(original: &Metadata, at: &Entry) -> io::Result<()> {
        at.dir.create_dir_with(&at.name, DirBuilder::new().mode(original.mode() & 0o777 | 0o700))
    }
}

#[cfg(windows)]
mod system {
    use std::io;

    use cap_std::fs::{Dir, Metadata, OpenOptions};

    use crate::capabilities::files::entry::Entry;

    pub fn may_change(_: &Dir) -> bool {
        true
    }

    pub fn free_bytes(_: &Dir) -> Option<u64> {
        None
    }

    pub fn create_file_like(_: &Metadata, _: &mut OpenOptions) {}

    pub fn create_folder_like(_: &Metadata, at: &Entry) -> io::Result<()> {
        at.dir.create_dir(&at.name)
    }
}

/// Writes out all that is waiting for the disk that `dir` is on. Only Linux can.
#[cfg(target_os = "linux")]
pub const SYNC_DISK: Option<SyncDisk> = Some(|dir| Ok(rustix::fs::syncfs(dir.open(".")?)?));
#[cfg(not(target_os = "linux"))]
pub const SYNC_DISK: Option<SyncDisk> = None;

type SyncDisk = fn(&cap_std::fs::Dir) -> std::io::Result<()>;
