//! Hints that the config, the token file or a plugin's file may have changed.
//!
//! Folders are watched rather than files, which covers saves by rename and swapped symlinks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

use crate::config::Config;
use crate::platform::FolderId;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Watcher {
    rescan: Arc<Notify>,
    backend: Backend,
    /// A folder that is deleted and made again needs a new watch, so its identity is kept too.
    folders: BTreeSet<(PathBuf, FolderId)>,
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
}

enum Backend {
    NotStarted,
    Events(RecommendedWatcher),
    Polling,
}

impl Watcher {
    pub fn new(rescan: Arc<Notify>) -> Self {
        Self {
            rescan,
            backend: Backend::NotStarted,
            folders: BTreeSet::new(),
            files: Arc::default(),
        }
    }

    /// Watches what `config` depends on. True if that took a new watch.
    pub fn follow(&mut self, config: &Config) -> bool {
        // Those who share a server's config may have no way into the token's folder.
        let is_in_reach = |file: &PathBuf| file.parent().is_some_and(|it| it.read_dir().is_ok());
        let named = config
            .file
            .path
            .iter()
            .chain(&config.plugin_files)
            .cloned()
            .chain(config.file.chosen_token_file().filter(is_in_reach))
            .chain(config.plugins_folder());
        let files: BTreeSet<_> = named.flat_map(|path| with_links(&path)).collect();
        let holders = files
            .iter()
            .filter_map(|file| file.parent())
            .map(Path::to_owned)
            .chain(config.plugins_folder());
        let folders: BTreeSet<_> = holders.filter_map(|folder| nearest_existing(&folder)).collect();
        *self.files.lock().unwrap() = files;
        if folders == self.folders {
            return false;
        }
        let before = std::mem::replace(&mut self.folders, folders);
        if let Err(error) = self.rewatch(&before) {
            tracing::warn!("can't watch for changes, so looking every second instead: {error}");
            self.backend = Backend::Polling;
            tokio::spawn(poll(self.rescan.clone()));
        }
        true
    }

    fn rewatch(&mut self, before: &BTreeSet<(PathBuf, FolderId)>) -> notify::Result<()> {
        if matches!(self.backend, Backend::NotStarted) {
            self.backend = Backend::Events(self.start()?);
        }
        let Backend::Events(watcher) = &mut self.backend else { return Ok(()) };
        for (folder, _) in before.difference(&self.folders) {
            let _ = watcher.unwatch(folder);
        }
        for (folder, _) in self.folders.difference(before) {
            // A folder that has just gone shows up in the next scan.
            watcher
                .watch(folder, RecursiveMode::NonRecursive)
                .or_else(|error| if folder.exists() { Err(error) } else { Ok(()) })?;
        }
        Ok(())
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let (rescan, files) = (self.rescan.clone(), self.files.clone());
        let on_event = move |event: notify::Result<Event>| {
            if event.ok().is_none_or(|event| may_matter(&event, &files.lock().unwrap())) {
                rescan.notify_one();
            }
        };
        // The default includes opens, and then reading a plugin would reload it.
        RecommendedWatcher::new(
            on_event,
            notify::Config::default().with_event_kinds(EventKindMask::CORE),
        )
    }
}

/// Writes to other files in the same folders, such as a log, don't.
fn may_matter(event: &Event, files: &BTreeSet<PathBuf>) -> bool {
    let in_place =
        matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
    !in_place
        || event
            .paths
            .iter()
            .any(|path| files.iter().any(|file| file.file_name() == path.file_name()))
}

/// `path`, where it leads, and each symlink among its parents: changing any of them changes the file.
fn with_links(path: &Path) -> Vec<PathBuf> {
    let links = path.ancestors().skip(1).filter(|parent| parent.is_symlink()).map(Path::to_owned);
    let target = path.read_link().ok().and_then(|target| Some(path.parent()?.join(target)));
    [Some(path.to_owned()), target, path.canonicalize().ok()]
        .into_iter()
        .flatten()
        .chain(links)
        .collect()
}

fn nearest_existing(folder: &Path) -> Option<(PathBuf, FolderId)> {
    folder.ancestors().find_map(|folder| Some((folder.canonicalize().ok()?, FolderId::of(folder)?)))
}

async fn poll(rescan: Arc<Notify>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        rescan.notify_one();
    }
}
