//! Making, moving and removing names: what the rules allow. `saving` then makes the change.

use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::error::{Error, ErrorCode, Result};
use super::guard::{Place, Use};
use super::open::OpenFolder;
use super::pattern::names;
use super::resolve::Target;
use super::rules::{Limit, join};
use super::saving::refuse;
use super::{Guard, os};
use crate::drafts;

/// A path, and the folder that it starts in.
pub type At<'a> = (&'a OpenFolder, &'a str);

/// A move that needs a look at more entries than this is refused.
const MAX_COMPARED: usize = 200_000;
const MAX_COMPARED_DEPTH: usize = 64;

impl Guard<'_> {
    pub fn create_folder(&mut self, at: At) -> Result<()> {
        // Making every folder on the way down is common, and must pass those that are read-only.
        let mut target = self.find_locked(at, false, Use::Read, |found| found.is_none())?;
        if target.found.is_some() {
            return Err(ErrorCode::Exist.into());
        }
        // A revealed file needs its folder, and an empty folder runs no code.
        if target.verdict.leads_to_revealed && target.verdict.by_name == Limit::ReadOnly {
            target.verdict.by_name = Limit::None;
            self.check(&target.path, &target.verdict, Use::Change)?;
        } else {
            target = self.find(at.0, at.1, false, Use::Change)?;
        }
        let target = lasting(target)?;
        self.budget().spend_on_entry()?;
        self.saver().create(&target, || target.dir.create_dir(&target.name))
    }

    pub fn remove_folder(&mut self, at: At) -> Result<()> {
        let target = self.unpinned(at)?;
        self.saver().remove_folder(&target)
    }

    pub fn remove_file(&mut self, at: At) -> Result<()> {
        let mut target = self.unpinned(at)?;
        self.vet_doomed(&mut target)?;
        self.saver().remove_file(&target)?;
        self.call.drafts.remove(&target.path);
        Ok(())
    }

    pub fn rename(&mut self, from: At, to: At) -> Result<()> {
        let (source, target) = self.vet_rename(from, to)?;
        let moved = source.existing()?;
        self.saver().rename(&source, moved, &target)?;
        self.call.drafts.remove(&source.path);
        if moved.is_dir() {
            self.after_moving_into(parent(&target.path));
        }
        Ok(())
    }

    pub fn vet_rename(&mut self, from: At, to: At) -> Result<(Target, Target)> {
        let (mut source, mut target) = (self.unpinned(from)?, lasting(self.unpinned(to)?)?);
        let is_file = source.existing()?.is_file();
        self.vet_new_name(&mut source, &target)?;
        self.vet_doomed(&mut target)?;
        if !is_file && !self.keeps_its_rules(&source, &target) {
            return Err(refuse(format!(
                "Moving {} to {} would change what is hidden or read-only beneath it. \
                 Move its files one by one.",
                source.path, target.path
            )));
        }
        Ok((source, target))
    }

    /// The file must be writable where it is, since it can be written through its new name.
    pub fn hard_link(&mut self, from: At, follow: bool, to: At) -> Result<()> {
        let mut source = self.find_locked(from, follow, Use::Change, |_| true)?;
        let target = lasting(self.unpinned(to)?)?;
        if !source.existing()?.is_file() {
            return Err(refuse(format!("{} is not a regular file to link to.", source.path)));
        }
        self.vet_new_name(&mut source, &target)?;
        self.budget().spend_on_entry()?;
        self.saver().hard_link(&source, source.existing()?, &target)
    }

    /// Other programs follow links with no guard, so a new one may only point down from its folder:
    /// that stays true wherever it is moved.
    pub fn symlink(&mut self, contents: &str, at: At) -> Result<()> {
        let link = lasting(self.unpinned(at)?)?;
        let is_downward = |name| name != ".." && os::is_plain_name(name);
        if contents.starts_with('/') || !names(contents).all(is_downward) {
            return Err(refuse(format!(
                "A new link, such as {}, must point to a relative path without `..`.",
                link.path
            )));
        }
        let pointee = self.judge_only(&join(parent(&link.path), contents));
        self.check(&pointee.path, &pointee.verdict, Use::Change)?;
        if !link.verdict.is_alike_beneath(&pointee.verdict) {
            return Err(refuse(format!(
                "A link at {} would get around what is hidden or read-only beneath it or its target.",
                link.path
            )));
        }
        self.budget().spend_on_entry()?;
        self.saver().create(&link, || os::symlink(Path::new(contents), &link.dir, &link.name))
    }

    pub fn unpinned(&mut self, at: At) -> Result<Target> {
        let target = self.find_locked(at, false, Use::Change, |_| true)?;
        check_unpinned(&target).map(|()| target)
    }

    /// Checks a name that is about to be removed or replaced, and remembers what it holds.
    fn vet_doomed(&mut self, target: &mut Target) -> Result<()> {
        match (self.vet_closed(target)?, &target.found) {
            (Some((file, _)), Some(found)) => {
                self.saver().opened(target, &file, found, false, true)?
            }
            (_, None) => self.saver().saw_nothing(&target.path),
            _ => {}
        }
        Ok(())
    }

    /// Checks a file that is about to get a new name. Under a revealed one, nothing is screened.
    fn vet_new_name(&mut self, source: &mut Target, target: &Target) -> Result<()> {
        if let Some((file, Some(mut screen))) = self.vet_closed(source)?
            && target.verdict.is_revealed
            && !screen.is_clean(&file, 0..source.existing()?.len())?
        {
            return Err(self.grant.holds_key(&source.path));
        }
        Ok(())
    }

    /// Whether all that is beneath a folder or a link would be treated the same at `target`.
    fn keeps_its_rules(&mut self, source: &Target, target: &Target) -> bool {
        let place =
            |it: &Target| Place { path: it.path.clone(), verdict: it.verdict.clone(), dir: None };
        let (from, to, mut budget) = (place(source), place(target), MAX_COMPARED);
        self.compare(&source.dir, &source.name, [from, to], &mut budget, 0).unwrap_or(false)
    }

    /// A rule such as `containers/auth.json` matters only if such a file is really there.
    fn compare(
        &mut self,
        dir: &Dir,
        name: &str,
        [from, to]: [Place; 2],
        budget: &mut usize,
        depth: usize,
    ) -> std::io::Result<bool> {
        if from.verdict.is_alike_beneath(&to.verdict) {
            return Ok(true);
        }
        if !self.grant.rules().differ_only_in_hiding(&from.verdict, &to.verdict)
            || depth == MAX_COMPARED_DEPTH
        {
            return Ok(false);
        }
        // This fails for a link, whose contents can't be compared.
        let dir = dir.open_dir_nofollow(name)?;
        for entry in dir.entries()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let [from, to] = [&from, &to].map(|above| self.beneath(above, &name));
            *budget = budget.saturating_sub(1);
            if *budget == 0
                || !from.verdict.is_alike(&to.verdict)
                || !entry.metadata()?.is_file()
                    && !self.compare(&dir, &name, [from, to], budget, depth + 1)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub fn check_unpinned(target: &Target) -> Result<()> {
    if target.verdict.is_pinned {
        return Err(refuse(format!(
            "{} can't be moved, removed or replaced: it leads to a granted folder, to one of \
             toolcrib's own files, or to either end of a link with a protected name.",
            target.path
        )));
    }
    Ok(())
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| if folder.is_empty() { "/" } else { folder })
}

/// Whatever has a draft's name is left out of listings, and swept away.
pub fn lasting(target: Target) -> Result<Target> {
    if drafts::is_draft(&target.name) { Err(Error::draft(&target.path)) } else { Ok(target) }
}
