//! Changing files so that nothing is lost, whatever the plugin does and whoever else is writing.
//!
//! A call that may write has one `Saver`, and every change goes through it:
//!
//! 1. `locks` keeps other toolcrib calls off a file from this call's first use of it to its end.
//! 2. `seen` remembers what the call found, so that another program's save is noticed.
//! 3. What the change would destroy goes to the undo store.
//! 4. `rename` or `in_place` makes the change. For a whole `tree`, `copy` or `remove` does.

mod copy;
mod disks;
mod draft;
mod in_place;
mod locks;
mod remove;
mod rename;
mod restore;
mod seen;
mod system;
mod tail;
mod tree;

use std::fs::File;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::Metadata;

pub use self::draft::{Draft, Swept};
pub use self::in_place::{Write, Writer};
use self::locks::Locks;
pub use self::restore::{restore, restore_missing};
use self::seen::Seen;
pub use self::system::Writers;
pub use self::tree::{Totals, Tree, failed, refuse};
use super::activity::{Activity, Change};
use super::attributes;
use super::entry::Entry;
use super::error::{Error, ErrorCode, Result};
use super::os::{self, Identity, identity};
use super::undo::{self, Content, Keeper, Kept};
use crate::drafts;

/// An editor that is saving closes the file within these waits. A program that logs doesn't.
const WRITER_WAITS: u32 = 50;
const WRITER_PAUSE: Duration = Duration::from_millis(10);

const LOG_QUIET_TIME: Duration = Duration::from_secs(3600);

pub struct Saver {
    activity: Arc<Activity>,
    keeper: Keeper,
    locks: Locks,
    seen: Seen,
    /// The files that the call has open for writing.
    writers: Vec<Weak<Identity>>,
    visible_writers: system::VisibleWriters,
    /// A file that is newer than this was saved during the call.
    started: Option<SystemTime>,
}

impl Saver {
    pub fn new(activity: Arc<Activity>, undo: undo::Settings, started: Option<SystemTime>) -> Self {
        Self {
            keeper: Keeper::new(undo, activity.clone()),
            locks: Locks::new(activity.clone()),
            seen: Seen::default(),
            writers: Vec::new(),
            visible_writers: Default::default(),
            started,
            activity,
        }
    }

    /// Waits until no other call is using `entry`, and tells what is there.
    pub fn lock(&mut self, entry: &Entry) -> Result<Option<Metadata>> {
        // Nobody else knows a draft's name.
        if drafts::is_draft(&entry.name) {
            return Ok(entry.look_up()?);
        }
        self.locks.lock_name(entry)?;
        match entry.look_up()? {
            Some(found) if found.is_file() && found.nlink() > 1 => {
                self.locks.lock_file(entry, identity(&found))?;
                Ok(entry.look_up()?)
            }
            found => Ok(found),
        }
    }

    /// Fails unless `source` is still the file `judged`, since the rules were applied to that one.
    fn lock_both(&mut self, source: &Entry, judged: &Metadata, target: &Entry) -> Result<()> {
        // A long wait for the second lock gives up the first.
        let found = loop {
            let found = self.lock(source)?;
            self.lock(target)?;
            if drafts::is_draft(&source.name) || self.locks.holds_name(source) {
                break found;
            }
        };
        match found.as_ref().map(identity) == Some(identity(judged)) {
            true => Ok(()),
            false => Err(changed_meanwhile(&source.path)),
        }
    }

    /// The call has learnt that nothing is at `path`, so it must not replace what appears there.
    pub fn saw_nothing(&mut self, path: &str) {
        self.seen.note_absent(path);
    }

    pub fn has_created(&self, file: &Metadata) -> bool {
        self.seen.is_created(identity(file))
    }

    /// Like `lock`, but fails if `entry` is no longer as the call found it.
    fn lock_unchanged(&mut self, entry: &Entry) -> Result<Option<Metadata>> {
        let found = self.lock(entry)?;
        self.seen.check(entry, found.as_ref())?;
        Ok(found)
    }

    /// Makes a folder or a link, which fails if the name is taken.
    pub fn create(
        &mut self,
        entry: &Entry,
        make: impl FnOnce() -> std::io::Result<()>,
    ) -> Result<()> {
        self.lock(entry)?;
        let change = self.activity.begin(&entry.path)?;
        make()?;
        change.record(&entry.path, Change::Created);
        self.seen.forget(&entry.path);
        Ok(())
    }

    pub fn hard_link(&mut self, source: &Entry, linked: &Metadata, target: &Entry) -> Result<()> {
        self.lock_both(source, linked, target)?;
        self.create(target, || source.dir.hard_link(&source.name, &target.dir, &target.name))?;
        self.seen.follow(linked, linked);
        Ok(())
    }

    pub fn set_times(
        &mut self,
        entry: &Entry,
        set: impl FnOnce() -> std::io::Result<()>,
    ) -> Result<()> {
        let before = entry.look_up()?;
        let change = self.activity.begin(&entry.path)?;
        set()?;
        change.record(&entry.path, Change::Changed);
        if let Some((before, after)) = before.zip(entry.look_up()?) {
            self.seen.follow(&before, &after);
        }
        Ok(())
    }

