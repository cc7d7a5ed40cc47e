//! Publishes a new catalog when the config or a plugin's file changes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::join_all;
use serde_json::json;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::library::Published;
use super::slot::Slot;
use super::watch::Watcher;
use super::{Catalog, Library, not_loaded};
use crate::capabilities::memory;
use crate::config::{Config, Flags};
use crate::platform::Stamp;

/// A server that is started for one call is gone by then, and pays for no watching or loading.
const START_DELAY: Duration = Duration::from_millis(50);
const SETTLE: Duration = Duration::from_millis(10);
/// A save may empty or remove a file before it writes it. This many times `SETTLE` allows for that.
const SETTLE_TRIES: usize = 25;

pub async fn run(library: Library, flags: Flags, rescan: Arc<Notify>) {
    let _ = timeout(START_DELAY, rescan.notified()).await;
    let mut watcher = Watcher::new(rescan.clone());
    loop {
        let (old, flags) = (library.latest(), flags.clone());
        let scan = spawn_blocking(move || {
            let published = scan(&old, &flags);
            // Changes made before a new watch began would go unseen, so look once more.
            let look_again = watcher.follow(&published.catalog.config);
            (published, watcher, look_again)
        });
        let Ok((published, returned, look_again)) = scan.await else { return };
        watcher = returned;
        let new = published.catalog.clone();
        new.limit_memory();
        let old = library.published.send_replace(published).catalog;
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
        memory::set_total_limit(self.config.file.settings.total_memory.0);
    }

    /// Leaves every plugin's listing in the cache, and the code of each that serves anything, so that
    /// no start has to compile. Gives the faults that only compiling shows.
    pub async fn warm_cache(&self) -> Vec<String> {
        self.index().await;
        let compiles = self.slots.iter().map(|(name, slot)| async move {
            let offers = &slot.loaded().await.ok()?.offers;
            let build = &offers.iter().find(|offer| offer.withheld.is_none())?.plugin.build;
            build.cache_code().await.err().map(|error| not_loaded(name, &error))
        });
        join_all(compiles).await.into_iter().flatten().collect()
    }
}

/// Blocks while a file seems to be in the middle of a save.
fn scan(old: &Catalog, flags: &Flags) -> Published {
    let stamp = || old.config.file.path.as_deref().and_then(Stamp::of);
    let mut tries = 0;
    let (config_stamp, config) = loop {
        let (before, config) = (stamp(), old.config.reload(flags));
        let newly_broken = config.is_err() && old.config_error.is_none();
        let settled =
            stamp() == before && !newly_broken && !old.slots.values().any(Slot::has_lost_its_file);
        tries += 1;
        if settled || tries == SETTLE_TRIES {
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
    Published { catalog: Arc::new(Catalog::new(config, error, Some(old))), config_stamp }
}

fn log_changes(old: &Catalog, new: &Catalog) {
    let audit = |plugin, outcome| audit(old, new, plugin, outcome);
    for (name, slot) in &new.slots {
        match (old.slots.get(name).map(Slot::serving_digest), slot.serving_digest()) {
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
    for name in old.slots.keys().filter(|name| !new.slots.contains_key(*name)) {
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
    let slot = plugin.filter(|_| outcome != "failed").and_then(|name| new.slots.get(name));
    let digest = slot.and_then(Slot::serving_digest);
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
    for slot in catalog.slots.values().filter(|slot| slot.config.source.path().is_some()) {
        if let Ok(build) = slot.newest.clone().await {
            let _ = build.code.clone().await;
        }
    }
    catalog.warm_cache().await;
}

/// Loads each replaced file while its older build serves, and rescans once it is ready.
fn await_replacements(old: &Catalog, new: &Arc<Catalog>, rescan: &Arc<Notify>) {
    for (name, slot) in &new.slots {
        if !old.slots.get(name).is_some_and(|previous| slot.awaits_replacement(previous)) {
            continue;
        }
        let (name, newest, rescan) = (name.clone(), slot.newest.clone(), rescan.clone());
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
