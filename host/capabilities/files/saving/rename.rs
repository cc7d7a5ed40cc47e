//! Renaming, which is also how a finished draft replaces a file.

use std::fs::File;
use std::io::ErrorKind;
use std::time::Duration;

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

/// An editor that is saving closes the file within this time. A program that logs doesn't.
const WRITER_WAITS: u32 = 50;
const WRITER_PAUSE: Duration = Duration::from_millis(10);

/// What the renamed file is to the file that it replaces.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its new contents, which take on its owner, mode and extended attributes.
    Draft,
    /// An earlier version, which brings its own.
    Restored,
    /// Another file altogether.
    Moved,
}

impl Saver {
    pub fn rename(&mut self, source: &Entry, moved: &Metadata, target: &Entry) -> Result<()> {
        self.lock_both(source, moved, target)?;
        let is_draft = moved.is_file() && moved.nlink() == 1 && self.has_created(moved);
        self.rename_as(if is_draft { Role::Draft } else { Role::Moved }, source, moved, target)
    }

    pub(super) fn rename_as(
        &mut self,
        role: Role,
        source: &Entry,
        moved: &Metadata,
        target: &Entry,
    ) -> Result<()> {
        let activity = self.activity.clone();
        match self.lock_unchanged(target)? {
            Some(old) if old.is_file() && !moved.is_dir() && identity(&old) != identity(moved) => {
                return self.replace_file(role, source, moved, target, &old);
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
        role: Role,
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
        let can_swap = match role {
            Role::Moved => true,
            _ if writers != Writers::None || old.nlink() > 1 => false,
            Role::Draft => attributes::copy(&file, &source.open()?).is_ok(),
            Role::Restored => attributes::has_same_owner(old, moved),
        };
        if can_swap {
            let kept = self.keep(target, old, Some(&file), writers, Action::Replaced)?;
            let change = self.activity.begin(&target.path)?;
            let is_leased = writers == Writers::None;
            match swap(source, moved, target, old, || is_leased && system::has_new_writer(&file)) {
                // The file is a mount point, as one that is mounted into a container is.
                Err(Error { code: ErrorCode::Busy, denial: None, .. }) if role != Role::Moved => {}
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

    /// Fails if another program keeps the file open for writing: what it wrote later would be lost.
    fn await_writers(&self, target: &Entry, file: &File, found: &Metadata) -> Result<Writers> {
        if self.is_writing(identity(found)) {
            return Ok(Writers::Unknown);
        }
        for _ in 0..WRITER_WAITS {
            match system::writers(file) {
                Writers::Some => std::thread::sleep(WRITER_PAUSE),
                known => return Ok(known),
            }
        }
        let denial = format!(
            "Another program has {} open for writing, and what it writes later would be lost. Stop \
             that program first, or work on a copy.",
            target.path
        );
        Err(Error::denied(ErrorCode::Busy, denial))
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