    pub fn remove_folder(&mut self, entry: &Entry) -> Result<()> {
        let change = self.activity.begin(&entry.path)?;
        entry.dir.remove_dir(&entry.name)?;
        change.record(&entry.path, Change::Removed);
        Ok(())
    }

    pub fn remove_file(&mut self, entry: &Entry) -> Result<()> {
        let found = self.lock_unchanged(entry)?.ok_or(ErrorCode::NoEntry)?;
        let file = found.is_file().then(|| entry.open()).transpose()?;
        let writers = file.as_ref().map(|file| self.await_writers(entry, file, &found));
        let writers = writers.transpose()?.unwrap_or(Writers::Unknown);
        let kept = self.keep(entry, &found, file.as_ref(), writers, undo::Action::Deleted)?;
        // Keeping a large file takes a while.
        if !entry.look_up()?.is_some_and(|now| seen::is_same_version(&now, &found)) {
            return Err(changed_meanwhile(&entry.path));
        }
        let change = self.activity.begin(&entry.path)?;
        entry.dir.remove_file_or_symlink(&entry.name)?;
        change.record(&entry.path, Change::Removed);
        self.keeper.confirm(kept);
        self.seen.removed(&entry.path, &found);
        Ok(())
    }

    /// Fails if another program keeps the file open for writing: what it wrote later would be lost.
    pub fn await_writers(&self, entry: &Entry, file: &File, found: &Metadata) -> Result<Writers> {
        let is_this =
            |writer: &Weak<Identity>| writer.upgrade().is_some_and(|it| *it == identity(found));
        // This call's own handle would pass for another program's.
        if self.writers.iter().any(is_this) || self.has_created(found) {
            return Ok(Writers::Unknown);
        }
        for _ in 0..WRITER_WAITS {
            match system::writers(file, &self.visible_writers) {
                Writers::Some => std::thread::sleep(WRITER_PAUSE),
                Writers::Unknown if is_live_log(&entry.name, found) => {
                    let denial = format!(
                        "{} is a log that was written in the last hour, and the system can't tell \
                         whether a program still has it open. Work on a copy, or try again later.",
                        entry.path
                    );
                    return Err(Error::denied(ErrorCode::Busy, denial));
                }
                known => return Ok(known),
            }
        }
        let denial = format!(
            "Another program has {} open for writing, and what it writes later would be lost. Stop \
             that program first, or work on a copy.",
            entry.path
        );
        Err(Error::denied(ErrorCode::Busy, denial))
    }

    /// Puts what `entry` holds in the undo store, unless this call wrote it. It is linked there, and
    /// not copied, if `writers` shows that nothing can change it afterwards.
    fn keep(
        &mut self,
        entry: &Entry,
        found: &Metadata,
        file: Option<&File>,
        writers: Writers,
        action: undo::Action,
    ) -> Result<Option<Kept>> {
        let content = match file {
            _ if self.seen.is_own_work(identity(found)) => return Ok(None),
            Some(file) => {
                let may_link = writers == Writers::None && found.nlink() == 1;
                Content::File { file, length: found.len(), link_from: may_link.then_some(entry) }
            }
            None if found.is_symlink() => Content::Link(entry.dir.read_link_contents(&entry.name)?),
            None => return Ok(None),
        };
        // Some code moves a file aside, writes a new one, and deletes the old.
        let path = self.seen.first_path(identity(found)).unwrap_or(&entry.path);
        let action = if path == entry.path { action } else { undo::Action::Replaced };
        let kept = self.keeper.keep(path, action, content)?;
        let is_new = |started| (started..SystemTime::now()).contains(&os::last_change(found));
        if self.seen.is_unknown(identity(found)) && self.started.is_some_and(is_new) {
            // With undo turned off, there would be no way back.
            kept.as_ref().ok_or_else(|| changed_meanwhile(path))?;
            self.activity.notice(format!(
                "{path} was saved by something else during this call, and this call has {action} that \
                 version. `toolcrib undo` can bring it back."
            ));
        }
        Ok(kept)
    }
}

/// Another user's or machine's program can't be seen. One that was started with `> train.log` writes
/// at its own offset, so changing the file under it would garble both.
fn is_live_log(name: &str, found: &Metadata) -> bool {
    let extension = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    let age = found.modified().ok().and_then(|time| time.into_std().elapsed().ok());
    matches!(&*extension, "log" | "out" | "err" | "stdout" | "stderr")
        && age.is_none_or(|age| age < LOG_QUIET_TIME)
}

pub fn changed_meanwhile(path: &str) -> Error {
    Error::denied(
        ErrorCode::Busy,
        format!(
            "Another program changed {path} during this call, so this change was refused. Read the \
             file again, then repeat the call."
        ),
    )
}

fn appeared_meanwhile(path: &str) -> Error {
    let denial = format!("{path} already exists: another program created it during this call.");
    Error::denied(ErrorCode::Exist, denial)
}
