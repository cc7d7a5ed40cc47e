//! Renaming, which is also how a finished draft replaces a file.

use std::io::ErrorKind;

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::seen::is_same_version;
use super::system::{self, Writers};
use super::{Saver, appeared_meanwhile, attributes, changed_meanwhile};
use crate::capabilities::files::activity::Change;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::capabilities::files::os::identity;
use crate::capabilities::files::undo::Action;

impl Saver {
    pub fn rename(&mut self, source: &Entry, moved: &Metadata, target: &Entry) -> Result<()> {
        self.lock_both(source, moved, target)?;
        let is_draft = moved.is_file() && moved.nlink() == 1 && self.has_created(moved);
        self.rename_as(is_draft, source, moved, target)
    }

    /// With `is_draft`, the source is only new contents for the target, which keeps all else.
    pub(super) fn rename_as(
        &mut self,
        is_draft: bool,
        source: &Entry,
        moved: &Metadata,
        target: &Entry,
    ) -> Result<()> {
        let activity = self.activity.clone();
        match self.lock_unchanged(target)? {
            Some(old) if old.is_file() && !moved.is_dir() && identity(&old) != identity(moved) => {
                return self.replace_file(is_draft, source, moved, target, &old);
            }
            Some(old) => {
                let is_lost = !moved.is_dir() && identity(&old) != identity(moved);
                let keep = || self.keep(target, &old, None, Writers::Unknown, Action::Replaced);
                let kept = is_lost.then(keep).transpose()?.flatten();
                let change = activity.begin(&target.path)?;
                source.dir.rename(&source.name, &target.dir, &target.name)?;
                change.record(&source.path, Change::Removed);
                change.record(&target.path, Change::Changed);
                self.keeper.confirm(kept);
            }
            None => {
                let change = activity.begin(&target.path)?;
                system::rename_to_new(source, target).map_err(|error| match error.kind() {
                    ErrorKind::AlreadyExists => appeared_meanwhile(&target.path),
                    _ => error.into(),
                })?;
                change.record(&source.path, Change::Removed);
                change.record(&target.path, Change::Created);
            }
        }
        self.seen.moved(&source.path, &target.path, moved);
        Ok(())
    }

    /// Swaps the new file in, so that readers and a kill see one whole version or the other. Where
    /// that would lose something that the old file had, the new contents are written into it.
    fn replace_file(
        &mut self,
        is_draft: bool,
        source: &Entry,
        moved: &Metadata,
        target: &Entry,
        old: &Metadata,
    ) -> Result<()> {
        let file = target.open()?;
        let writers = self.await_writers(target, &file, old)?;
        if !is_same_version(&Metadata::from_file(&file)?, old) {
            return Err(changed_meanwhile(&target.path));
        }
        let is_alone = writers == Writers::None && old.nlink() == 1;
        let can_swap = !is_draft || is_alone && attributes::copy(&file, &source.open()?).is_ok();
        if can_swap {
            let kept = self.keep(target, old, Some(&file), writers, Action::Replaced)?;
            let change = self.activity.begin(&target.path)?;
            let is_leased = writers == Writers::None;
            match swap(source, moved, target, old, || is_leased && system::has_new_writer(&file)) {
                // The file is a mount point, as one that is mounted into a container is.
                Err(Error { code: ErrorCode::Busy, denial: None, .. }) if is_draft => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    change.record(&source.path, Change::Removed);
                    change.record(&target.path, Change::Changed);
                    self.keeper.confirm(kept);
                    self.seen.dropped(old);
                    self.seen.moved(&source.path, &target.path, moved);
                    return Ok(());
                }
            }
        }
        // Our own lease would keep us from opening it for writing.
        drop(file);
        self.copy_over(source, target, old)
    }
}

/// Exchanges the two, and only then looks at what was displaced. A check before a rename would miss
/// a save that came between them.
fn swap(
    source: &Entry,
    moved: &Metadata,
    target: &Entry,
    old: &Metadata,
    has_new_writer: impl Fn() -> bool,
) -> Result<()> {
    let holds_old = |entry: &Entry| {
        let found = entry.look_up().ok().flatten();
        found.is_some_and(|found| is_same_version(&found, old)) && !has_new_writer()
    };
    let rename = || source.dir.rename(&source.name, &target.dir, &target.name);
    if !holds_old(target) {
        return Err(changed_meanwhile(&target.path));
    }
    match system::exchange(source, target) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(rename()?),
        exchanged => exchanged?,
    }
    if holds_old(source) {
        // The save has landed. If this fails, the old file stays under the source's name.
        let _ = source.dir.remove_file(&source.name);
        return Ok(());
    }
    system::exchange(source, target)?;
    // The other program has saved once more, over ours.
    if source.look_up()?.is_some_and(|found| identity(&found) != identity(moved)) {
        rename()?;
    }
    Err(changed_meanwhile(&target.path))
}
