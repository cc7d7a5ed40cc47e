//! Copying a tree, and moving one to another disk.
//!
//! The copy is built in a draft folder and renamed into place, so it appears whole or not at all.
//! A move removes nothing until the copy is safely on the disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use cap_fs_ext::{DirExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::draft::DraftFolder;
use super::seen::is_same_version;
use super::tree::{Node, Tree, child, failed, refuse};
use super::{Saver, appeared_meanwhile, attributes, changed_meanwhile, disks, system};
use crate::capabilities::files::activity::{Activity, Change};
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{Error, ErrorCode, Result};
use crate::capabilities::files::os::{self, Identity, identity};
use crate::capabilities::files::undo::{Action, Content};

/// A call that is stopped notices after at most this much.
const STEP_BYTES: u64 = 16 << 20;
/// For more entries, one sync of the whole disk is quicker.
const MAX_SYNCED_SINGLY: u64 = 50;
/// The copy's name in its draft folder.
const COPY: &str = "copy";

struct Copier<'a> {
    activity: &'a Activity,
    draft: &'a Dir,
    is_move: bool,
    syncs_each: bool,
    /// Where in the draft each file with several names has its first copy.
    linked: HashMap<Identity, PathBuf>,
}

impl Saver {
    pub fn copy_tree(&mut self, source: &Entry, tree: &Tree, target: &Entry) -> Result<()> {
        // A copy destroys nothing, so it goes ahead even if it can't be noted.
        let note = self.keeper.keep(&target.path, Action::Created, Content::Nothing).ok().flatten();
        self.place_copy(source, tree, target, false)?;
        self.keeper.confirm(note);
        Ok(())
    }

    /// `on_host` has the host's own paths of `source` and `target`.
    pub fn move_tree(
        &mut self,
        source: &Entry,
        tree: &Tree,
        target: &Entry,
        on_host: [PathBuf; 2],
    ) -> Result<()> {
        self.check_removable(source, tree, |_, _, _, _, _| Ok(()))?;
        let note =
            self.keeper.keep(&source.path, Action::Moved, Content::Moved(on_host)).ok().flatten();
        self.place_copy(source, tree, target, true)?;
        self.keeper.confirm(note);
        let removed =
            tree.top.each(source, &mut |entry, found| self.remove_unchanged(entry, found));
        removed.map_err(|error| {
            let denial = format!(
                "All was copied to {}, but some of {} is still there, and may be newer. {}",
                target.path,
                source.path,
                error.denial.unwrap_or_default()
            );
            Error::denied(error.code, denial)
        })
    }

    fn place_copy(
        &mut self,
        source: &Entry,
        tree: &Tree,
        target: &Entry,
        is_move: bool,
    ) -> Result<()> {
        let bytes = tree.totals.bytes;
        if let Some(free) = disks::free_bytes(&target.dir).filter(|&free| free < bytes) {
            let (path, bytes, free) = (&source.path, ByteSize(bytes), ByteSize(free));
            let denial = format!("{path} takes {bytes}, and the disk has {free} free.");
            return Err(Error::denied(ErrorCode::InsufficientSpace, denial));
        }
        let draft = DraftFolder::beside(target).map_err(failed(target))?;
        let copy = Entry { dir: draft.dir.clone(), name: COPY.into(), path: target.path.clone() };
        let sync_disk =
            disks::SYNC_DISK.filter(|_| is_move && tree.totals.entries() > MAX_SYNCED_SINGLY);
        let (activity, syncs_each) = (self.activity.clone(), is_move && sync_disk.is_none());
        let linked = HashMap::new();
        Copier { activity: &activity, draft: &draft.dir, is_move, syncs_each, linked }.copy(
            source,
            &tree.top,
            &copy,
            COPY.as_ref(),
        )?;
        sync_disk.map(|sync| sync(&draft.dir)).transpose().map_err(failed(target))?;
        self.lock(target)?;
        let change = activity.begin(&target.path)?;
        system::rename_to_new(&copy, target).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => appeared_meanwhile(&target.path),
            _ => failed(target)(error),
        })?;
        change.record(&target.path, Change::Created);
        self.seen.forget(&target.path);
        if is_move {
            sync_folder(&target.dir);
        }
        Ok(())
    }
}

