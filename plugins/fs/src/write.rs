//! `write` and `move`, and saving a file all or nothing.

use std::hash::{BuildHasher, RandomState};

use toolcrib_sdk::{Result, bail, tool};

use crate::disk::{
    self, Descriptor, DescriptorFlags, Disk, ErrorCode, Io, Kind, OpenFlags, PathFlags,
};
use crate::{overwrite, page, text};

const MAX_LINKS: usize = 40;

/// Create a text file, and any missing folders above it. Fails if the file exists, unless overwrite is true. To change part of a file, use the edit tool.
#[tool(requires = "write")]
pub fn write(
    /// The file: absolute, or relative to the first granted folder.
    path: String,
    /// The file's whole text.
    content: String,
    /// Replace the file if it exists. It keeps its encoding and line endings.
    overwrite: Option<bool>,
    /// Only if the file isn't UTF-8, e.g. shift_jis.
    encoding: Option<String>,
    /// Only to change a file's line endings or encoding: store content exactly as given.
    convert: Option<bool>,
) -> Result<String> {
    if matches!(path.rsplit('/').next(), Some("" | "." | "..")) {
        bail!("`path` must end in a file's name, not in a folder.");
    }
    let disk = Disk::for_path(&path)?;
    // Opening it asks the host and the file's mode for leave, before any folder is made.
    let old = match disk::open(&disk.base, &path, DescriptorFlags::READ | DescriptorFlags::WRITE) {
        Err(ErrorCode::NoEntry) => None,
        Ok(_) if overwrite != Some(true) => {
            bail!("{path} already exists. Pass overwrite=true to replace it, or use `edit`.");
        }
        file => {
            let sample = file.and_then(|file| disk::read(&file, 0, overwrite::SAMPLE_BYTES));
            Some(sample.map_err(disk.cannot("write", &path))?)
        }
    };
    let encoding = text::encoding_named(encoding.as_deref())?;
    let model = old.as_deref().filter(|_| convert != Some(true)).unwrap_or_default();
    let (bytes, kept) = overwrite::encode(&path, &content, model, encoding)?;
    with_parents(&disk.base, &path, || save(&disk.base, &path, &bytes, old.is_some()))
        .map_err(disk.cannot("write", &path))?;
    let verb = if old.is_some() { "Replaced" } else { "Created" };
    let form = if kept.is_empty() { String::new() } else { format!(", with {}", kept.join(", ")) };
    Ok(format!(
        "{verb} {} ({}{form}).",
        page::one_line(&disk.absolute(&path)),
        page::count(bytes.len(), "byte")
    ))
}

/// Move or rename a file or folder. Never replaces anything.
#[tool(requires = "write", destructive = false)]
pub fn r#move(
    /// The file or folder to move.
    from: String,
    /// Its full new path, ending in its new name. Missing folders are created.
    to: String,
) -> Result<String> {
    Disk::for_path(&from)?;
    let disk = Disk::for_path(&to)?;
    let base = &disk.base;
    let moved = base.stat_at(PathFlags::empty(), &from).map_err(disk.cannot("move", &from))?;
    if to.ends_with('/') && moved.type_ != Kind::Directory {
        bail!("`to` must end in the file's new name, not in a folder.");
    }
    if found(base.stat_at(PathFlags::empty(), &to)).map_err(disk.cannot("move to", &to))? {
        bail!("{to} already exists, and `move` never replaces. Give the full new path in `to`.");
    }
    let (source, target) = (disk.absolute(&from), disk.absolute(&to));
    if target.starts_with(&disk::join(&source, "")) {
        bail!("Can't move {source} into itself.");
    }
    with_parents(base, &to, || base.rename_at(&from, base, &to))
        .map_err(disk.cannot(format!("move {source} to"), &to))?;
    Ok(format!("Moved {source} to {target}."))
}

/// Writes a draft beside the file, then renames it into place. The host sees that nothing is lost.
pub fn save(base: &Descriptor, path: &str, bytes: &[u8], replaces: bool) -> Io<()> {
    let path = follow_links(base, path)?;
    let privacy = if replaces { ".private" } else { "" };
    let name = format!(".toolcrib-draft-{:016x}{privacy}", RandomState::new().hash_one(&path));
    let draft = disk::join(disk::parent(&path), &name);
    let create = OpenFlags::CREATE | OpenFlags::EXCLUSIVE;
    let file = base.open_at(PathFlags::empty(), &draft, create, DescriptorFlags::WRITE)?;
    let saved = fill(file, bytes).and_then(|()| base.rename_at(&draft, base, &path));
    saved.inspect_err(|_| _ = base.unlink_file_at(&draft))
}

fn fill(file: Descriptor, bytes: &[u8]) -> Io<()> {
    let mut written = 0;
    while written < bytes.len() {
        let end = bytes.len().min(written + (1 << 20));
        written += file.write(&bytes[written..end], written as u64)? as usize;
    }
    file.sync_data()
}

/// Renaming onto a link would replace the link, rather than the file that it names.
fn follow_links(base: &Descriptor, path: &str) -> Io<String> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        path = match base.readlink_at(&path) {
            Ok(target) if target.starts_with('/') => target,
            Ok(target) => disk::join(disk::parent(&path), &target),
            Err(ErrorCode::Invalid | ErrorCode::NoEntry) => return Ok(path),
            Err(code) => return Err(code),
        };
    }
    Err(ErrorCode::Loop)
}

/// Makes the missing folders above `path` for `action`, and takes them back if it fails.
fn with_parents(base: &Descriptor, path: &str, action: impl FnOnce() -> Io<()>) -> Io<()> {
    let mut missing = Vec::new();
    let mut folder = disk::parent(path);
    // A hidden folder refuses this look, but may hold a revealed file.
    let is_missing =
        |folder| matches!(base.stat_at(PathFlags::SYMLINK_FOLLOW, folder), Err(ErrorCode::NoEntry));
    while folder != "." && is_missing(folder) {
        missing.push(folder);
        folder = disk::parent(folder);
    }
    if missing.iter().any(|folder| folder.ends_with("/..")) {
        return Err(ErrorCode::NoEntry);
    }
    missing.retain(|folder| !folder.ends_with("/."));
    let mut made = Vec::new();
    let make = |folder| match base.create_directory_at(folder) {
        // Another program has just made it.
        Err(ErrorCode::Exist) => Ok(()),
        outcome => outcome.map(|()| made.push(folder)),
    };
    let outcome = missing.into_iter().rev().try_for_each(make).and_then(|()| action());
    if outcome.is_err() {
        made.iter().rev().for_each(|folder| _ = base.remove_directory_at(folder));
    }
    outcome
}

fn found<T>(outcome: Io<T>) -> Io<bool> {
    match outcome {
        Err(ErrorCode::NoEntry) => Ok(false),
        outcome => outcome.map(|_| true),
    }
}
