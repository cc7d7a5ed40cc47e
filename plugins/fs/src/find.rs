//! `find`: the paths that match a glob.

use std::ops::ControlFlow;

use toolcrib_sdk::{Result, tool};

use crate::disk::{self, Disk, Kind};
use crate::page::{Page, one_line};
use crate::walk::{Filter, Walk, note_other_folders};

const MAX_PATHS: usize = 1000;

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
    /// Matches to skip, for the next page.
    offset: Option<usize>,
) -> Result<String> {
    let (path, offset) = (disk::or_base(&path), offset.unwrap_or(0));
    let disk = Disk::for_path(path)?;
    let folder = disk.open(path)?;
    let mut walk = Walk::new(&disk, path, no_ignore != Some(true));
    let filter = Filter::new(&glob, ignore_case == Some(true), &walk)?;
    let mut page = Page::default();
    let mut seen = 0;
    let flow = walk.run(&folder, u32::MAX, &mut |entry| {
        if entry.is_ignored || !filter.accepts(&entry) {
            return ControlFlow::Continue(());
        }
        if seen >= offset {
            let slash = if entry.kind == Kind::Directory { "/" } else { "" };
            let found = disk::join(path, entry.path) + slash;
            if seen - offset == MAX_PATHS || !page.push(&one_line(&found)) {
                return ControlFlow::Break(());
            }
        }
        seen += 1;
        ControlFlow::Continue(())
    });
    let flow = flow.map_err(disk.cannot("search", path))?;
    walk.note_outcome(&mut page, flow, seen, offset);
    note_other_folders(&mut page, &disk, path);
    Ok(page.finish())
}
