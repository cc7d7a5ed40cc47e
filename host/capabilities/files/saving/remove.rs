//! Removing a tree. All that can refuse does so before the first entry goes.

use std::fs::File;

use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::Metadata;

use super::seen::is_same_version;
use super::tree::{Tree, failed, refuse};
use super::{Saver, Writers, changed_meanwhile, disks};
use crate::capabilities::files::activity::Change;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::Result;
use crate::capabilities::files::undo::{Action, Content};

impl Saver {
    /// Keeps the whole tree for undo, and only then deletes it.
    pub fn delete_tree(&mut self, top: &Entry, tree: &Tree) -> Result<()> {
        self.keeper.check_room(&top.path, tree.totals.entries(), tree.totals.bytes)?;
        let mut kept = Vec::new();
        self.check_removable(top, tree, |saver, entry, found, file, writers| {
            kept.push(match found.is_dir() {
                true => saver.keeper.keep(&entry.path, Action::Deleted, Content::Folder(entry))?,
                false => saver.keep(entry, found, file, writers, Action::Deleted)?,
            });
            Ok(())
        })?;
        let mut removed = 0;
        let outcome = tree.top.each(top, &mut |entry, found| {
            self.remove_unchanged(entry, found).map(|()| removed += 1)
        });
        self.keeper.confirm(kept.into_iter().take(removed).flatten());
        outcome
    }

    /// Fails if the system would refuse to remove an entry, or a program is writing one. Each that
    /// passes goes to `then`, and a file goes with its open handle.
    pub(super) fn check_removable(
        &mut self,
        top: &Entry,
        tree: &Tree,
        mut then: impl FnMut(&mut Self, &Entry, &Metadata, Option<&File>, Writers) -> Result<()>,
    ) -> Result<()> {
        if let Some(draft) = &tree.draft {
            return Err(refuse(format!("Another call is saving {draft}. Try again in a minute.")));
        }
        tree.top.each(top, &mut |entry, found| {
            self.activity.wait_for(None)?;
            if !disks::may_change(&entry.dir) {
                return Err(refuse(format!("{} is in a folder that is read-only.", entry.path)));
            }
            if found.is_dir() && found.dev() != entry.dir.dir_metadata()?.dev() {
                return Err(refuse(format!("Another disk is mounted at {}.", entry.path)));
            }
            let (file, writers) = self.open_unchanged(entry, found)?;
            then(self, entry, found, file.as_ref(), writers)
        })
    }

    /// Removes `entry`, unless it is no longer as `found`. A folder must be empty by now.
    pub(super) fn remove_unchanged(&mut self, entry: &Entry, found: &Metadata) -> Result<()> {
        if found.is_dir() {
            let change = self.activity.begin(&entry.path)?;
            entry.dir.remove_dir(&entry.name).map_err(failed(entry))?;
            change.record(&entry.path, Change::Removed);
            return Ok(());
        }
        self.lock(entry)?;
        // While it is open, no other program can begin to write it.
        let (_file, _) = self.open_unchanged(entry, found)?;
        let change = self.activity.begin(&entry.path)?;
        entry.dir.remove_file_or_symlink(&entry.name).map_err(failed(entry))?;
        change.record(&entry.path, Change::Removed);
        self.seen.removed(&entry.path, found);
        Ok(())
    }

    fn open_unchanged(&self, entry: &Entry, found: &Metadata) -> Result<(Option<File>, Writers)> {
        let file = found.is_file().then(|| entry.open()).transpose().map_err(failed(entry))?;
        let writers = file.as_ref().map(|file| self.await_writers(entry, file, found));
        let writers = writers.transpose()?.unwrap_or(Writers::Unknown);
        match found.is_dir() || entry.look_up()?.is_some_and(|now| is_same_version(&now, found)) {
            true => Ok((file, writers)),
            false => Err(changed_meanwhile(&entry.path)),
        }
    }
}
