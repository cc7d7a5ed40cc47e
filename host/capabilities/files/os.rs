//! The host's own paths, and what differs between operating systems.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

pub use self::system::*;

const MAX_LINKS: usize = 40;
const MAX_LEASE_WAITS: usize = 2500;

/// The path by which guests know a host path, absolute or relative.
pub fn guest_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) { from_windows(&path) } else { path.into_owned() }
}

fn from_windows(path: &str) -> String {
    let path = path.replace('\\', "/");
    let plain = path.strip_prefix("//?/").unwrap_or(&path);
    if let Some(share) = path.strip_prefix("//?/UNC/").or(plain.strip_prefix("//")) {
        return format!("/unc/{share}");
    }
    match plain.as_bytes() {
        [drive, b':'] | [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}{}", drive.to_ascii_lowercase() as char, plain[2..].trim_end_matches('/'))
        }
        _ => plain.to_owned(),
    }
}

/// Windows takes `a:b` as a stream of `a`, and `ENV~1` as a short name for `.env`.
pub fn is_plain_name(name: &str) -> bool {
    let is_short = || name.as_bytes().windows(2).any(|it| it[0] == b'~' && it[1].is_ascii_digit());
    !name.contains('\0') && !(cfg!(windows) && (name.contains([':', '\\']) || is_short()))
}

/// Whether an absolute guest path may begin with this name.
pub fn is_at_top(name: &str) -> bool {
    if cfg!(windows) { name.len() == 1 } else { Path::new("/").join(name).exists() }
}

/// `path` with its links followed, even where they or it lead to nothing yet.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| follow(path, &mut Vec::new()))
}

/// Where each link lies that the system follows to reach `path`.
pub fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    follow(path, &mut links);
    links
}

fn follow(path: &Path, links: &mut Vec<PathBuf>) -> PathBuf {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if links.len() < MAX_LINKS
            && let Ok(target) = real.read_link()
        {
            links.push(real.clone());
            real.pop();
            real = follow(&real.join(target), links);
        }
    }
    real
}

/// A file's device and inode.
pub type Identity = (u64, u64);

pub fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino())
}

/// When the file was last written or, where the system tells, moved into place.
pub fn last_change(file: &Metadata) -> SystemTime {
    let written = file.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
    #[cfg(unix)]
    {
        use cap_std::fs::MetadataExt;
        let changed = Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(changed).unwrap_or(written)
    }
    #[cfg(not(unix))]
    written
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    // Windows tells a file's identity only through a handle.
    let found = match cfg!(windows) {
        true => File::open(path).and_then(|file| Metadata::from_file(&file)),
        false => path.metadata().map(Metadata::from_just_metadata),
    };
    found.ok().as_ref().map(identity)
}

/// Opens for reading. It follows no link, and doesn't wait if the name has become a FIFO.
pub fn open_file(dir: &Dir, name: &str) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    open_with(dir, name, &options)
}

/// An open that mustn't block fails while another call holds a lease on the file to save it.
pub fn open_with(dir: &Dir, name: &str, options: &OpenOptions) -> io::Result<File> {
    for _ in 0..MAX_LEASE_WAITS {
        match dir.open_with(name, options) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                std::thread::sleep(Duration::from_millis(2));
            }
            opened => return Ok(opened?.into_std()),
        }
    }
    Err(io::ErrorKind::ResourceBusy.into())
}

/// Up to `length` bytes from `offset`.
pub fn read(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    let count = read_at(file, &mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}

/// Whether other machines may change this file system, unseen by this one's kernel.
#[cfg(target_os = "linux")]
pub fn is_remote(found: &rustix::fs::StatFs) -> bool {
    // NFS, SMB in two versions, 9P, FUSE, Ceph, AFS in two, Lustre, GPFS and BeeGFS.
    const KINDS: [u32; 11] = [
        0x6969, 0xff534d42, 0xfe534d42, 0x01021997, 0x65735546, 0x00c36400, 0x5346414f, 0x6b414653,
        0x0bd00bd0, 0x47504653, 0x19830326,
    ];
    KINDS.contains(&(found.f_type as u32))
}

/// Opens a folder by its real path, and fails if a link has been put in the way.
pub fn open_without_links(path: &Path) -> io::Result<Dir> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        if let Ok(folder) = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            return Ok(folder.into());
        }
    }
    let top = path.ancestors().last().unwrap_or(path);
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let top = Dir::open_ambient_dir(top, cap_std::ambient_authority())?;
    names.into_iter().try_fold(top, |dir, name| dir.open_dir_nofollow(name))
}

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io::{self, Write};
    use std::os::unix::fs::{FileExt, MetadataExt};
    use std::path::Path;

    use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
    use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

    pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        file.read_at(bytes, offset)
    }

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
        let flags = fcntl_getfl(file)?;
        fcntl_setfl(file, flags | OFlags::APPEND)?;
        let written = file.write_all(bytes);
        fcntl_setfl(file, flags)?;
        written
    }

    pub fn create_private(options: &mut OpenOptions) {
        options.mode(0o600);
    }

    pub fn symlink(contents: &Path, dir: &Dir, name: &str) -> io::Result<()> {
        dir.symlink_contents(contents, name)
    }

    /// Whether this user owns the folder, and not everybody may write to it.
    pub fn is_own_folder(path: &Path) -> bool {
        let user = rustix::process::geteuid().as_raw();
        path.metadata().is_ok_and(|found| found.uid() == user && found.mode() & 0o002 == 0)
    }
}

/// A new file takes its folder's access rules.
#[cfg(windows)]
mod system {
    use std::fs::File;
    use std::io::{self, Seek, SeekFrom, Write};
    use std::os::windows::fs::FileExt;
    use std::path::Path;

    use cap_std::fs::{Dir, OpenOptions};

    pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
        file.seek_read(bytes, offset)
    }

    pub fn write_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    pub fn append(file: &File, bytes: &[u8]) -> io::Result<()> {
        write_at(file, bytes, file.metadata()?.len())
    }

    pub fn create_private(_: &mut OpenOptions) {}

    pub fn symlink(contents: &Path, dir: &Dir, name: &str) -> io::Result<()> {
        cap_fs_ext::DirExt::symlink(dir, contents, name)
    }

    pub fn is_own_folder(path: &Path) -> bool {
        std::env::home_dir().is_some_and(|home| path.starts_with(super::real_path(&home)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_paths_become_guest_paths() {
        for (host, guest) in [
            (r"C:\Users\x", "/c/Users/x"),
            (r"\\?\D:\my docs\a.txt", "/d/my docs/a.txt"),
            (r"C:\", "/c"),
            ("c:/Users/x", "/c/Users/x"),
            (r"\\server\share\x", "/unc/server/share/x"),
            (r"\\?\UNC\server\share\x", "/unc/server/share/x"),
            (r"src\main.rs", "src/main.rs"),
            ("/c/Users/x", "/c/Users/x"),
            ("a:stream", "a:stream"),
        ] {
            assert_eq!(super::from_windows(host), guest);
        }
    }
}
