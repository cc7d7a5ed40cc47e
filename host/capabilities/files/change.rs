//! Making, moving and removing names.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};

use super::error::{Error, ErrorCode, Result};
use super::open::OpenFolder;
use super::pattern::names;
use super::resolve::{Target, Use};
use super::rules::join;
use super::{Guard, os};
use crate::drafts;

/// A path, and the folder that it starts in.
pub type At<'a> = (&'a OpenFolder, &'a str);

/// Whether a move is allowed depends on what is moved, so no other plugin may swap it meanwhile.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Guard<'_> {
    pub fn create_folder(&mut self, (from, path): At) -> Result<()> {
        let _turn = take_turn();
        // Making every folder on the way down is common, and must pass those that are read-only.
        if self.find(from, path, false, Use::Read)?.found.is_some() {
            return Err(ErrorCode::Exist.into());
        }
        let target = self.find(from, path, false, Use::Change)?;
        let target = lasting(target)?;
        // Once made, it would catch every absolute path that starts with its name.
        if from.is_fallback && path.trim_end_matches('/') == target.name && os::is_at_top(path) {
            return Err(refuse(format!(
                "The new folder `{0}` may mean /{0} or {1}. Give its full path in a granted folder.",
                target.name, target.path
            )));
        }
        self.budget().spend_on_entry()?;
        Ok(target.dir.create_dir(&target.name)?)
    }

    pub fn remove_folder(&mut self, at: At) -> Result<()> {
        let target = self.unpinned(at)?;
        Ok(target.dir.remove_dir(&target.name)?)
    }

    pub fn remove_file(&mut self, at: At) -> Result<()> {
        let target = self.unpinned(at)?;
        target.dir.remove_file_or_symlink(&target.name)?;
        self.call.drafts.remove(&target.path);
        Ok(())
    }

    pub fn rename(&mut self, from: At, to: At) -> Result<()> {
        let _turn = take_turn();
        let (source, target) = (self.unpinned(from)?, lasting(self.unpinned(to)?)?);
        if !source.existing()?.is_file() && !source.standing.is_alike_beneath(&target.standing) {
            return Err(refuse(format!(
                "Moving {} to {} would change what is hidden or read-only beneath it. \
                 Move its files one by one.",
                source.path, target.path
            )));
        }
        if self.call.created.remove(&source.path)
            && let Some(replaced) = target.found.as_ref().filter(|found| found.is_file())
        {
            keep_mode(&source, replaced)?;
        }
        source.dir.rename(&source.name, &target.dir, &target.name)?;
        self.call.drafts.remove(&source.path);
        Ok(())
    }

    /// The file must be writable where it is, since it can be written through its new name.
    pub fn hard_link(&mut self, (from, path): At, follow: bool, to: At) -> Result<()> {
        let _turn = take_turn();
        let (source, target) =
            (self.find(from, path, follow, Use::Change)?, lasting(self.unpinned(to)?)?);
        if !source.existing()?.is_file() {
            return Err(refuse(format!("{} is not a regular file to link to.", source.path)));
        }
        self.budget().spend_on_entry()?;
        Ok(source.dir.hard_link(&source.name, &target.dir, &target.name)?)
    }

    /// Other programs follow links with no guard, so a new one may only point down from its folder:
    /// that stays true wherever it is moved.
    pub fn symlink(&mut self, contents: &str, at: At) -> Result<()> {
        let _turn = take_turn();
        let link = lasting(self.unpinned(at)?)?;
        let is_downward = |name| name != ".." && os::is_plain_name(name);
        if contents.starts_with('/') || !names(contents).all(is_downward) {
            return Err(refuse(format!(
                "A new link, such as {}, must point to a relative path without `..`.",
                link.path
            )));
        }
        let folder = link.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let pointee = self.judge_only(&join(folder, contents));
        self.check(&pointee.path, &pointee.standing, Use::Change)?;
        if !link.standing.is_alike_beneath(&pointee.standing) {
            return Err(refuse(format!(
                "A link at {} would get around what is hidden or read-only beneath it or its target.",
                link.path
            )));
        }
        self.budget().spend_on_entry()?;
        Ok(DirExt::symlink(&*link.dir, contents, &link.name)?)
    }

    fn unpinned(&mut self, (from, path): At) -> Result<Target> {
        let target = self.find(from, path, false, Use::Change)?;
        if target.standing.is_pinned {
            return Err(refuse(format!(
                "{} can't be moved, removed or replaced: it is, or leads to, a granted folder or \
                 one of toolcrib's own files.",
                target.path
            )));
        }
        Ok(target)
    }
}

/// Whatever has a draft's name is left out of listings, and swept away.
fn lasting(target: Target) -> Result<Target> {
    match drafts::is_draft(&target.name) {
        true => Err(refuse(format!(
            "{} is a name that is kept for drafts. Choose another.",
            target.path
        ))),
        false => Ok(target),
    }
}

/// WASI has no chmod, so saving by rename would otherwise lose the mode.
fn keep_mode(draft: &Target, replaced: &Metadata) -> Result<()> {
    if !draft.existing()?.is_file() {
        return Ok(());
    }
    let mut options = OpenOptions::new();
    options.write(true).follow(FollowSymlinks::No).nonblock(true);
    let file = draft.dir.open_with(&draft.name, &options)?.into_std();
    Ok(os::copy_mode_and_owner(replaced, &file)?)
}

fn refuse(denial: String) -> Error {
    Error::denied(ErrorCode::NotPermitted, denial)
}
