//! Noticing a save. A project's files are few, and polling works on mounts that announce no changes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::platform::Stamp;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// What builds and package managers write.
const IGNORED_NAMES: [&str; 5] = ["target", "Cargo.lock", "node_modules", "__pycache__", "venv"];
/// Builds, editors' backups, and our own output when it is redirected.
const IGNORED_ENDS: [&str; 5] = [".wasm", "~", "#", ".log", ".out"];

#[derive(Default, PartialEq)]
pub struct Sources(BTreeMap<PathBuf, Option<Stamp>>);

impl Sources {
    pub fn of(folder: &Path) -> Self {
        let mut sources = Self::default();
        sources.add(folder);
        sources
    }

    fn add(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|it| it.is_dir()));
            if name.starts_with('.')
                || IGNORED_NAMES.contains(&name.as_str())
                || IGNORED_ENDS.iter().any(|end| name.ends_with(end))
            {
                continue;
            }
            if is_folder {
                self.add(&path);
            } else {
                self.0.insert(path.clone(), Stamp::of(&path));
            }
        }
    }

    /// Waits until the files differ from these, and have stopped changing.
    pub async fn changed(self, folder: &Path) -> Self {
        let mut last = Self::default();
        loop {
            let started = Instant::now();
            let now = Self::of(folder);
            if now != self && now == last {
                return now;
            }
            last = now;
            // A large folder is looked at less often.
            tokio::time::sleep(POLL_INTERVAL.max(started.elapsed() * 20)).await;
        }
    }
}
