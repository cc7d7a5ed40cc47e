//! The granted folders, through `wasi:filesystem`.
//!
//! `std::fs` can't tell `/a` from `a`, and makes several host calls where one will do.

use std::fmt::Display;

use toolcrib_sdk::{Error, Result, bail};
use wasip2::filesystem::preopens;
pub use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorStat, DescriptorType as Kind, DirectoryEntry, ErrorCode,
    OpenFlags, PathFlags,
};

use crate::names;

pub type Io<T> = Result<T, ErrorCode>;

pub struct Disk {
    /// The first granted folder. Relative paths start here.
    pub base: Descriptor,
    pub folders: Vec<String>,
}

impl Disk {
    /// Fails if `path` is one that the host would take in another sense than the caller meant.
    pub fn for_path(path: &str) -> Result<Self> {
        let granted = preopens::get_directories().into_iter().filter(|(_, name)| name != ".");
        let (descriptors, folders): (Vec<_>, Vec<_>) = granted.unzip();
        let Some(base) = descriptors.into_iter().next() else {
            bail!("None of the granted folders can be opened; `toolcrib check` says why.");
        };
        if let Some(start @ ("~" | "$HOME" | "${HOME}" | "file:")) = path.split('/').next() {
            bail!("`{start}` isn't expanded. Give a plain path in: {}", folders.join(", "));
        }
        Ok(Self { base, folders })
    }

    /// Opens `path`, or else the one file whose name looks the same.
    pub fn open(&self, path: &str) -> Result<Descriptor> {
        let opened = match open(&self.base, path, DescriptorFlags::READ) {
            Err(ErrorCode::NoEntry) => {
                open(&self.base, &self.spelling(path)?, DescriptorFlags::READ)
            }
            opened => opened,
        };
        opened.map_err(self.cannot("open", path))
    }

    /// `path` as it is on the disk, if only a name that looks the same is there.
    pub fn spelling(&self, path: &str) -> Result<String> {
        names::on_disk(&self.base, path)
    }

    /// For something new: its folders as they are on the disk, and its own name as given.
    pub fn new_spelling(&self, path: &str) -> Result<String> {
        let name_start = path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1);
        Ok(self.spelling(&path[..name_start])? + &path[name_start..])
    }

    pub fn absolute(&self, path: &str) -> String {
        match path {
            "." => self.folders[0].clone(),
            _ if path.starts_with('/') => path.to_owned(),
            _ => join(&self.folders[0], path),
        }
    }

    /// Words an error. The host adds the cause and the remedy of its own refusals.
    pub fn cannot(&self, verb: impl Display, path: &str) -> impl Fn(ErrorCode) -> Error {
        move |code| format!("Can't {verb} {}: {}.", self.absolute(path), explain(code)).into()
    }
}

pub fn open(folder: &Descriptor, path: &str, flags: DescriptorFlags) -> Io<Descriptor> {
    folder.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::empty(), flags)
}

/// `length` bytes from `offset`, or fewer at the end of the file.
pub fn read(file: &Descriptor, offset: u64, length: usize) -> Io<Vec<u8>> {
    let (mut bytes, mut ended) = file.read(length as u64, offset)?;
    while !ended && bytes.len() < length {
        let more;
        (more, ended) = file.read((length - bytes.len()) as u64, offset + bytes.len() as u64)?;
        bytes.extend(more);
    }
    Ok(bytes)
}

/// A folder's entries, sorted by name.
pub fn list(folder: &Descriptor) -> Io<Vec<DirectoryEntry>> {
    let stream = folder.read_directory()?;
    let entries = std::iter::from_fn(|| stream.read_directory_entry().transpose());
    let mut entries = entries.collect::<Io<Vec<_>>>()?;
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// A `path` argument that may be left out.
pub fn or_base(path: &Option<String>) -> &str {
    path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".")
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" | "." => name.to_owned(),
        _ => [folder.trim_end_matches('/'), name].join("/"),
    }
}

pub fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None => ".",
    }
}

pub fn explain(code: ErrorCode) -> &'static str {
    match code {
        ErrorCode::NoEntry => "there is no such file or folder",
        ErrorCode::Access | ErrorCode::NotPermitted => "permission denied",
        ErrorCode::ReadOnly => "it is read-only",
        ErrorCode::IsDirectory => "it is a folder",
        ErrorCode::NotDirectory => "part of the path is not a folder",
        ErrorCode::InsufficientSpace => "the disk is full",
        ErrorCode::Quota | ErrorCode::FileTooLarge => "a quota or limit was reached",
        ErrorCode::Loop => "its symbolic links form a loop",
        ErrorCode::NameTooLong => "the name is too long",
        ErrorCode::CrossDevice => "the two paths are on different disks",
        ErrorCode::Unsupported => "it is not a regular file or a folder",
        ErrorCode::Exist => "it already exists",
        ErrorCode::Busy => "it is in use",
        ErrorCode::Invalid => "the path is not valid",
        other => other.name(),
    }
}
