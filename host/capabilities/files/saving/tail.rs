//! Undoing an append. Its version is the file's own start, so nothing is copied for it.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Metadata, OpenOptions};

use super::seen::is_same_version;
use super::tree::refuse;
use super::{Saver, changed_meanwhile, system};
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{ErrorCode, Result};
use crate::capabilities::files::os;
use crate::capabilities::files::undo::{Action, Content, Kept, Start, Version};

const CHECKED_BYTES: u64 = 4096;

impl Saver {
    /// An append destroys nothing, so it goes ahead even if it can't be noted.
    pub(super) fn note_append(&self, entry: &Entry, file: &File, length: u64) -> Option<Kept> {
        let content = Content::Tail { file, start: start(file, length).ok()?, length: 0 };
        self.keeper.keep(&entry.path, Action::Appended, content).ok()?
    }

    /// Makes the file its first bytes, followed by what `version` holds. The tail that it had is kept.
    pub(super) fn restore_tail(
        &mut self,
        version: &Version,
        at: Start,
        entry: &Entry,
    ) -> Result<()> {
        let found = self.lock(entry)?.filter(Metadata::is_file).ok_or(ErrorCode::NoEntry)?;
        self.await_writers(entry, &entry.open()?, &found)?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).follow(FollowSymlinks::No);
        let file = os::open_with(&entry.dir, &entry.name, &options)?;
        let _lease = system::keep_others_out(&file);
        if found.len() < at.length || start(&file, at.length)? != at {
            return Err(refuse("it was rewritten after that append. Undo that first".to_owned()));
        }
        let content = Content::Tail { file: &file, start: at, length: found.len() - at.length };
        let kept = self.keeper.keep(&entry.path, Action::Replaced, content)?;
        kept.as_ref().map(Kept::sync).transpose()?;
        if !entry.look_up()?.is_some_and(|now| is_same_version(&now, &found)) {
            return Err(changed_meanwhile(&entry.path));
        }
        let mut tail = version.open()?;
        file.set_len(at.length)?;
        self.keeper.confirm(kept);
        (&file).seek(SeekFrom::Start(at.length))?;
        io::copy(&mut tail, &mut &file)?;
        Ok(file.sync_data()?)
    }
}

fn start(file: &File, length: u64) -> io::Result<Start> {
    let checked = length.min(CHECKED_BYTES);
    let checksum = crc32fast::hash(&os::read(file, length - checked, checked as usize)?);
    Ok(Start { length, checksum })
}
