//! What one call has found on the disk, so that it never overwrites what it hasn't seen.

use std::collections::HashMap;
use std::fs::File;

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use cap_std::time::SystemTime;

use super::{appeared_meanwhile, changed_meanwhile};
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::Result;
use crate::capabilities::files::os::{self, Identity, identity};
use crate::platform::Stamp;

const MAX_CHECKSUM_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct Seen {
    /// Which file each path held, if any.
    names: HashMap<String, Option<Identity>>,
    files: HashMap<Identity, Version>,
    /// Where each file that the call has moved was before.
    first_paths: HashMap<Identity, String>,
}

/// A file as the call last saw it or left it.
struct Version {
    length: u64,
    modified: Option<SystemTime>,
    /// Stricter checks, which hold until the call itself first changes the file.
    stamp: Option<Stamp>,
    /// For a file so new that another save could leave its size and times as they are.
    checksum: Option<u32>,
    was_read: bool,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Found,
    /// The call has put the version that it found in the undo store.
    Kept,
    Created,
    /// Its contents were copied over another file, and it was removed.
    Copied,
}

impl Version {
    fn new(found: &Metadata, origin: Origin) -> Self {
        let (length, modified) = (found.len(), found.modified().ok());
        Self { length, modified, stamp: None, checksum: None, was_read: false, origin }
    }

    fn matches(&self, now: &Metadata) -> bool {
        (self.length, self.modified) == (now.len(), now.modified().ok())
    }
}

impl Seen {
    pub fn note_absent(&mut self, path: &str) {
        self.names.entry(path.to_owned()).or_default();
    }

    /// Fails if the call has seen another file at `path`, or none.
    pub fn check_name(&self, path: &str, found: Option<&Metadata>) -> Result<()> {
        match (self.names.get(path), found) {
            (Some(None), Some(_)) => Err(appeared_meanwhile(path)),
            (Some(&seen), _) if seen != found.map(identity) => Err(changed_meanwhile(path)),
            _ => Ok(()),
        }
    }

    /// The first sight of a file counts, since the call may base its change on it.
    pub fn note_opened(&mut self, path: &str, file: &File, found: &Metadata, reads: bool) {
        self.names.entry(path.to_owned()).or_default().get_or_insert(identity(found));
        let version = self.files.entry(identity(found)).or_insert_with(|| {
            let stamp = Stamp::of_file(file);
            let is_racy = reads && !stamp.is_some_and(|stamp| stamp.is_reliable());
            let checksum = is_racy.then(|| checksum(file, found.len())).flatten();
            Version { stamp, checksum, ..Version::new(found, Origin::Found) }
        });
        version.was_read |= reads;
    }

    pub fn note_created(&mut self, path: &str, created: &Metadata) {
        self.names.insert(path.to_owned(), Some(identity(created)));
        self.files.insert(identity(created), Version::new(created, Origin::Created));
    }

    /// Fails unless `entry`, which now holds `found`, is as the call saw it.
    pub fn check(&self, entry: &Entry, found: Option<&Metadata>) -> Result<()> {
        self.check_name(&entry.path, found)?;
        match found.is_none_or(|found| self.is_unchanged(entry, found)) {
            true => Ok(()),
            false => Err(changed_meanwhile(&entry.path)),
        }
    }

    fn is_unchanged(&self, entry: &Entry, found: &Metadata) -> bool {
        let Some(version) = self.files.get(&identity(found)) else { return true };
        let passes_strictly = |stamp| {
            entry.open().is_ok_and(|file| {
                Stamp::of_file(&file) == Some(stamp)
                    && version.checksum.is_none_or(|sum| checksum(&file, found.len()) == Some(sum))
            })
        };
        version.matches(found) && version.stamp.is_none_or(passes_strictly)
    }

    /// Whether the call expects `path` to hold this file still. It doesn't once it has moved it.
    pub fn expects(&self, path: &str, file: Identity) -> bool {
        self.names.get(path) == Some(&Some(file))
    }

    /// Takes in a change that the call made. One that others made before it still shows.
    pub fn follow(&mut self, before: &Metadata, after: &Metadata) {
        let found = || Version::new(before, Origin::Found);
        let version = self.files.entry(identity(after)).or_insert_with(found);
        if version.matches(before) {
            *version =
                Version { was_read: version.was_read, ..Version::new(after, version.origin) };
        }
    }

    pub fn moved(&mut self, from: &str, to: &str, moved: &Metadata) {
        if moved.is_dir() {
            let is_beneath =
                |path: &str, top| path.strip_prefix(top).is_some_and(|it| it.starts_with('/'));
            self.names.retain(|path, _| !is_beneath(path, to));
            let beneath: Vec<_> = self.names.extract_if(|path, _| is_beneath(path, from)).collect();
            let renamed = beneath.into_iter().map(|(path, it)| (path.replacen(from, to, 1), it));
            self.names.extend(renamed);
        }
        self.first_paths.entry(identity(moved)).or_insert_with(|| from.to_owned());
        self.names.remove(from);
        self.names.insert(to.to_owned(), Some(identity(moved)));
        self.follow(moved, moved);
    }

    pub fn removed(&mut self, path: &str, removed: &Metadata) {
        self.names.insert(path.to_owned(), None);
        self.dropped(removed);
    }

    /// Takes in that a file has lost a name. Without one, its identity may go to a new file.
    pub fn dropped(&mut self, file: &Metadata) {
        match file.nlink() {
            1 => {
                self.files.remove(&identity(file));
                self.first_paths.remove(&identity(file));
            }
            _ => self.follow(file, file),
        }
    }

    pub fn forget(&mut self, path: &str) {
        self.names.remove(path);
    }

    pub fn set_origin(&mut self, file: &Metadata, origin: Origin) {
        let version =
            self.files.entry(identity(file)).or_insert_with(|| Version::new(file, origin));
        if version.origin != Origin::Created || origin != Origin::Kept {
            version.origin = origin;
        }
    }

    pub fn first_path(&self, file: Identity) -> Option<&str> {
        self.first_paths.get(&file).map(String::as_str)
    }

    pub fn origin(&self, file: Identity) -> Option<Origin> {
        Some(self.files.get(&file)?.origin)
    }

    pub fn is_created(&self, file: Identity) -> bool {
        self.origin(file) == Some(Origin::Created)
    }

    /// Whether the file holds nothing that would be missed if the call changed it again.
    pub fn is_own_work(&self, file: Identity) -> bool {
        matches!(self.origin(file), Some(Origin::Created | Origin::Kept))
    }

    /// Whether the call has neither read nor written the file.
    pub fn is_unknown(&self, file: Identity) -> bool {
        self.files.get(&file).is_none_or(|version| !version.was_read && version.stamp.is_some())
    }

    pub fn has_read(&self, file: Identity) -> bool {
        self.files.get(&file).is_some_and(|version| version.was_read)
    }
}

/// Whether the two are one file, with no write in between.
pub fn is_same_version(one: &Metadata, other: &Metadata) -> bool {
    identity(one) == identity(other) && Version::new(one, Origin::Found).matches(other)
}

fn checksum(file: &File, length: u64) -> Option<u32> {
    let bytes = (length <= MAX_CHECKSUM_BYTES).then(|| os::read(file, 0, length as usize))?;
    Some(crc32fast::hash(&bytes.ok()?))
}
