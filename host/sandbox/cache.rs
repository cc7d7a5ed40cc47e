//! The compile cache: a private folder of files that are written whole and end in a checksum.
//!
//! Whatever goes wrong here is a miss. Many servers may share the folder.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::platform::{self, Stamp};

const MAX_BYTES: u64 = 1 << 30;
const MAX_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
/// After this long, the server that holds an entry's lock is taken to be stuck.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(20);

/// The CRC-32 of any bytes that end in their own CRC-32.
const INTACT: u32 = 0x2144_df1c;

pub struct Cache {
    folder: Option<PathBuf>,
    is_for_one_call: AtomicBool,
}

impl Cache {
    pub fn open() -> Self {
        let usable = |folder: &PathBuf| {
            let made = platform::make_private_folder(folder);
            made.inspect_err(|error| warn_unusable(folder, error)).is_ok()
        };
        Self { folder: platform::cache_folder().filter(usable), is_for_one_call: false.into() }
    }

    /// A process that ends after one call maps entries as they are. Copying would take an eighth of
    /// its time, and there is no server to keep alive.
    pub fn use_for_one_call(&self) {
        self.is_for_one_call.store(true, Relaxed);
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(key)?).ok()?;
        let mut checksum = checksum_for(key);
        checksum.update(&bytes);
        bytes.truncate(bytes.len().checked_sub(size_of::<u32>())?);
        (checksum.finalize() == INTACT).then_some(bytes)
    }

    /// Whether the entry is there and intact.
    pub fn has(&self, key: &str) -> bool {
        let Some(path) = self.path(key) else { return false };
        let verify = || verify(&File::open(&path)?, key);
        self.recall(&path).is_some() || self.examine(&path, verify).is_ok()
    }

    /// An intact copy of the entry, for mapping. It has no name, so nothing can change it. Whoever
    /// maps the entry itself dies when that is cut short, and runs whatever is written over it.
    #[cfg(unix)]
    pub fn private_copy(&self, key: &str) -> Option<File> {
        let (path, folder) = (self.path(key)?, self.folder.as_ref()?);
        // Under a low `ulimit -f`, making any copy would end the process, even one in memory.
        let max_bytes = rustix::process::getrlimit(rustix::process::Resource::Fsize).current;
        let is_too_large = |max| path.metadata().is_ok_and(|entry| entry.len() > max);
        if self.is_for_one_call.load(Relaxed) || max_bytes.is_some_and(is_too_large) {
            return self.has(key).then(|| File::open(&path).ok())?;
        }
        let (stamp, copy) = (Stamp::of(&path)?, unnamed_file(folder).ok()?);
        // A file system that can share blocks does so here.
        let fill = || io::copy(&mut File::open(&path)?, &mut &copy);
        let is_intact = match self.recall(&path) {
            Some(_) => fill().is_ok() && Stamp::of(&path) == Some(stamp),
            None => self.examine(&path, || fill().and_then(|_| verify(&copy, key))).is_ok(),
        };
        is_intact.then_some(copy)
    }

    /// What `examine` found in a file, if the file hasn't changed since.
    pub fn recall(&self, file: &Path) -> Option<String> {
        let (stamp, note) = (Stamp::of(file)?, self.read(&note_key(file))?);
        Some(str::from_utf8(&note).ok()?.strip_prefix(&format!("{stamp:?}\n"))?.to_owned())
    }

    /// Keeps what `look` finds in a file, so that later starts needn't read all of it.
    pub fn examine<E>(
        &self,
        file: &Path,
        look: impl FnOnce() -> Result<String, E>,
    ) -> Result<String, E> {
        let stamp = Stamp::of(file).filter(Stamp::is_reliable);
        let finding = look()?;
        // Unless it is on the disk, a power cut could leave other bytes under the same stamp.
        if let Some(stamp) = stamp
            && File::open(file).and_then(|file| file.sync_data()).is_ok()
        {
            self.put(&note_key(file), format!("{stamp:?}\n{finding}").as_bytes());
        }
        Ok(finding)
    }

    pub fn write(&self, key: &str, bytes: &[u8]) {
        self.put(key, bytes);
        let _ = self.folder.as_deref().map(|folder| platform::prune(folder, MAX_BYTES, MAX_UNUSED));
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        let Some(folder) = &self.folder else { return };
        let written = platform::make_private_folder(folder).and_then(|()| {
            let mut checksum = checksum_for(key);
            checksum.update(bytes);
            // Other servers may be reading the old file, so it is replaced and never rewritten.
            crate::drafts::write(&folder.join(key), &[bytes, &checksum.finalize().to_le_bytes()])
        });
        if let Err(error) = written {
            warn_unusable(folder, &error);
        }
    }

    /// Waits while another server makes this entry, and keeps others waiting until it is dropped.
    pub fn lock(&self, key: &str) -> Option<File> {
        let file = File::create(self.path(&format!("{key}.lock"))?).ok()?;
        let _ = platform::lock_within(&file, MAX_LOCK_WAIT);
        Some(file)
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(key))
    }
}

fn note_key(file: &Path) -> String {
    format!("{:016x}.note", BuildHasherDefault::<DefaultHasher>::new().hash_one(file))
}

/// Only where it never has a name, which rules out NFS. A copy would be slow there too.
#[cfg(target_os = "linux")]
fn unnamed_file(folder: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, open};

    Ok(open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::RUSR)?.into())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn unnamed_file(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder)
}

/// For `examine`. There is nothing to note of an entry, other than that it is intact.
fn verify(mut file: &File, key: &str) -> io::Result<String> {
    file.rewind()?;
    let mut file = BufReader::with_capacity(64 << 10, file);
    let mut checksum = checksum_for(key);
    while let chunk @ [_, ..] = file.fill_buf()? {
        checksum.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    if checksum.finalize() == INTACT {
        Ok(String::new())
    } else {
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// Covering the key catches an intact file under another's name.
fn checksum_for(key: &str) -> crc32fast::Hasher {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(key.as_bytes());
    checksum
}

fn warn_unusable(folder: &Path, error: &io::Error) {
    static WARNED: std::sync::Once = std::sync::Once::new();
    WARNED.call_once(|| {
        tracing::warn!("can't use the cache {}, so starting is slower: {error}", folder.display());
    });
}
