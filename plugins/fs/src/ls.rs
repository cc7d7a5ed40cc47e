//! `ls`: a folder, or a tree, with each entry's kind, size and time.

use std::time::{Duration, UNIX_EPOCH};

use toolcrib_sdk::{Result, tool};

use crate::disk::{self, Descriptor, DescriptorStat, Disk, Kind, PathFlags};
use crate::listing::{Cursor, Listing};
use crate::page::one_line;
use crate::walk::Walk;

const MAX_ENTRIES: usize = 500;
/// The start of the year 10000, which RFC 3339 can't write.
const END_OF_TIME: u64 = 253_402_300_800;

/// List a folder: each entry's kind, bytes, time and name. With no path, also names the granted folders, the only ones that the file tools can reach. Relative paths start in the first of them.
#[tool(read_only, requires = "read")]
pub fn ls(
    path: Option<String>,
    /// 1 (the default) lists only this folder; 2 also its subfolders.
    #[schemars(extend("x-units" = ["level", "levels"]))]
    depth: Option<u32>,
    /// Entries to skip.
    offset: Option<usize>,
    /// From the previous page's note.
    cursor: Option<String>,
) -> Result<String> {
    let (path, depth) = (disk::or_base(&path), depth.unwrap_or(1).max(1));
    let cursor = Cursor::parse(cursor.as_deref())?;
    let disk = Disk::for_path(path)?;
    let path = &disk.spelling(path)?;
    let stat = disk.base.stat_at(PathFlags::SYMLINK_FOLLOW, path);
    if stat.map_err(disk.cannot("list", path))?.type_ != Kind::Directory {
        return Ok(describe(&disk.base, path, path));
    }
    let mut listing = Listing::new(MAX_ENTRIES, offset, cursor.as_ref());
    if path == "." {
        listing.page.note(format!("Granted folders: {}", disk.folders.join(", ")));
    }
    listing.page.push(&format!("{}:", one_line(&disk.absolute(path))));
    let mut walk = Walk::new(&disk, path, depth > 1);
    walk.resume(cursor.as_ref());
    let walked = walk.run(&disk.open(path)?, depth, &mut |entry| {
        let is_closed = entry.is_ignored && entry.kind == Kind::Directory;
        let remark = if is_closed { " (ignored, so not entered)" } else { "" };
        listing.add(entry.path, || describe(entry.folder, entry.name, entry.path) + remark)
    });
    _ = walked.map_err(disk.cannot("list", path))?;
    let Listing { mut page, seen, offset, is_resumed, next, .. } = listing;
    match next {
        Some(next) => page.note(format!("For more entries, pass {}.", next.to_argument())),
        _ if seen == 0 && is_resumed => page.note("No more entries."),
        _ if seen == 0 && walk.hidden > 0 => {}
        _ if seen == 0 => page.note("The folder is empty."),
        _ if seen <= offset => page.note(format!("`offset` is past the end, which is at {seen}.")),
        _ => {}
    }
    walk.note_left_out(&mut page);
    Ok(page.finish())
}

fn describe(folder: &Descriptor, name: &str, path: &str) -> String {
    let path = one_line(path);
    let stat = match folder.stat_at(PathFlags::empty(), name) {
        Ok(stat) => stat,
        Err(_) if name.contains('\u{fffd}') => return format!("? - - {path} (name is not UTF-8)"),
        Err(code) => return format!("? - - {path} ({})", disk::explain(code)),
    };
    let time = modified(&stat).unwrap_or_else(|| "-".to_owned());
    match stat.type_ {
        Kind::RegularFile => format!("file {} {time} {path}", stat.size),
        Kind::Directory => format!("dir - {time} {path}/"),
        Kind::SymbolicLink => {
            let target = folder.readlink_at(name).unwrap_or_else(|_| "?".to_owned());
            format!("link - {time} {path} -> {}", one_line(&target))
        }
        _ => format!("special - {time} {path}"),
    }
}

fn modified(stat: &DescriptorStat) -> Option<String> {
    let seconds = stat.data_modification_timestamp?.seconds;
    let time = (seconds < END_OF_TIME).then(|| UNIX_EPOCH + Duration::from_secs(seconds))?;
    Some(humantime::format_rfc3339_seconds(time).to_string())
}
