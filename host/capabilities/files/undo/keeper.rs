//! Adds one call's versions to the store.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::{Action, FORMAT, Name, Record, Settings, prune};
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::capabilities::files::saving::attributes;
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
    Link(PathBuf),
    Nothing,
}

pub struct Keeper {
    settings: Settings,
    activity: Arc<Activity>,
    /// A call may not keep so much that it would push out its own versions.
    kept_bytes: u64,
}

/// A version whose change hasn't been made yet. It is removed again unless it is confirmed.
pub struct Kept {
    store: PathBuf,
    name: Name,
    is_confirmed: bool,
}

impl Keeper {
    pub fn new(settings: Settings, activity: Arc<Activity>) -> Self {
        Self { settings, activity, kept_bytes: 0 }
    }

    pub fn keep(&self, path: &str, action: Action, content: Content) -> Result<Option<Kept>> {
        if !self.settings.enabled {
            return Ok(None);
        }
        let (bytes, link) = match &content {
            Content::File { length, .. } => (*length, None),
            Content::Link(contents) => (0, Some(contents.clone())),
            Content::Nothing => (0, None),
        };
        let name = self.name(bytes + RECORD_BYTES);
        if self.kept_bytes + name.bytes > name.max_bytes {
            return Err(self.too_large(path, name.bytes));
        }
        let (tool, path) = (self.activity.tool.clone(), path.to_owned());
        let record = Record { version: FORMAT, tool, path, action, bytes, link };
        store(name, &record, content).map(Some).map_err(|error| {
            let denial = format!(
                "{} wasn't changed, because its present version can't be kept for undo: {error}. \
                 The operator can mend that, or set `enabled = false` under [undo] in toolcrib's config.",
                record.path
            );
            Error::denied(Error::from(error).code, denial)
        })
    }

    /// The change has been made.
    pub fn confirm(&mut self, kept: Option<Kept>) {
        let Some(mut kept) = kept else { return };
        kept.is_confirmed = true;
        self.activity.note_kept();
        self.kept_bytes += kept.name.bytes;
        if let Err(error) = prune::after_adding(&kept.store, &kept.name, self.kept_bytes) {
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
    if let Content::File { file, link_from, .. } = content
        && link_from.is_none_or(|entry| link(entry, &store, &name).is_err())
    {
        copy(file, &store.join(name.file("data"))).map_err(in_store)?;
    }
    fs::write(store.join(name.file("json")), serde_json::to_vec(record)?).map_err(in_store)?;
    Ok(kept)
}

fn link(entry: &Entry, store: &Path, name: &Name) -> io::Result<()> {
    let store = Dir::open_ambient_dir(store, cap_std::ambient_authority())?;
    entry.dir.hard_link(&entry.name, &store, name.file("data"))
}

fn copy(mut file: &File, to: &Path) -> io::Result<()> {
    let mut copy = File::create_new(to)?;
    file.rewind()?;
    io::copy(&mut file, &mut copy)?;
    // The store's disk may have no room for some of them. The contents matter more.
    let _ = attributes::copy(file, &copy);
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
