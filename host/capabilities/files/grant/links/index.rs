//! Finds the links and files that have a protected name.
//!
//! It searches the granted folders breadth first, the user's own folders above them, and the
//! protected folders in the home folder. That search has limits, so any other folder is searched
//! when a path first leads through it.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::watch::{Event, Watcher};
use super::{Named, Targets};
use crate::capabilities::files::rules::{Limit, Verdict, join};
use crate::capabilities::files::{Grant, os};
use crate::platform::Stamp;

const MAX_FOLDERS: usize = 10_000;
const MAX_SEARCH_TIME: Duration = Duration::from_secs(1);
/// Deep enough for `.config/systemd/user/a.service`, and not for the files of `.claude/worktrees/a`.
const MAX_LIMITED_NAMES: u8 = 3;
/// Other people's code, in many folders.
const SKIPPED: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Index {
    /// The folders that have been searched, by guest path.
    folders: BTreeMap<String, Searched>,
    starts: Vec<Named>,
    /// `None` after a change, until it is needed again.
    targets: Option<Arc<Targets>>,
    watcher: Option<Watcher>,
    next_poll: Option<Instant>,
    calls: u64,
    /// Judging every file's name is most of a search's work, so it waits for the first hard link.
    with_files: bool,
}

struct Searched {
    folder: Named,
    /// Whether its subfolders are searched too.
    is_deep: bool,
    is_watched: bool,
    /// `None` if it was changing as it was searched.
    stamp: Option<Stamp>,
    links: Vec<Named>,
    files: Vec<Named>,
}

impl Index {
    pub fn targets(&mut self, grant: &Grant) -> Arc<Targets> {
        let gather = || {
            let mut targets = Targets::new(self.with_files);
            for searched in self.folders.values() {
                searched.links.iter().for_each(|link| targets.add_link(grant, link));
                searched.files.iter().for_each(|file| targets.add_file(file));
            }
            Arc::new(targets)
        };
        self.targets.get_or_insert_with(gather).clone()
    }

    pub fn begin_call(&mut self, grant: &Grant) {
        self.calls += 1;
        // Watches are slow to give back, so a process that makes one call never takes any.
        if self.calls == 2 && !grant.folders.is_empty() {
            (self.watcher, self.next_poll) = (Watcher::new(), Instant::now().into());
        }
        // A search of a huge tree leads through every folder, and most hold nothing to remember.
        if self.folders.len() > 5 * MAX_FOLDERS {
            self.folders.retain(|_, it| it.is_deep || it.has_protected_names());
        }
        self.catch_up(grant);
    }

    pub fn include_files(&mut self, grant: &Grant) {
        if !std::mem::replace(&mut self.with_files, true) {
            self.targets = None;
            let all = self.folders.values().map(|it| (it.folder.clone(), it.is_deep));
            self.search(grant, all.collect());
        }
    }

    pub fn catch_up(&mut self, grant: &Grant) {
        if self.next_poll.is_none() {
            (self.starts, self.next_poll) =
                (starts(grant), Some(Instant::now() + MIN_POLL_INTERVAL));
        }
        let mut changed = self.take_events(grant);
        if self.next_poll.is_some_and(|due| due <= Instant::now()) {
            changed.extend(self.poll());
        }
        changed.sort_unstable();
        changed.dedup();
        let changed = changed.iter().filter_map(|path| self.folders.get(path));
        let mut queue: VecDeque<_> = changed.map(|it| (it.folder.clone(), it.is_deep)).collect();
        let missing = self.starts.iter().filter(|it| !self.folders.contains_key(&it.path));
        queue.extend(missing.map(|start| (start.clone(), true)));
        self.search(grant, queue);
    }

    pub fn visit(&mut self, grant: &Grant, path: &str) {
        let next = match self.folders.get(path) {
            Some(searched) if searched.is_watched || searched.is_unchanged() => return,
            Some(searched) => (searched.folder.clone(), searched.is_deep),
            None => (Named::new(grant, grant.host_path(path)), false),
        };
        if next.0.verdict.limited_names < MAX_LIMITED_NAMES {
            self.search(grant, [next].into());
        }
    }

    /// The watched folders in which something happened that matters here.
    fn take_events(&mut self, grant: &Grant) -> Vec<String> {
        let mut changed = Vec::new();
        for event in self.watcher.as_mut().map(Watcher::take_events).unwrap_or_default() {
            match event {
                Event::Lost(folder) => self.forget(&folder),
                Event::Entry { folder, name, is_folder } => {
                    let Some(searched) = self.folders.get(&folder) else { continue };
                    let verdict = grant.rules().step(&searched.folder.verdict, &folder, &name);
                    if is_folder || matters(&verdict) {
                        self.forget(&join(&folder, &name));
                        changed.push(folder);
                    }
                }
            }
        }
        changed
    }

