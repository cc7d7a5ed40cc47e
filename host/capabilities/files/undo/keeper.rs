//! Adds one call's versions to the store.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::{Action, FORMAT, Name, PARTIAL_FORMAT, Record, Settings, Start, prune};
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::attributes;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::platform;

/// What a version counts as beyond its contents: a block for its record.
const RECORD_BYTES: u64 = 4096;

pub enum Content<'a> {
    /// With `link_from`, the file is hard-linked into the store if both are on one disk.
    File {
        file: &'a File,
        length: u64,
        link_from: Option<&'a Entry>,
    },
    /// The `length` bytes that follow `start`.
    Tail {
        file: &'a File,
        start: Start,
        length: u64,
    },
    Link(PathBuf),
    Folder(&'a Entry),
    Moved([PathBuf; 2]),
    Nothing,
}

pub struct Keeper {
    settings: Settings,
    activity: Arc<Activity>,
    /// A call may not keep so much that it would push out its own versions.
    kept_bytes: u64,
    call: u64,
}

/// A version whose change hasn't been made yet. It is removed again unless it is confirmed.
pub struct Kept {
    store: PathBuf,
    name: Name,
    is_confirmed: bool,
}

impl Keeper {
    pub fn new(settings: Settings, activity: Arc<Activity>) -> Self {
        Self { settings, activity, kept_bytes: 0, call: RandomState::new().hash_one(()) }
    }

    pub fn keep(&self, path: &str, action: Action, content: Content) -> Result<Option<Kept>> {
        if !self.settings.enabled {
            return Ok(None);
        }
        let (tool, path) = (self.activity.tool.clone(), path.to_owned());
        let (bytes, link, is_folder, start, moved) = Default::default();
        let principal = self.activity.principal.clone();
        let mut record = Record {
            version: FORMAT,
            tool,
            principal,
            call: self.call,
            path,
            action,
            bytes,
            link,
            is_folder,
            start,
            moved,
        };
        match &content {
            Content::File { length, .. } => record.bytes = *length,
            Content::Tail { start, length, .. } => {
                (record.start, record.bytes) = (Some(*start), *length)
            }
            Content::Link(contents) => record.link = Some(contents.clone()),
            Content::Folder(_) => record.is_folder = true,
            Content::Moved(paths) => record.moved = Some(paths.clone()),
            Content::Nothing => {}
        }
        if record.is_folder || record.start.is_some() {
            record.version = PARTIAL_FORMAT;
        }
        self.check_room(&record.path, 1, record.bytes)?;
        let name = self.name(record.bytes + RECORD_BYTES);
        store(name, &record, content).map(Some).map_err(|error| {
            let denial = format!(
                "{} wasn't changed, because its present version can't be kept for undo: {error}. \
                 The operator can mend that, or set `enabled = false` under [undo] in toolcrib's config.",
                record.path
            );
            Error::denied(Error::from(error).code, denial)
        })
    }

    /// Fails unless the call may keep `count` more versions, of `bytes` in all.
    pub fn check_room(&self, path: &str, count: u64, bytes: u64) -> Result<()> {
        let bytes = bytes + count * RECORD_BYTES;
        match self.settings.enabled && self.kept_bytes + bytes > self.settings.max_size {
            true => Err(self.too_large(path, bytes)),
            false => Ok(()),
        }
    }

    /// The changes have been made.
    pub fn confirm(&mut self, all: impl IntoIterator<Item = Kept>) {
        let mut bytes = 0;
        let confirm = |_, mut kept: Kept| {
            (kept.is_confirmed, bytes) = (true, bytes + kept.name.bytes);
            Some(kept)
        };
        let Some(kept) = all.into_iter().fold(None, confirm) else { return };
        self.activity.note_kept();
        self.kept_bytes += bytes;
        let added = Name { bytes, ..kept.name };
        if let Err(error) = prune::after_adding(&kept.store, &added, self.kept_bytes) {
            tracing::warn!("can't remove old versions from {}: {error}", kept.store.display());
        }
    }

    fn name(&self, bytes: u64) -> Name {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        // Two threads may read the same time.
        LAST.fetch_max(now, Relaxed);
        Name {
            nanoseconds: LAST.fetch_add(1, Relaxed),
            process: std::process::id().into(),
            bytes,
            max_seconds: self.settings.max_age.as_secs(),
            max_bytes: self.settings.max_size,
        }
    }

    fn too_large(&self, path: &str, bytes: u64) -> Error {
        let needed = self.kept_bytes + bytes;
        let denial = format!(
            "{path} wasn't changed: keeping what this call destroys would take {}, and undo may hold \
             {}. The operator can set `max_size = \"{}GiB\"` under [undo] in toolcrib's config.",
            ByteSize(needed),
            ByteSize(self.settings.max_size),
            needed.div_ceil(1 << 30),
        );
        Error::denied(ErrorCode::FileTooLarge, denial)
    }
}

fn store(name: Name, record: &Record, content: Content) -> io::Result<Kept> {
    let store = super::folder()?;
    let in_store =
        |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", store.display()));
    platform::make_secret_folder(&store).map_err(in_store)?;
    let kept = Kept { store: store.clone(), name, is_confirmed: false };
    let data = store.join(name.file("data"));
    let stored = match content {
        Content::File { link_from: Some(entry), .. } if link(entry, &store, &name).is_ok() => {
            Ok(())
        }
        Content::File { file, .. } => copy(file, 0, &data),
        Content::Tail { length: 0, .. } => File::create_new(&data).map(drop),
        Content::Tail { file, start, .. } => copy(file, start.length, &data),
        Content::Folder(entry) => fs::create_dir(&data).map(|()| {
            let _ = entry.open().and_then(|folder| attributes::copy(&folder, &File::open(&data)?));
        }),
        Content::Link(_) | Content::Moved(_) | Content::Nothing => Ok(()),
    };
    stored.map_err(in_store)?;
    fs::write(store.join(name.file("json")), serde_json::to_vec(record)?).map_err(in_store)?;
    Ok(kept)
}

fn link(entry: &Entry, store: &Path, name: &Name) -> io::Result<()> {
    let store = Dir::open_ambient_dir(store, cap_std::ambient_authority())?;
    entry.dir.hard_link(&entry.name, &store, name.file("data"))
}

fn copy(mut file: &File, start: u64, to: &Path) -> io::Result<()> {
    let mut copy = File::create_new(to)?;
    file.seek(SeekFrom::Start(start))?;
    io::copy(&mut file, &mut copy)?;
    // The store's disk may have no room for some of them. The contents matter more.
    let _ = attributes::copy(file, &copy);
    let _ = attributes::copy_time(file, &copy);
    Ok(())
}

impl Kept {
    pub fn open(&self) -> io::Result<File> {
        File::open(self.store.join(self.name.file("data")))
    }

    /// Makes the version outlast a power cut.
    pub fn sync(&self) -> io::Result<()> {
        ["json", "data"].into_iter().try_for_each(|extension| {
            // Windows syncs only a file that is open for writing.
            let path = self.store.join(self.name.file(extension));
            File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
        })
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if !self.is_confirmed {
            self.name.remove_from(&self.store);
        }
    }
}
