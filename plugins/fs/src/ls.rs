//! `ls`: a folder, or a tree, with each entry's kind, size and time.

use std::ops::ControlFlow;
use std::time::{Duration, UNIX_EPOCH};

use toolcrib_sdk::{Result, tool};

use crate::disk::{self, Descriptor, DescriptorStat, Disk, Kind, PathFlags};
use crate::page::{Page, one_line};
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
    /// Entries to skip, for the next page.
    offset: Option<usize>,
) -> Result<String> {
    let (path, depth, offset) =
        (disk::or_base(&path), depth.unwrap_or(1).max(1), offset.unwrap_or(0));
    let disk = Disk::for_path(path)?;
    let stat = disk.base.stat_at(PathFlags::SYMLINK_FOLLOW, path);
    if stat.map_err(disk.cannot("list", path))?.type_ != Kind::Directory {
        return Ok(describe(&disk.base, path, path));
    }
    let mut page = Page::default();
    if path == "." {
        page.note(format!("Granted folders: {}", disk.folders.join(", ")));
    }
    page.push(&format!("{}:", one_line(&disk.absolute(path))));
    let mut seen = 0;
    let mut walk = Walk::new(&disk, path, depth > 1);
    let flow = walk.run(&disk.open(path)?, depth, &mut |entry| {
        if seen >= offset {
            let mut line = describe(entry.folder, entry.name, entry.path);
            if entry.is_ignored && entry.kind == Kind::Directory {
                line += " (ignored, so not entered)";
            }
            if seen - offset == MAX_ENTRIES || !page.push(&line) {
                return ControlFlow::Break(());
            }
        }
        seen += 1;
        ControlFlow::Continue(())
    });
    match flow.map_err(disk.cannot("list", path))? {
        ControlFlow::Break(()) => page.note(format!("For more entries, pass offset={seen}.")),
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
