//! Publishes a new catalog when the config or a plugin's file changes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::join_all;
use serde_json::json;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::entry::Entry;
use super::watch::Watcher;
use super::{Catalog, LiveCatalog, not_loaded};
use crate::capabilities::memory;
use crate::config::{Config, EmptyConfig, Flags};
use crate::platform::Stamp;

/// A server that is started for one call is gone by then, and pays for no watching or loading.
const START_DELAY: Duration = Duration::from_millis(50);
const SETTLE: Duration = Duration::from_millis(10);
/// A save may remove a file, or write it in pieces. This many times `SETTLE` allows for that.
const SETTLE_TRIES: usize = 25;
/// A save in place empties the file first, and on a busy disk it can stay so for seconds.
const EMPTY_CONFIG_TRIES: usize = 500;

impl LiveCatalog {
    /// A catalog that follows the config and the plugins' files.
    pub fn reloading(flags: &Flags) -> anyhow::Result<Self> {
        let rescan = Arc::new(Notify::new());
        let catalogs = Self { rescan: Some(rescan.clone()), ..Self::fixed(flags)? };
        tokio::spawn(run(catalogs.clone(), flags.clone(), rescan));
        Ok(catalogs)
    }
}

async fn run(catalogs: LiveCatalog, flags: Flags, rescan: Arc<Notify>) {
    let _ = timeout(START_DELAY, rescan.notified()).await;
    let mut watcher = Watcher::new(rescan.clone());
    loop {
        let (old, flags) = (catalogs.latest(), flags.clone());
        let scan = spawn_blocking(move || {
            let new = Arc::new(scan(&old, &flags));
            // Changes made before a new watch began would go unseen, so look once more.
            let look_again = watcher.follow(&new.config);
            (new, watcher, look_again)
        });
        let Ok((new, returned, look_again)) = scan.await else { return };
        watcher = returned;
        new.limit_memory();
        let old = catalogs.published.send_replace(new.clone());
        log_changes(&old, &new);
        await_replacements(&old, &new, &rescan);
        tokio::spawn(load_all(new));
        if !look_again {
            rescan.notified().await;
            sleep(SETTLE).await;
        }
    }
}

impl Catalog {
    /// Makes its `total_memory` that of the process, since older catalogs' calls count too.
    pub fn limit_memory(&self) {
        memory::set_total_limit(
            self.config.file.settings.total_memory.map_or(1 << 30, |size| size.0),
        );
    }

    /// Leaves every plugin's listing in the cache, and the code of each that serves anything, so that
    /// no start has to compile. Gives the faults that only compiling shows.
    pub async fn warm_cache(&self) -> Vec<String> {
        self.index().await;
        let compiles = self.entries.iter().map(|(name, entry)| async move {
            let (offers, _) = entry.loaded().await.ok()?;
            let build = &offers.iter().find(|offer| offer.withheld.is_none())?.plugin.build;
            build.cache_code().await.err().map(|error| not_loaded(name, &error))
        });
        join_all(compiles).await.into_iter().flatten().collect()
    }
}

/// Blocks while a file seems to be in the middle of a save.
fn scan(old: &Catalog, flags: &Flags) -> Catalog {
    let stamp = || old.config.file.path.as_deref().and_then(Stamp::of);
    let mut tries = 0;
    let (config_stamp, config) = loop {
        let (before, config) = (stamp(), old.config.reload(flags));
        let newly_broken = config.is_err() && old.config_error.is_none();
        let settled = stamp() == before
            && !newly_broken
            && !old.entries.values().any(Entry::has_lost_its_file);
        tries += 1;
        let is_empty = config.as_ref().is_err_and(|error| error.is::<EmptyConfig>());
        if settled || tries >= if is_empty { EMPTY_CONFIG_TRIES } else { SETTLE_TRIES } {
            break (before, config);
        }
        std::thread::sleep(SETTLE);
    };
    let (config, error) = match config {
        Ok(config) => (Ok(config), None),
        // Plugins can still come and go under the last good settings.
        Err(error) => (Config::resolve(old.config.file.clone(), flags), Some(format!("{error:#}"))),
    };
    let config = config.map_or_else(|_| old.config.clone(), Arc::new);
    Catalog::new(config, config_stamp, error, Some(old))
}

fn log_changes(old: &Catalog, new: &Catalog) {
    let audit = |plugin, outcome| audit(old, new, plugin, outcome);
    for (name, entry) in &new.entries {
        match (old.entries.get(name).map(Entry::serving_digest), entry.serving_digest()) {
            (None, _) => {
                audit(Some(name), "added");
                tracing::info!("added plugin {name}");
            }
            (Some(Some(before)), Some(now)) if before != now => {
                audit(Some(name), "reloaded");
                tracing::info!("reloaded plugin {name}");
            }
            _ => {}
        }
    }
    for name in old.entries.keys().filter(|name| !new.entries.contains_key(*name)) {
        audit(Some(name), "removed");
        tracing::info!("removed plugin {name}");
    }
    match &new.config_error {
        Some(error) if old.config_error.as_ref() != Some(error) => {
            audit(None, "failed");
            tracing::error!(
                "{error}\nThe last good config stays. Until this one is mended, calls that hold a grant are refused."
            );
        }
        None if old.config_error.is_some() || old.config.file.text != new.config.file.text => {
            audit(None, "reloaded");
            tracing::info!("reloaded the config");
        }
        _ => {}
    }
}

/// A reload of `plugin`, or of the config. One that moves or ends the log is written to the old log too.
fn audit(old: &Catalog, new: &Catalog, plugin: Option<&str>, outcome: &str) {
    let entry = plugin.filter(|_| outcome != "failed").and_then(|name| new.entries.get(name));
    let digest = entry.and_then(Entry::serving_digest);
    let line = json!({ "event": "reload", "plugin": plugin, "digest": digest, "outcome": outcome });
    let mut logs: Vec<_> = new.config.audit.iter().chain(&old.config.audit).collect();
    logs.dedup_by_key(|log| &log.path);
    for log in logs {
        let _ = log.write(SystemTime::now(), line.clone());
    }
}

/// Loads ahead of the first call, so that each plugin has a last good build and faults are reported.
async fn load_all(catalog: Arc<Catalog>) {
    catalog.index().await;
    // Left unloaded, a build's code could be lost from the cache after its file has changed.
    for entry in catalog.entries.values().filter(|entry| entry.config.source.path().is_some()) {
        if let Ok(build) = entry.newest.clone().await {
            let _ = build.code.clone().await;
        }
    }
    catalog.warm_cache().await;
}

/// Loads each replaced file while its older build serves, and rescans once it is ready.
fn await_replacements(old: &Catalog, new: &Arc<Catalog>, rescan: &Arc<Notify>) {
    for (name, entry) in &new.entries {
        if !old.entries.get(name).is_some_and(|previous| entry.awaits_replacement(previous)) {
            continue;
        }
        let (name, newest, rescan) = (name.clone(), entry.newest.clone(), rescan.clone());
        let new = new.clone();
        tokio::spawn(async move {
            match newest.await {
                Ok(_) => rescan.notify_one(),
                Err(error) => {
                    audit(&new, &new, Some(&name), "failed");
                    tracing::warn!(
                        "plugin {name} didn't reload, so its last good version keeps serving: {error}"
                    );
                }
            }
        });
    }
}