    /// Watches the folders that can be watched, and returns those of the rest that have changed.
    fn poll(&mut self) -> Vec<String> {
        let (started, mut changed) = (Instant::now(), Vec::new());
        for (path, searched) in
            self.folders.iter_mut().filter(|(_, it)| it.is_deep && !it.is_watched)
        {
            searched.is_watched = self.watcher.as_mut().is_some_and(|it| it.add(&searched.folder));
            changed.extend((!searched.is_unchanged()).then(|| path.clone()));
        }
        // On a slow network disk, polling stays a small share of the time.
        self.next_poll = Some(Instant::now() + MIN_POLL_INTERVAL.max(20 * started.elapsed()));
        changed
    }

    /// Forgets a folder and all beneath it.
    fn forget(&mut self, path: &str) {
        let beneath = join(path, "");
        let found = self.folders.range(beneath.clone()..).map(|(path, _)| path);
        let found: Vec<_> = found.take_while(|path| path.starts_with(&beneath)).cloned().collect();
        for path in found.iter().map(String::as_str).chain([path]) {
            let removed = self.folders.remove(path);
            self.note_change(removed.as_ref());
        }
    }

    fn note_change(&mut self, searched: Option<&Searched>) {
        if searched.is_some_and(Searched::has_protected_names) {
            self.targets = None;
        }
    }

    fn search(&mut self, grant: &Grant, mut queue: VecDeque<(Named, bool)>) {
        let (started, mut required) = (Instant::now(), queue.len());
        while let Some((folder, is_deep)) = queue.pop_front() {
            let is_spent = self.folders.len() >= MAX_FOLDERS || started.elapsed() > MAX_SEARCH_TIME;
            if required == 0 && is_spent {
                break;
            }
            required = required.saturating_sub(1);
            // Watching comes first, so that no change falls between the two.
            let is_watched = is_deep && self.watcher.as_mut().is_some_and(|it| it.add(&folder));
            let stamp = Stamp::of(&folder.on_host).filter(Stamp::is_reliable);
            let (links, files) = Default::default();
            let mut searched = Searched { folder, is_deep, is_watched, stamp, links, files };
            let Ok(subfolders) = searched.read(grant, self.with_files) else {
                self.forget(&searched.folder.path);
                continue;
            };
            let is_new = |it: &Named| self.folders.get(&it.path).is_none_or(|it| !it.is_deep);
            queue.extend(subfolders.into_iter().filter(is_new).map(|folder| (folder, true)));
            self.note_change(Some(&searched));
            let before = self.folders.insert(searched.folder.path.clone(), searched);
            self.note_change(before.as_ref());
        }
    }
}

impl Searched {
    fn has_protected_names(&self) -> bool {
        !self.links.is_empty() || !self.files.is_empty()
    }

    fn is_unchanged(&self) -> bool {
        self.stamp.is_some() && self.stamp == Stamp::of(&self.folder.on_host)
    }

    /// Notes the folder's protected links and files, and returns the folders to search next.
    fn read(&mut self, grant: &Grant, with_files: bool) -> std::io::Result<Vec<Named>> {
        let (Named { path, on_host, verdict: above }, mut subfolders) = (&self.folder, Vec::new());
        for entry in fs::read_dir(on_host)?.flatten() {
            let Some(kind) = entry.file_type().ok().filter(|kind| with_files || !kind.is_file())
            else {
                continue;
            };
            let Ok(name) = entry.file_name().into_string() else { continue };
            let verdict = grant.rules().step(above, path, &name);
            let is_in_grant =
                kind.is_dir() && verdict.folder.is_some() && !SKIPPED.contains(&&*name);
            if !(matters(&verdict) || is_in_grant) || verdict.own == Limit::Hidden {
                continue;
            }
            let named = Named { path: join(path, &name), on_host: entry.path(), verdict };
            // What is inside a protected link's target has protected names too.
            let is_folder = kind.is_dir() || kind.is_symlink() && named.on_host.is_dir();
            if self.is_deep && is_folder && named.verdict.limited_names < MAX_LIMITED_NAMES {
                subfolders.push(named.clone());
            }
            if kind.is_symlink() {
                self.links.push(named);
            } else if kind.is_file() && named.verdict.by_name != Limit::None {
                self.files.push(named);
            }
        }
        Ok(subfolders)
    }
}

fn matters(verdict: &Verdict) -> bool {
    verdict.is_protected() || verdict.leads_to_protected
}

fn starts(grant: &Grant) -> Vec<Named> {
    if grant.folders.is_empty() {
        return Vec::new();
    }
    let granted = grant.folders.iter().map(|folder| folder.on_host.clone());
    let above = grant.folders.iter().flat_map(|folder| folder.on_host.ancestors().skip(1));
    // Anybody can put a link in a folder such as `/tmp`.
    let above = above.filter(|folder| folder.parent().is_some() && os::is_own_folder(folder));
    let home = std::env::home_dir().map(|home| os::real_path(&home));
    let mut paths: Vec<PathBuf> = granted.chain(above.map(Path::to_owned)).chain(home).collect();
    paths.sort_unstable();
    paths.dedup();
    paths.into_iter().map(|path| Named::new(grant, path)).collect()
}
