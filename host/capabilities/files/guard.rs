//! One call's use of its grant. Every path passes through the guard.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use cap_std::fs::Dir;

use super::activity::Activity;
use super::error::{Error, ErrorCode, Result};
use super::grant::links::Targets;
use super::pattern::names;
use super::rules::{Limit, Verdict, join};
use super::saving::{Draft, Saver};
use super::stream::Budget;
use super::{Grant, os};
use crate::capabilities::{Access, Scope};

/// Its parts are made when they are first needed, so a call that uses no file pays for none.
#[derive(Default)]
pub struct State {
    may_write: bool,
    activity: Option<Arc<Activity>>,
    budget: Option<Arc<Budget>>,
    /// The granted folders that have been opened, by index.
    roots: Vec<(usize, Arc<Dir>)>,
    targets: Option<Arc<Targets>>,
    /// The folders whose links are known to be current.
    visited: HashSet<String>,
    /// The drafts that this call is writing, by path.
    pub(super) drafts: HashMap<String, Draft>,
    saver: Option<Arc<Mutex<Saver>>>,
    /// When the call began, if it may write.
    started: Option<SystemTime>,
    /// A guest that has asked where to start makes its own paths absolute.
    pub knows_its_folder: bool,
}

impl State {
    pub fn new(&Scope { access, ref activity, .. }: &Scope) -> Self {
        let may_write = access == Access::ReadWrite;
        let started = may_write.then(SystemTime::now);
        Self { may_write, activity: activity.clone(), started, ..Self::default() }
    }

    pub(super) fn activity(&mut self) -> &Arc<Activity> {
        self.activity.get_or_insert_default()
    }
}

/// A real path, with no links in it.
#[derive(Clone)]
pub struct Place {
    pub path: String,
    pub verdict: Verdict,
    /// The open folder. The disk is never touched outside the grant, or beneath what is missing.
    pub dir: Option<Arc<Dir>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Change,
}

pub struct Guard<'a> {
    pub grant: &'a Arc<Grant>,
    pub call: &'a mut State,
}

impl Guard<'_> {
    pub fn check(&self, path: &str, verdict: &Verdict, to: Use) -> Result<()> {
        let Some(folder) = verdict.folder.map(|index| &self.grant.folders[index]) else {
            return Err(self.grant.outside(path, if to == Use::Change { "write" } else { "read" }));
        };
        let limit = verdict.own.max(verdict.by_name);
        match to {
            _ if limit == Limit::Hidden => Err(self.grant.limited(path, verdict)),
            Use::Read => Ok(()),
            _ if !folder.is_writable => Err(self.grant.not_writable(path)),
            _ if limit == Limit::ReadOnly => Err(self.grant.limited(path, verdict)),
            _ if !self.call.may_write => Err(Error::denied(
                ErrorCode::ReadOnly,
                format!("{path} can't be changed by a call that its plugin declares read-only."),
            )),
            Use::Change => Ok(()),
        }
    }

    pub fn may_change(&self, path: &str, verdict: &Verdict) -> bool {
        self.call.may_write && self.check(path, verdict, Use::Change).is_ok()
    }

    /// The error for a missing file.
    pub fn absent(&mut self, path: &str, verdict: &Verdict) -> Error {
        if self.may_change(path, verdict) {
            self.saver().saw_nothing(path);
        }
        ErrorCode::NoEntry.into()
    }

    /// The verdict on `name` in `folder`, by its own name and by the links that lead to it.
    pub fn judge(&mut self, above: &Verdict, folder: &str, name: &str) -> Verdict {
        let rules = self.grant.rules();
        let mut verdict = rules.step(above, folder, name);
        self.targets().apply(rules, above, name, &mut verdict);
        verdict
    }

    /// A place that is never opened.
    pub fn judge_only(&mut self, path: &str) -> Place {
        let top =
            Place { path: "/".to_owned(), verdict: self.grant.rules().top.clone(), dir: None };
        names(path).fold(top, |above, name| self.beneath(&above, name))
    }

    pub fn beneath(&mut self, above: &Place, name: &str) -> Place {
        let verdict = self.judge(&above.verdict, &above.path, name);
        Place { path: join(&above.path, name), verdict, dir: None }
    }

    fn targets(&mut self) -> &Targets {
        self.call.targets.get_or_insert_with(|| self.grant.links.begin_call(self.grant))
    }

    /// Adds to the verdict on a file what its other hard links say.
    pub fn judge_hard_links(&mut self, file: os::Identity, verdict: &mut Verdict) {
        if !self.targets().has_all_files {
            self.call.targets = Some(self.grant.links.include_files(self.grant));
        }
        self.targets().apply_to_hard_link(file, verdict);
    }

    /// Learns of the protected links in a folder, before any name in it is judged.
    pub fn visit(&mut self, folder: &Place) {
        if folder.dir.is_some() && !self.call.visited.contains(&folder.path) {
            self.call.visited.insert(folder.path.clone());
            self.call.targets = Some(self.grant.links.visit(self.grant, &folder.path));
        }
    }

    /// A moved folder takes its protected names with it.
    pub fn after_moving_into(&mut self, folder: &str) {
        self.call.visited.clear();
        self.call.targets = Some(self.grant.links.after_move(self.grant, folder));
    }

    pub fn budget(&mut self) -> &Arc<Budget> {
        self.call.budget.get_or_insert_default()
    }

    pub fn shared_saver(&mut self) -> &Arc<Mutex<Saver>> {
        let (activity, undo) = (self.call.activity().clone(), self.grant.settings.undo);
        let started = self.call.started;
        self.call
            .saver
            .get_or_insert_with(|| Arc::new(Mutex::new(Saver::new(activity, undo, started))))
    }

    pub fn saver(&mut self) -> MutexGuard<'_, Saver> {
        self.shared_saver().lock().unwrap()
    }

    /// Opened anew for each call, since a build may delete a granted folder and make it again.
    pub fn root(&mut self, index: usize) -> io::Result<Arc<Dir>> {
        if let Some((_, dir)) = self.call.roots.iter().find(|(opened, _)| *opened == index) {
            return Ok(dir.clone());
        }
        let dir = Arc::new(os::open_without_links(&self.grant.folders[index].on_host)?);
        self.call.roots.push((index, dir.clone()));
        Ok(dir)
    }
}
