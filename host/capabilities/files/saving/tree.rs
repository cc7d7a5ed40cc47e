//! A file, or a folder with all that is beneath it, as one call found it.

use std::io;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::changed_meanwhile;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::capabilities::files::os::identity;
use crate::capabilities::files::rules::join;
use crate::drafts;

const MAX_ENTRIES: u64 = 200_000;
/// Each level holds a folder open.
const MAX_DEPTH: usize = 100;

pub struct Tree {
    pub top: Node,
    pub totals: Totals,
    /// A draft in it that somebody may still be writing.
    pub draft: Option<String>,
}

pub struct Node {
    pub found: Metadata,
    pub children: Vec<(String, Node)>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub files: u64,
    pub folders: u64,
    pub bytes: u64,
}

/// Judges one entry, given what it said of the folder above.
pub type Vet<'a, T> = dyn FnMut(&T, &Entry, &Metadata) -> Result<T> + 'a;

struct Reader<'a, T> {
    vet: &'a mut Vet<'a, T>,
    top: &'a str,
    totals: Totals,
    draft: Option<String>,
}

impl Tree {
    /// `vet` sees each entry beneath `top`, and a folder is entered only once it has passed.
    pub fn read<'a, T>(
        top: &'a Entry,
        found: &Metadata,
        state: T,
        vet: &'a mut Vet<'a, T>,
    ) -> Result<Self> {
        let mut reader = Reader { vet, top: &top.path, totals: Totals::default(), draft: None };
        let top = reader.read(top, found.clone(), &state, 0)?;
        Ok(Self { top, totals: reader.totals, draft: reader.draft })
    }
}

impl Totals {
    pub fn entries(self) -> u64 {
        self.files + self.folders
    }
}

impl<T> Reader<'_, T> {
    fn read(&mut self, entry: &Entry, found: Metadata, state: &T, depth: usize) -> Result<Node> {
        let mut node = Node { found, children: Vec::new() };
        if !node.found.is_dir() {
            self.totals.files += 1;
            self.totals.bytes += if node.found.is_file() { node.found.len() } else { 0 };
            return Ok(node);
        }
        self.totals.folders += 1;
        let dir = node.enter(entry)?;
        for listed in dir.entries().map_err(failed(entry))? {
            if self.totals.entries() >= MAX_ENTRIES || depth == MAX_DEPTH {
                return Err(refuse(format!(
                    "{} holds over {MAX_ENTRIES} entries, or is over {MAX_DEPTH} folders deep. \
                     Take its folders one at a time.",
                    self.top
                )));
            }
            let listed = listed.map_err(failed(entry))?;
            let name = listed.file_name().into_string().map_err(|_| {
                refuse(format!("{} holds a name that isn't UTF-8. Rename that first.", entry.path))
            })?;
            let child = child(entry, &dir, &name);
            if drafts::is_draft(&name) {
                if !drafts::remove_if_abandoned(&dir, &name) {
                    self.draft = Some(child.path);
                }
                continue;
            }
            let found = dir.symlink_metadata(&name).map_err(failed(&child))?;
            let state = (self.vet)(state, &child, &found)?;
            node.children.push((name, self.read(&child, found, &state, depth + 1)?));
        }
        Ok(node)
    }
}

impl Node {
    /// Opens the folder, unless another has taken its place.
    pub fn enter(&self, entry: &Entry) -> Result<Arc<Dir>> {
        let dir = entry.dir.open_dir_nofollow(&entry.name).map_err(failed(entry))?;
        match identity(&dir.dir_metadata()?) == identity(&self.found) {
            true => Ok(Arc::new(dir)),
            false => Err(changed_meanwhile(&entry.path)),
        }
    }

    /// Visits every entry, each folder after its contents.
    pub fn each(
        &self,
        entry: &Entry,
        visit: &mut dyn FnMut(&Entry, &Metadata) -> Result<()>,
    ) -> Result<()> {
        if !self.children.is_empty() {
            let dir = self.enter(entry)?;
            for (name, node) in &self.children {
                node.each(&child(entry, &dir, name), visit)?;
            }
        }
        visit(entry, &self.found)
    }
}

/// `name` in `folder`, which is open as `dir`.
pub fn child(folder: &Entry, dir: &Arc<Dir>, name: &str) -> Entry {
    Entry { dir: dir.clone(), name: name.to_owned(), path: join(&folder.path, name) }
}

/// The guest knows only the top of the tree, so the error says which entry failed.
pub fn failed(entry: &Entry) -> impl Fn(io::Error) -> Error {
    |error| {
        let denial = format!("{}: {error}.", entry.path);
        Error::denied(Error::from(error).code, denial)
    }
}

pub fn refuse(denial: String) -> Error {
    Error::denied(ErrorCode::NotPermitted, denial)
}