impl Copier<'_> {
    /// `in_draft` is the path of `to` from the draft folder.
    fn copy(&mut self, from: &Entry, node: &Node, to: &Entry, in_draft: &Path) -> Result<()> {
        self.activity.wait_for(None)?;
        let found = &node.found;
        if found.is_dir() {
            self.copy_folder(from, node, to, in_draft)?;
        } else if found.is_symlink() {
            let contents = from.dir.read_link_contents(&from.name).map_err(failed(from))?;
            os::symlink(&contents, &to.dir, &to.name).map_err(failed(to))?;
        } else if !found.is_file() {
            let path = &from.path;
            return Err(refuse(format!(
                "{path} isn't a file, a folder or a link, so it has no copy."
            )));
        } else if !self.link_to_earlier_copy(found, to, in_draft) {
            self.copy_file(from, found, to)?;
        }
        if self.is_move && !found.is_file() {
            let time = |time: io::Result<_>| time.ok().map(SystemTimeSpec::Absolute);
            // Not every system can set a link's or a folder's.
            let _ =
                to.dir.set_symlink_times(&to.name, time(found.accessed()), time(found.modified()));
        }
        Ok(())
    }

    fn copy_folder(
        &mut self,
        from: &Entry,
        node: &Node,
        to: &Entry,
        in_draft: &Path,
    ) -> Result<()> {
        let source = node.enter(from)?;
        disks::create_folder_like(&node.found, to).map_err(failed(to))?;
        let target = to.dir.open_dir_nofollow(&to.name).map_err(failed(to))?.into();
        for (name, node) in &node.children {
            let (from, to) = (child(from, &source, name), child(to, &target, name));
            self.copy(&from, node, &to, &in_draft.join(name))?;
        }
        if let Ok((source, target)) = from.open().and_then(|source| Ok((source, to.open()?))) {
            self.copy_attributes(&source, &target);
        }
        if self.syncs_each {
            sync_folder(&target);
        }
        Ok(())
    }

    /// A move keeps the hard links between its own files, where the new disk has hard links.
    fn link_to_earlier_copy(&mut self, found: &Metadata, to: &Entry, in_draft: &Path) -> bool {
        if !self.is_move || found.nlink() == 1 {
            return false;
        }
        let first = self.linked.entry(identity(found)).or_insert_with(|| in_draft.to_owned());
        first != in_draft && self.draft.hard_link(first, &to.dir, &to.name).is_ok()
    }

    fn copy_file(&self, from: &Entry, found: &Metadata, to: &Entry) -> Result<()> {
        let source = from.open().map_err(failed(from))?;
        let before = Metadata::from_file(&source)?;
        let mut options = OpenOptions::new();
        disks::create_file_like(found, options.write(true).create_new(true));
        let mut target = to.dir.open_with(&to.name, &options).map_err(failed(to))?.into_std();
        for start in (0..before.len()).step_by(STEP_BYTES as usize) {
            self.activity.wait_for(None)?;
            let mut step = (&source).take(STEP_BYTES.min(before.len() - start));
            io::copy(&mut step, &mut target).map_err(failed(to))?;
        }
        let after = Metadata::from_file(&source)?;
        // A log may grow while it is copied.
        let has_grown =
            !self.is_move && identity(&after) == identity(found) && after.len() > found.len();
        if !is_same_version(&after, found) && !has_grown {
            return Err(changed_meanwhile(&from.path));
        }
        self.copy_attributes(&source, &target);
        if self.is_move {
            let times = std::fs::FileTimes::new().set_modified(found.modified()?.into_std());
            let _ = target.set_times(times.set_accessed(found.accessed()?.into_std()));
        }
        if self.syncs_each {
            target.sync_all().map_err(failed(to))?;
        }
        Ok(())
    }

    /// As much as the user's rights and the new disk allow.
    fn copy_attributes(&self, source: &File, target: &File) {
        // Without its ACL, a copy would give the group all that the ACL's mask allows.
        if !self.is_move && !attributes::has_acl(source) {
            return;
        }
        if attributes::copy(source, target).is_ok() && self.is_move {
            // The contents are the same, so they keep their set-user-ID bit too.
            let _ = source.metadata().and_then(|found| target.set_permissions(found.permissions()));
        }
    }
}

/// Not every system can, and those that can't write their folders at once.
fn sync_folder(dir: &Dir) {
    let _ = dir.open(".").and_then(|folder| folder.sync_all());
}
