//! From a guest's path to an open folder and one name in it, judged at every step.

use std::io;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};
use unicode_normalization::UnicodeNormalization;

use super::entry::Entry;
use super::error::{Error, ErrorCode, Result};
use super::guard::{Place, Use};
use super::pattern::names;
use super::rules::{Limit, Verdict, join};
use super::{Guard, os, secrets};
use crate::drafts;

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
/// Each `..` walks down from the top again, so the work needs a bound of its own.
const MAX_STEPS: usize = 10_000;

/// What a path names.
pub struct Target {
    pub entry: Entry,
    pub verdict: Verdict,
    pub found: Option<Metadata>,
}

impl std::ops::Deref for Target {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}

impl Target {
    pub fn existing(&self) -> Result<&Metadata> {
        Ok(self.found.as_ref().ok_or(ErrorCode::NoEntry)?)
    }
}

#[expect(clippy::large_enum_variant, reason = "it is returned and matched at once")]
enum Step {
    Into(Place),
    Link(String),
    Last(Target),
}

impl Guard<'_> {
    pub fn top(&mut self) -> Place {
        let verdict = self.grant.rules().top.clone();
        let dir = verdict.folder.and_then(|index| self.root(index).ok());
        Place { path: "/".to_owned(), verdict, dir }
    }

    /// `follow` says whether to follow a link that is the last name.
    pub fn resolve(&mut self, from: &Place, path: &str, follow: bool, to: Use) -> Result<Target> {
        if path.is_empty() {
            return Err(ErrorCode::NoEntry.into());
        } else if path.len() > MAX_PATH_BYTES {
            return Err(ErrorCode::NameTooLong.into());
        }
        let wants_folder = path.ends_with('/') || path.ends_with("/.");
        let target = self.walk(from, path, follow || wants_folder && to == Use::Read, to)?;
        if wants_folder && target.found.as_ref().is_some_and(|found| !found.is_dir()) {
            return Err(ErrorCode::NotDirectory.into());
        }
        Ok(target)
    }

    fn walk(&mut self, from: &Place, path: &str, follow: bool, to: Use) -> Result<Target> {
        let (mut pending, mut moved) = (Vec::new(), None);
        let path = os::guest_path(path.as_ref());
        // A granted folder can't have been moved, so the way down to it needn't be walked again.
        let beneath = path
            .strip_prefix(&from.path)
            .filter(|rest| rest.starts_with('/') && from.verdict.is_pinned && from.dir.is_some());
        let path = beneath.map_or(&*path, |rest| rest.trim_start_matches('/'));
        self.queue(path, &mut pending, &mut moved);
        let mut links = 0;
        for _ in 0..MAX_STEPS {
            let here = moved.as_ref().unwrap_or(from);
            let Some(name) = pending.pop() else { return self.folder_itself(here, to) };
            let onward = if name == ".." {
                if here.dir.is_none() && here.verdict.folder.is_some() {
                    return Err(ErrorCode::NoEntry.into());
                }
                here.path[..=here.path.rfind('/').unwrap_or(0)].to_owned()
            } else {
                match self.step(here, name, &pending, follow, to)? {
                    Step::Last(target) => return Ok(target),
                    Step::Into(place) => {
                        moved = Some(place);
                        continue;
                    }
                    Step::Link(_) if links == MAX_LINKS => break,
                    Step::Link(onward) => {
                        links += 1;
                        onward
                    }
                }
            };
            self.queue(&onward, &mut pending, &mut moved);
        }
        Err(ErrorCode::Loop.into())
    }

    /// Puts `path` in front of the names still to walk.
    fn queue(&mut self, path: &str, pending: &mut Vec<String>, here: &mut Option<Place>) {
        pending.extend(names(path).rev().map(str::to_owned));
        if path.starts_with('/') {
            *here = Some(self.top());
        }
    }

    /// `rest` holds the names that follow, last first.
    fn step(
        &mut self,
        here: &Place,
        mut name: String,
        rest: &[String],
        follow: bool,
        to: Use,
    ) -> Result<Step> {
        let (folders, is_last) = (&self.grant.folders, rest.is_empty());
        if !os::is_plain_name(&name) {
            return Err(ErrorCode::Invalid.into());
        }
        // Looked up first for the spelling on disk. Nothing is told of it until it has been judged.
        let looked_up = here.dir.as_ref().map(|dir| look_up(dir, &mut name));
        let found = looked_up.as_ref().and_then(|it| it.as_ref().ok()?.as_ref());
        let path = join(&here.path, &name);
        if let Some(folder) = folders.iter().find(|it| it.name == path && it.real != path) {
            return Ok(Step::Link(folder.real.clone()));
        }
        let verdict = self.judge_found(here, &name, found, is_last)?;
        let is_link = found.is_some_and(Metadata::is_symlink);
        // A link is pinned once its target is protected in its place.
        let is_passable = found.is_some_and(Metadata::is_dir) || is_link && verdict.is_pinned;
        let may_pass =
            !is_last && is_passable && verdict.leads_to_revealed && verdict.own != Limit::Hidden;
        if verdict.folder.is_some() && verdict.is_hidden() && !may_pass {
            return Err(self.grant.limited(&whole_path(&path, rest), &verdict));
        }
        let (Some(dir), Some(found)) = (&here.dir, looked_up) else {
            let entered = verdict.folder.filter(|&index| folders[index].real == path);
            let dir = entered.map(|index| self.root(index)).transpose()?;
            return Ok(Step::Into(Place { path, verdict, dir }));
        };
        let found = found?;
        if is_link && (follow || !is_last) {
            if to == Use::Change && verdict.by_name != Limit::None && (is_last || !is_passable) {
                return Err(self.grant.limited(&whole_path(&path, rest), &verdict));
            }
            return Ok(Step::Link(read_link(dir, &name)?));
        }
        if is_last {
            self.check(&path, &verdict, to)?;
            let entry = Entry { dir: dir.clone(), name, path };
            return Ok(Step::Last(Target { entry, verdict, found }));
        }
        if found.is_some() && !is_passable {
            return Err(ErrorCode::NotDirectory.into());
        }
        let dir = found.map(|_| dir.open_dir_nofollow(&name)).transpose()?.map(Arc::new);
        Ok(Step::Into(Place { path, verdict, dir }))
    }

    /// The verdict on `name` in `here`, given what is on the disk.
    pub fn judge_found(
        &mut self,
        here: &Place,
        name: &str,
        found: Option<&Metadata>,
        is_last: bool,
    ) -> Result<Verdict> {
        self.visit(here);
        let mut verdict = self.judge(&here.verdict, &here.path, name);
        if let Some(kind) = verdict.suspect
            && here.dir.as_ref().is_some_and(|dir| secrets::is_secret(kind, dir, name, found))
        {
            verdict.by_name = Limit::Hidden;
        }
        if let Some((token, found)) = self.grant.own.token_file.as_ref().zip(found)
            && is_last
            && os::identity_at(token) == Some(os::identity(found))
        {
            verdict.own = Limit::Hidden;
        }
        if drafts::is_draft(name) {
            // Another call's draft may hold what is hidden from this one.
            let path = join(&here.path, name);
            if !is_last || found.is_some() && !self.call.drafts.contains_key(&path) {
                return Err(Error::draft(&path));
            }
            // A draft can't outlast its call. The rules judge the name that it takes.
            let is_lifted = here.verdict.leads_to_revealed;
            verdict.by_name = if is_lifted { Limit::None } else { here.verdict.by_name };
        }
        Ok(verdict)
    }

    fn folder_itself(&mut self, Place { path, verdict, dir }: &Place, to: Use) -> Result<Target> {
        self.check(path, verdict, to)?;
        let Some(dir) = dir.clone() else { return Err(self.absent(path, verdict)) };
        let found = Some(dir.dir_metadata()?);
        let entry = Entry { dir, name: ".".into(), path: path.clone() };
        Ok(Target { entry, verdict: verdict.clone(), found })
    }
}

/// The path that the guest asked for, so that a refusal's advice opens that file and no other.
fn whole_path(path: &str, rest: &[String]) -> String {
    let onward = rest.iter().rev().take_while(|name| *name != "..");
    onward.fold(path.to_owned(), |path, name| join(&path, name))
}

/// Changes `name` to its composed or decomposed form if only that is on the disk.
fn look_up(dir: &Dir, name: &mut String) -> io::Result<Option<Metadata>> {
    match dir.symlink_metadata(&name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        other => return other.map(Some),
    }
    for other in [name.nfc().collect::<String>(), name.nfd().collect()] {
        if other != *name
            && let Ok(found) = dir.symlink_metadata(&other)
        {
            *name = other;
            return Ok(Some(found));
        }
    }
    Ok(None)
}

pub fn read_link(dir: &Dir, name: &str) -> Result<String> {
    let target = dir.read_link_contents(name)?;
    target.to_str().ok_or(ErrorCode::IllegalByteSequence)?;
    Ok(os::guest_path(&target))
}
