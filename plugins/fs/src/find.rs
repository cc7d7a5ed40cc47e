//! `find`: the paths that match a glob.

use std::ops::ControlFlow;

use toolcrib_sdk::{Result, tool};

use crate::disk::{self, Disk, Kind};
use crate::listing::{Cursor, Listing};
use crate::page::one_line;
use crate::walk::{Walk, note_other_folders};

pub const MAX_PATHS: usize = 1000;

/// Find files and folders by name, at any depth.
#[tool(read_only, requires = "read")]
pub fn find(
    /// Must match a whole name or path, e.g. *config*, *.rs or src/**/test_*
    glob: String,
    /// Folder to search. Default: the first granted folder.
    path: Option<String>,
    ignore_case: Option<bool>,
    /// Also search what .gitignore lists.
    no_ignore: Option<bool>,
    /// Matches to skip.
    offset: Option<usize>,
    /// From the previous page's note.
    cursor: Option<String>,
) -> Result<String> {
    let (path, cursor) = (disk::or_base(&path), Cursor::parse(cursor.as_deref())?);
    let disk = Disk::for_path(path)?;
    let path = &disk.spelling(path)?;
    let folder = disk.open(path)?;
    let mut walk = Walk::new(&disk, path, no_ignore != Some(true));
    walk.resume(cursor.as_ref());
    let filter = walk.filter(&glob, ignore_case == Some(true), &folder)?;
    let mut listing = Listing::new(MAX_PATHS, offset, cursor.as_ref());
    let walked = walk.run(&folder, u32::MAX, &mut |entry| {
        if entry.is_ignored || !filter.accepts(entry.path) {
            return ControlFlow::Continue(());
        }
        let slash = if entry.kind == Kind::Directory { "/" } else { "" };
        listing.add(entry.path, || one_line(&(disk::join(path, entry.path) + slash)).into_owned())
    });
    _ = walked.map_err(disk.cannot("search", path))?;
    let mut page = walk.outcome(listing);
    note_other_folders(&mut page, &disk, path);
    Ok(page.finish())
}
