//! Puts a kept version back, by the same steps as any other change.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cap_std::fs::{Dir, Metadata};

use super::tree::{Tree, refuse};
use super::{Saver, attributes};
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::{ErrorCode, Result};
use crate::capabilities::files::os;
use crate::capabilities::files::undo::{Action, Content, Settings, Version};
use crate::drafts;
use crate::principal::Principal;

/// `path` is the host's own path of `version`. What is there now is kept in turn.
pub fn restore(path: &Path, version: &Version, settings: Settings) -> anyhow::Result<()> {
    let is_folder = !path.is_symlink() && path.is_dir();
    let is_copy = version.record.action == Action::Created;
    ensure!(!is_folder || is_copy, "a folder is there now. Move it away first");
    if let Some([_, moved_to]) = &version.record.moved {
        ensure!(moved_to.symlink_metadata().is_ok(), "{} is gone", moved_to.display());
        let (source, on_host) = (entry(moved_to)?, [moved_to.clone(), path.to_owned()]);
        return run(path, settings, |saver, target| saver.move_back(&source, target, on_host));
    }
    run(path, settings, |saver, target| {
        drafts::sweep(&target.dir);
        saver.restore(version, path, target)
    })
}

/// For each entry of a deleted folder. It keeps nothing, since that could push the others out of
/// the store, and so it replaces nothing.
pub fn restore_missing(path: &Path, version: &Version) -> anyhow::Result<()> {
    run(path, Settings { enabled: false, ..Settings::default() }, |saver, target| {
        saver.saw_nothing(&target.path);
        saver.restore(version, path, target)
    })
}

fn run(
    path: &Path,
    settings: Settings,
    change: impl FnOnce(&mut Saver, &Entry) -> Result<()>,
) -> anyhow::Result<()> {
    let activity = Arc::new(Activity::new("toolcrib undo", Principal::Local, &Default::default()));
    change(&mut Saver::new(activity, settings, None), &entry(path)?)
        .map_err(|error| anyhow!(error.denial.unwrap_or_else(|| error.code.message().to_owned())))
}

/// Makes the folders above it.
fn entry(path: &Path) -> anyhow::Result<Entry> {
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
    std::fs::create_dir_all(folder)?;
    let dir = Arc::new(Dir::open_ambient_dir(folder, cap_std::ambient_authority())?);
    Ok(Entry { dir, name: name.to_string_lossy().into_owned(), path: os::guest_path(path) })
}

/// It is the user who undoes, so no rule applies.
fn read_tree(top: &Entry, found: Option<Metadata>) -> Result<Tree> {
    Tree::read(top, &found.ok_or(ErrorCode::NoEntry)?, (), &mut |(), _, _| Ok(()))
}

impl Saver {
    fn move_back(&mut self, source: &Entry, target: &Entry, on_host: [PathBuf; 2]) -> Result<()> {
        if target.look_up()?.is_some() {
            return Err(refuse("something else is there now. Move it away first".to_owned()));
        }
        let tree = read_tree(source, self.lock(source)?)?;
        self.move_tree(source, &tree, target, on_host)
    }

    fn restore(&mut self, version: &Version, path: &Path, target: &Entry) -> Result<()> {
        if let Some(start) = version.record.start {
            return self.restore_tail(version, start, target);
        }
        let found = self.lock(target)?;
        if version.record.action == Action::Created {
            return self.delete_tree(target, &read_tree(target, found)?);
        }
        if version.record.is_folder {
            target.dir.create_dir(&target.name)?;
            let _ = version.open().and_then(|kept| attributes::copy(&kept, &target.open()?));
            return Ok(());
        }
        let mut draft = drafts::new_unswept_in(path.parent().unwrap_or(path))?;
        let name = draft.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let source = Entry { dir: target.dir.clone(), path: name.clone(), name };
        let mut kept = None;
        if let Some(contents) = &version.record.link {
            source.dir.remove_file(&source.name)?;
            os::symlink(contents, &source.dir, &source.name)?;
        } else {
            let kept = kept.insert(version.open()?);
            io::copy(kept, &mut draft)?;
            // A file that is there now gives the draft its own. Only root may give a file away.
            let _ = attributes::copy(kept, draft.as_file());
            // Changed contents get the present time, so that `make` and editors notice them.
            if version.record.action == Action::Deleted && found.is_none() {
                let _ = attributes::copy_time(kept, draft.as_file());
            }
            // Where nothing is replaced, a power cut loses nothing: the store still has the version.
            if found.is_some() {
                draft.as_file().sync_data()?;
            }
        }
        // This lets the next undo take the file away again.
        let keep = || self.keeper.keep(&target.path, Action::Created, Content::Nothing);
        let absence = found.is_none().then(keep).transpose()?.flatten();
        let moved = source.look_up()?.ok_or(ErrorCode::NoEntry)?;
        self.rename_as(kept.is_some(), &source, &moved, target)?;
        self.keeper.confirm(absence);
        // What was private then must not become public now. Only the owner can see to that.
        let _ = kept.map(|kept| attributes::narrow(&target.open()?, &kept));
        Ok(())
    }
}
