//! From a guest's path to an open folder and one name in it, judged at every step.

use std::io;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};
use unicode_normalization::UnicodeNormalization;

use super::error::{Error, ErrorCode, Result};
use super::pattern::names;
use super::rules::{Limit, Standing, join};
use super::{Guard, os};
use crate::capabilities::Access;

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
/// Each `..` walks down from the top again, so the work needs a bound of its own.
const MAX_STEPS: usize = 10_000;

/// A real path, with no links in it.
#[derive(Clone)]
pub struct Place {
    pub path: String,
    pub standing: Standing,
    /// The open folder. The disk is never touched outside the grant, or beneath what is missing.
    pub dir: Option<Arc<Dir>>,
}

/// What a path names: `name` in `dir`.
pub struct Target {
    pub path: String,
    pub standing: Standing,
    pub dir: Arc<Dir>,
    pub name: String,
    pub found: Option<Metadata>,
}

impl Target {
    pub fn existing(&self) -> Result<&Metadata> {
        Ok(self.found.as_ref().ok_or(ErrorCode::NoEntry)?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Change,
}

#[expect(clippy::large_enum_variant, reason = "it is returned and matched at once")]
enum Step {
    Into(Place),
    Link(String),
    Last(Target),
}

impl Guard<'_> {
    pub fn top(&mut self) -> Place {
        let standing = self.grant.rules().top.clone();
        let dir = standing.folder.and_then(|index| self.root(index).ok());
        Place { path: "/".to_owned(), standing, dir }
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

    /// A place that is never opened.
    pub fn judge_only(&self, path: &str) -> Place {
        let (rules, folders) = (self.grant.rules(), &self.grant.folders);
        let top = Place { path: "/".to_owned(), standing: rules.top.clone(), dir: None };
        names(path).fold(top, |here, name| Place {
            standing: rules.step(folders, &here.standing, &here.path, name),
            path: join(&here.path, name),
            dir: None,
        })
    }

    fn walk(&mut self, from: &Place, path: &str, follow: bool, to: Use) -> Result<Target> {
        let (mut pending, mut moved) = (Vec::new(), None);
        let path = os::guest_path(path.as_ref());
        // A granted folder can't have been moved, so the way down to it needn't be walked again.
        let beneath = path
            .strip_prefix(&from.path)
            .filter(|rest| rest.starts_with('/') && from.standing.is_pinned && from.dir.is_some());
        let path = beneath.map_or(&*path, |rest| rest.trim_start_matches('/'));
        self.queue(path, &mut pending, &mut moved);
        let mut links = 0;
        for _ in 0..MAX_STEPS {
            let here = moved.as_ref().unwrap_or(from);
            let Some(name) = pending.pop() else { return self.folder_itself(here, to) };
            let onward = if name == ".." {
                if here.dir.is_none() && here.standing.folder.is_some() {
                    return Err(ErrorCode::NoEntry.into());
                }
                here.path[..=here.path.rfind('/').unwrap_or(0)].to_owned()
            } else {
                match self.step(here, name, pending.is_empty(), follow, to)? {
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

    fn step(
        &mut self,
        here: &Place,
        mut name: String,
        is_last: bool,
        follow: bool,
        to: Use,
    ) -> Result<Step> {
        let folders = &self.grant.folders;
        if !os::is_plain_name(&name) {
            return Err(ErrorCode::Invalid.into());
        }
        // Looked up first for the spelling on disk. Nothing is told of it until it has been judged.
        let found = here.dir.as_ref().map(|dir| look_up(dir, &mut name));
        let path = join(&here.path, &name);
        if let Some(folder) = folders.iter().find(|it| it.name == path && it.real != path) {
            return Ok(Step::Link(folder.real.clone()));
        }
        let mut standing = self.grant.rules().step(folders, &here.standing, &here.path, &name);
        let is_folder = matches!(&found, Some(Ok(Some(found))) if found.is_dir());
        let may_pass = is_folder && standing.leads_to_revealed && standing.own != Limit::Hidden;
        if standing.folder.is_some() && standing.is_hidden() && (is_last || !may_pass) {
            return Err(self.grant.limited(&path, &standing));
        }
        let (Some(dir), Some(found)) = (&here.dir, found) else {
            let entered = standing.folder.filter(|&index| folders[index].real == path);
            let dir = entered.map(|index| self.root(index)).transpose()?;
            return Ok(Step::Into(Place { path, standing, dir }));
        };
        let found = found?;
        if found.as_ref().is_some_and(Metadata::is_symlink) && (follow || !is_last) {
            // A link named `.bashrc` or `.claude` protects what it leads to, at least by this path.
            let may_be_lifted = !is_last && (standing.is_pinned || standing.leads_to_revealed);
            if to == Use::Change && standing.by_name != Limit::None && !may_be_lifted {
                return Err(self.grant.limited(&path, &standing));
            }
            return Ok(Step::Link(read_link(dir, &name)?));
        }
        if is_last {
            if let Some((token, found)) = self.grant.own.token_file.as_ref().zip(found.as_ref())
                && os::is_same_file(token, found)
            {
                standing.own = Limit::Hidden;
            }
            self.check(&path, &standing, to)?;
            return Ok(Step::Last(Target { path, standing, dir: dir.clone(), name, found }));
        }
        if found.is_some() && !is_folder {
            return Err(ErrorCode::NotDirectory.into());
        }
        let dir = found.map(|_| dir.open_dir_nofollow(&name)).transpose()?.map(Arc::new);
        Ok(Step::Into(Place { path, standing, dir }))
    }

    fn folder_itself(&self, Place { path, standing, dir }: &Place, to: Use) -> Result<Target> {
        self.check(path, standing, to)?;
        let dir = dir.clone().ok_or(ErrorCode::NoEntry)?;
        let found = Some(dir.dir_metadata()?);
        Ok(Target { path: path.clone(), standing: standing.clone(), dir, name: ".".into(), found })
    }

    pub fn check(&self, path: &str, standing: &Standing, to: Use) -> Result<()> {
        let Some(folder) = standing.folder.map(|index| &self.grant.folders[index]) else {
            return Err(self.grant.outside(path, to));
        };
        let limit = standing.own.max(standing.by_name);
        match to {
            _ if limit == Limit::Hidden => Err(self.grant.limited(path, standing)),
            Use::Read => Ok(()),
            _ if !folder.is_writable => Err(self.grant.not_writable(path, &folder.name)),
            _ if limit == Limit::ReadOnly => Err(self.grant.limited(path, standing)),
            _ if self.call.access == Access::ReadOnly => Err(Error::denied(
                ErrorCode::ReadOnly,
                format!("{path} can't be changed by a call that its plugin declares read-only."),
            )),
            Use::Change => Ok(()),
        }
    }

    /// Opened anew for each call, since a build may delete a granted folder and make it again.
    fn root(&mut self, index: usize) -> io::Result<Arc<Dir>> {
        if let Some((_, dir)) = self.call.roots.iter().find(|(opened, _)| *opened == index) {
            return Ok(dir.clone());
        }
        let dir = Arc::new(os::open_without_links(&self.grant.folders[index].on_host)?);
        self.call.roots.push((index, dir.clone()));
        Ok(dir)
    }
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
