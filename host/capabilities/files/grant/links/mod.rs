//! Second names. If `.env` is a link to `dotfiles/env`, that file must be hidden too.
//!
//! A file doesn't know which links lead to it, so `index` looks for the links that have a protected
//! name, `watch` keeps that list current, and `targets` says what the list means for a path.

mod index;
mod targets;
mod watch;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use self::index::Index;
pub use self::targets::Targets;
use super::Grant;
use crate::capabilities::files::rules::Verdict;

#[derive(Default)]
pub struct Links(Mutex<Index>);

/// A path as guests and as the host know it, with the verdict on its name alone.
#[derive(Clone)]
struct Named {
    path: String,
    on_host: PathBuf,
    verdict: Verdict,
}

impl Links {
    /// Does the first search ahead of the first call.
    pub fn prepare(&self, grant: &Grant) {
        self.update(grant, |index| index.catch_up(grant));
    }

    /// Also learns of the regular files that have a protected name, for their hard links.
    pub fn include_files(&self, grant: &Grant) -> Arc<Targets> {
        self.update(grant, |index| index.include_files(grant))
    }

    /// Catches up with what has changed on the disk since the last call.
    pub fn begin_call(&self, grant: &Grant) -> Arc<Targets> {
        self.update(grant, |index| index.begin_call(grant))
    }

    pub fn after_move(&self, grant: &Grant, folder: &str) -> Arc<Targets> {
        self.update(grant, |index| {
            index.catch_up(grant);
            index.visit(grant, folder);
        })
    }

    /// Makes sure that the links in one granted folder are known, however large the tree is.
    pub fn visit(&self, grant: &Grant, folder: &str) -> Arc<Targets> {
        self.update(grant, |index| index.visit(grant, folder))
    }

    fn update(&self, grant: &Grant, update: impl FnOnce(&mut Index)) -> Arc<Targets> {
        let mut index = self.0.lock().unwrap();
        update(&mut index);
        index.targets(grant)
    }
}

impl Named {
    fn new(grant: &Grant, on_host: PathBuf) -> Self {
        let path = super::os::guest_path(&on_host);
        Self { verdict: grant.rules().judge(&path), path, on_host }
    }
}
