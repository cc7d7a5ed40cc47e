//! The undo store: the versions of files that calls have replaced or deleted.
//!
//! It is one private folder. Each version is a `NAME.json` record, with its contents beside it in
//! `NAME.data`. Any number of processes may use it at once.

mod keeper;
mod prune;
mod settings;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

pub use self::keeper::{Content, Keeper, Kept};
pub use self::settings::Settings;
use super::os;
use crate::platform;
use crate::principal::Principal;

const FOLDER: &str = "undo";
const FORMAT: u32 = 1;
/// An older toolcrib would take a folder or a tail for a whole file, so it must skip those.
const PARTIAL_FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    version: u32,
    pub tool: String,
    principal: Option<Principal>,
    /// The same for all versions that one call kept.
    #[serde(default)]
    pub call: u64,
    /// The file's real path, as plugins know it.
    pub path: String,
    pub action: Action,
    pub bytes: u64,
    /// Where the file led, if it was a symbolic link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<PathBuf>,
    /// If so, the data is an empty folder, with the owner and the mode of the one that was deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_folder: bool,
    /// The data holds only what followed this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// The host's own paths of where it was, and where it went on another disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved: Option<[PathBuf; 2]>,
}

/// The part of a version that is still at the start of its file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub length: u64,
    /// Of its last bytes.
    pub checksum: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Replaced,
    Deleted,
    /// By a copy or an undo. The version before that is no file at all.
    Created,
    Appended,
    Moved,
}

/// A kept version.
pub struct Version {
    pub time: SystemTime,
    pub record: Record,
    data: PathBuf,
}

/// The start of a version's file names. It holds all that pruning needs, so that pruning opens nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    nanoseconds: u64,
    process: u64,
    bytes: u64,
    /// The limits of the config that kept it. Another config's lower ones don't cut its life short.
    max_seconds: u64,
    max_bytes: u64,
}

impl Name {
    fn parse(file: &Path) -> Option<Self> {
        let numbers = file.file_stem()?.to_str()?.split('-').map(|number| number.parse().ok());
        let [nanoseconds, process, bytes, max_seconds, max_bytes] =
            numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self { nanoseconds, process, bytes, max_seconds, max_bytes })
    }

    fn file(&self, extension: &str) -> String {
        let Self { nanoseconds, process, bytes, max_seconds, max_bytes } = self;
        format!("{nanoseconds}-{process}-{bytes}-{max_seconds}-{max_bytes}.{extension}")
    }

    fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.nanoseconds)
    }

    fn has_expired(&self) -> bool {
        self.time().elapsed().is_ok_and(|age| age.as_secs() >= self.max_seconds)
    }

    fn remove_from(&self, store: &Path) {
        for extension in ["json", "data"] {
            let path = store.join(self.file(extension));
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
    }
}

impl Version {
    pub(super) fn open(&self) -> io::Result<File> {
        File::open(&self.data)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Replaced => "replaced",
            Self::Deleted => "deleted",
            Self::Created => "created",
            Self::Appended => "appended",
            Self::Moved => "moved",
        })
    }
}

fn folder() -> io::Result<PathBuf> {
    let state =
        platform::state_folder().ok_or_else(|| io::Error::other("there is no home folder"))?;
    Ok(state.join(FOLDER))
}

/// Every kept version, newest first.
pub fn versions() -> io::Result<Vec<Version>> {
    let mut versions = Vec::new();
    for store in platform::state_folders().iter().map(|state| state.join(FOLDER)) {
        if store.exists() {
            versions.extend(versions_in(&store)?);
        }
    }
    versions.sort_by_key(|version| std::cmp::Reverse(version.time));
    // The two folders may be one, through a link.
    versions.dedup_by(|one, other| one.data.file_name() == other.data.file_name());
    Ok(versions)
}

fn versions_in(store: &Path) -> io::Result<Vec<Version>> {
    let read = |name: Name| {
        // A kill can leave contents with no record, or half of one. No change was made then.
        let record: Record =
            serde_json::from_slice(&fs::read(store.join(name.file("json"))).ok()?).ok()?;
        let data = store.join(name.file("data"));
        [FORMAT, PARTIAL_FORMAT].contains(&record.version).then_some(Version {
            time: name.time(),
            record,
            data,
        })
    };
    Ok(prune::now(store)?.into_iter().filter_map(read).collect())
}

/// The real paths that a person may mean by `path`: the name itself and what it is a link to, in
/// either Unicode form.
/// Each comes with its spelling in the records.
pub fn meanings(path: &Path) -> Vec<(PathBuf, String)> {
    let itself =
        path.parent().zip(path.file_name()).map(|(folder, name)| os::real_path(folder).join(name));
    let paths = itself.into_iter().chain([os::real_path(path)]);
    let forms = paths.flat_map(|path| {
        let text = path.to_string_lossy();
        [text.nfc().collect::<String>().into(), text.nfd().collect::<String>().into(), path.clone()]
    });
    forms.map(|path: PathBuf| (path.clone(), os::guest_path(&path))).collect()
}
