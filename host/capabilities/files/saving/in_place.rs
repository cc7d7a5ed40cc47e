//! Writing into a file itself, which keeps its owner, attributes and hard links by nature.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};

use super::seen::{Origin, is_same_version};
use super::system::{self, Writers};
use super::{Saver, appeared_meanwhile, changed_meanwhile};
use crate::capabilities::files::activity::Change;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::capabilities::files::os::{self, Identity, identity};
use crate::capabilities::files::undo::{Action, Kept};

/// What a plugin does to a file that it has open.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    At(u64, &'a [u8]),
    Append(&'a [u8]),
    Resize(u64),
}

/// One open file that a plugin may write.
pub struct Writer {
    entry: Entry,
    identity: Arc<Identity>,
    /// The version that opening it emptied. It is put back if the disk fills.
    emptied: Option<File>,
    has_failed: bool,
    has_appended: bool,
}

impl Saver {
    /// Creates a file where the call found none.
    pub fn create_file(&mut self, entry: &Entry, options: &mut OpenOptions) -> Result<File> {
        self.lock_unchanged(entry)?;
        let change = self.activity.begin(&entry.path)?;
        let file = match entry.dir.open_with(&entry.name, options.create_new(true)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                return Err(appeared_meanwhile(&entry.path));
            }
            created => created?.into_std(),
        };
        change.record(&entry.path, Change::Created);
        self.seen.note_created(&entry.path, &Metadata::from_file(&file)?);
        Ok(file)
    }

    pub fn opened(
        &mut self,
        entry: &Entry,
        file: &File,
        found: &Metadata,
        reads: bool,
        changes: bool,
    ) -> Result<()> {
        if changes {
            self.seen.check_name(&entry.path, Some(found))?;
        }
        self.seen.note_opened(&entry.path, file, found, reads);
        Ok(())
    }

    pub fn writer(&mut self, entry: Entry, found: &Metadata) -> Writer {
        let identity = Arc::new(identity(found));
        self.writers.retain(|writer| writer.strong_count() > 0);
        self.writers.push(Arc::downgrade(&identity));
        Writer { entry, identity, emptied: None, has_failed: false, has_appended: false }
    }

    pub fn write(&mut self, writer: &mut Writer, file: &File, write: Write) -> Result<()> {
        let (entry, activity) = (&writer.entry, self.activity.clone());
        if writer.has_failed || self.seen.origin(*writer.identity) == Some(Origin::Copied) {
            let denial = format!("{} must be opened again before it is written.", entry.path);
            return Err(Error::denied(ErrorCode::BadDescriptor, denial));
        }
        let (before, kept) = self.prepare(writer, file, write)?;
        let is_first_append = matches!(write, Write::Append(_))
            && !std::mem::replace(&mut writer.has_appended, true)
            && !self.seen.is_own_work(*writer.identity);
        let note = is_first_append.then(|| self.note_append(entry, file, before.len())).flatten();
        let change = activity.begin(&entry.path)?;
        self.keeper.confirm(note);
        let written = match write {
            Write::At(offset, bytes) => os::write_at(file, bytes, offset),
            Write::Append(bytes) => os::append(file, bytes),
            Write::Resize(length) => file.set_len(length),
        };
        if self.seen.expects(&entry.path, *writer.identity) {
            change.record(&entry.path, Change::Changed);
        }
        if let Some(kept) = kept {
            if let Write::Resize(0) = write {
                writer.emptied = kept.open().ok();
            }
            self.keeper.confirm(Some(kept));
            self.seen.set_origin(&before, Origin::Kept);
        }
        if let Some(emptied) = writer.emptied.as_ref().filter(|_| written.is_err()) {
            writer.has_failed = true;
            let _ = overwrite(file, emptied);
        }
        self.seen.follow(&before, &Metadata::from_file(file)?);
        Ok(written?)
    }

    /// Checks that nobody else has saved the file, and keeps it if `write` destroys any of it.
    fn prepare(
        &mut self,
        writer: &Writer,
        file: &File,
        write: Write,
    ) -> Result<(Metadata, Option<Kept>)> {
        let entry = &writer.entry;
        let is_in_place = self.seen.expects(&entry.path, *writer.identity);
        let start = match write {
            Write::At(start, _) | Write::Resize(start) => start,
            // Appending destroys nothing, so others may use the file meanwhile.
            Write::Append(_) => {
                if !self.seen.has_read(*writer.identity) {
                    self.locks.unlock_name(entry);
                }
                let now = Metadata::from_file(file)?;
                return match is_in_place && cap_fs_ext::MetadataExt::nlink(&now) == 0 {
                    true => Err(changed_meanwhile(&entry.path)),
                    false => Ok((now, None)),
                };
            }
        };
        if is_in_place {
            self.lock_unchanged(entry)?;
        }
        let before = Metadata::from_file(file)?;
        // A file that the call has deleted was kept then.
        if start >= before.len() || self.seen.origin(*writer.identity) != Some(Origin::Found) {
            return Ok((before, None));
        }
        let kept = self.keep_durably(entry, file, &before)?;
        Ok((before, kept))
    }

    /// Until the write is over, the kept version is the only whole one, so it must be on the disk.
    fn keep_durably(
        &mut self,
        entry: &Entry,
        file: &File,
        found: &Metadata,
    ) -> Result<Option<Kept>> {
        let kept = self.keep(entry, found, Some(file), Writers::Unknown, Action::Replaced)?;
        kept.as_ref().map(Kept::sync).transpose()?;
        match is_same_version(&Metadata::from_file(file)?, found) {
            true => Ok(kept),
            false => Err(changed_meanwhile(&entry.path)),
        }
    }

    /// Writes the contents of `source` into `target`, which is as `old`, and removes `source`.
    pub(super) fn copy_over(
        &mut self,
        source: &Entry,
        target: &Entry,
        old: &Metadata,
    ) -> Result<()> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).follow(FollowSymlinks::No).nonblock(true);
        let (file, draft) = (os::open_with(&target.dir, &target.name, &options)?, source.open()?);
        let kept = self.keep_durably(target, &file, old)?;
        let lease = system::keep_others_out(&file);
        if !target.look_up()?.is_some_and(|now| is_same_version(&now, old)) {
            return Err(changed_meanwhile(&target.path));
        }
        let change = self.activity.begin(&target.path)?;
        let written = overwrite(&file, &draft);
        let put_back = |kept: &Kept| kept.open().and_then(|kept| overwrite(&file, &kept)).is_ok();
        if written.is_ok() || !kept.as_ref().is_some_and(put_back) {
            change.record(&target.path, Change::Changed);
            self.keeper.confirm(kept);
            self.seen.set_origin(old, Origin::Kept);
        }
        self.seen.follow(old, &Metadata::from_file(&file)?);
        written?;
        if lease.is_none() && !starts_with(&file, &draft)? {
            let denial = format!(
                "Another program wrote {} just as this call did, so it may hold parts of both saves. \
                 Have the user save it again.",
                target.path
            );
            return Err(Error::denied(ErrorCode::Busy, denial));
        }
        drop(lease);
        file.sync_data()?;
        if source.dir.remove_file(&source.name).is_ok() {
            change.record(&source.path, Change::Removed);
            self.seen.forget(&source.path);
            self.seen.set_origin(&Metadata::from_file(&draft)?, Origin::Copied);
        }
        Ok(())
    }
}

/// The length is set first, so that a line which another program appends lands after the new end.
fn overwrite(mut file: &File, mut contents: &File) -> io::Result<()> {
    file.set_len(contents.metadata()?.len())?;
    file.rewind()?;
    contents.rewind()?;
    io::copy(&mut contents, &mut file).map(drop)
}

fn starts_with(file: &File, start: &File) -> io::Result<bool> {
    const BLOCK_BYTES: usize = 1 << 16;
    for offset in (0..start.metadata()?.len()).step_by(BLOCK_BYTES) {
        let expected = os::read(start, offset, BLOCK_BYTES)?;
        if os::read(file, offset, expected.len())? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}
