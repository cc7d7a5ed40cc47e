//! `copy`, `move` and `delete`. The host does the work, since only it sees all that a folder holds.

use toolcrib_sdk::{Result, bail, tool};

use self::toolcrib::trees::trees::{self as host, Totals};
use crate::disk::{self, Disk, ErrorCode, Kind, PathFlags};
use crate::page::{self, one_line};
use crate::save::with_parents;

wit_bindgen::generate!({ path: "../../wit/trees", world: "imports" });

/// Copy a file or folder. Never replaces anything.
#[tool(requires = "write", destructive = false)]
pub fn copy(
    /// The file or folder to copy.
    from: String,
    /// The copy's full path, ending in its name. Missing folders are created.
    to: String,
) -> Result<String> {
    let (from, to) = spellings(&from, &to)?;
    let (disk, source, target) = prepare("copy", &from, PathFlags::SYMLINK_FOLLOW, &to)?;
    let action = format!("copy {source} to");
    let copy = || host::copy(&from, &to).map_err(|()| format!("Can't {action} {target}.").into());
    let totals = with_parents(&disk.base, &to, disk.cannot(&action, &to), copy)?;
    Ok(format!("Copied {source} to {target} ({}).", describe(totals)))
}

/// Move or rename a file or folder. Never replaces anything.
#[tool(requires = "write", destructive = false)]
pub fn r#move(
    /// The file or folder to move.
    from: String,
    /// Its full new path, ending in its new name. Missing folders are created.
    to: String,
) -> Result<String> {
    let (from, to) = spellings(&from, &to)?;
    let (disk, source, target) = prepare("move", &from, PathFlags::empty(), &to)?;
    let cannot = disk.cannot(format!("move {source} to"), &to);
    let rename = || match disk.base.rename_at(&from, &disk.base, &to) {
        Err(ErrorCode::CrossDevice) => match host::move_across(&from, &to) {
            Ok(totals) => Ok(format!(", on another disk ({})", describe(totals))),
            Err(()) => bail!("Can't move {source} to {target}, on another disk."),
        },
        renamed => renamed.map(|()| String::new()).map_err(&cannot),
    };
    Ok(format!("Moved {source} to {target}{}.", with_parents(&disk.base, &to, &cannot, rename)?))
}

/// Delete a file or folder.
#[tool(requires = "write")]
pub fn delete(
    /// The file or folder. No wildcards.
    path: String,
    /// Needed for a folder: delete it with all that it holds.
    recursive: Option<bool>,
) -> Result<String> {
    if matches!(path.trim_end_matches('/').rsplit('/').next(), Some("" | "." | "..")) {
        bail!("`path` must end in the name of what to delete.");
    }
    let disk = Disk::for_path(&path)?;
    let path = disk.spelling(&path)?;
    let found = disk.base.stat_at(PathFlags::empty(), path.trim_end_matches('/'));
    let (kind, shown) = (found.map_err(disk.cannot("delete", &path))?.type_, disk.absolute(&path));
    let shown = one_line(&shown);
    if kind == Kind::Directory && recursive != Some(true) {
        bail!("{shown} is a folder. Pass recursive=true to delete it with all that it holds.");
    } else if kind != Kind::Directory && path.ends_with('/') {
        bail!("{shown} is a file or a link, not a folder. To delete it, leave out the last slash.");
    }
    match host::delete(&path, kind == Kind::Directory) {
        Ok(_) if kind == Kind::SymbolicLink => {
            Ok(format!("Deleted the link {shown}, and not its target."))
        }
        Ok(totals) => Ok(format!("Deleted {shown} ({}).", describe(totals))),
        Err(()) => bail!("Can't delete {shown}."),
    }
}

fn spellings(from: &str, to: &str) -> Result<(String, String)> {
    Ok((Disk::for_path(from)?.spelling(from)?, Disk::for_path(to)?.new_spelling(to)?))
}

/// Checks the two paths, and gives them as they are shown.
fn prepare(verb: &str, from: &str, follow: PathFlags, to: &str) -> Result<(Disk, String, String)> {
    if from.is_empty() || to.is_empty() {
        bail!("Give a path in both `from` and `to`.");
    }
    let disk = Disk::for_path(to)?;
    let found = disk.base.stat_at(follow, from).map_err(disk.cannot(verb, from))?;
    if to.ends_with('/') && found.type_ != Kind::Directory {
        bail!("`to` must end in the file's new name, not in a folder.");
    }
    match disk.base.stat_at(PathFlags::empty(), to) {
        Ok(_) => bail!(
            "{to} already exists, and `{verb}` never replaces. Give the full new path in `to`."
        ),
        Err(ErrorCode::NoEntry) => {}
        Err(code) => return Err(disk.cannot(format!("{verb} to"), to)(code)),
    }
    let (source, target) = (disk.absolute(from), disk.absolute(to));
    // The host refuses this too, however the paths are spelt.
    if target.strip_prefix(&disk::join(&source, "")).is_some_and(|rest| !rest.contains("..")) {
        bail!("Can't {verb} {source} into itself.");
    }
    Ok((disk, one_line(&source).into(), one_line(&target).into()))
}

fn describe((files, folders, bytes): Totals) -> String {
    // A plugin's own sizes end at 4 GiB.
    let bytes = format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" });
    match folders {
        0 => bytes,
        _ => {
            let (files, folders) =
                (page::count(files as usize, "file"), page::count(folders as usize, "folder"));
            format!("{files} in {folders}, {bytes}")
        }
    }
}
