//! A plugin's entry in the catalog: its settings, and whichever build should serve.

use std::sync::{Arc, OnceLock};

use tokio::sync::Mutex;

use super::build::{Build, Lazy};
use super::offer::{Offers, Plugin};
use crate::config::PluginConfig;
use crate::platform::Stamp;

pub struct Entry {
    pub config: Arc<PluginConfig>,
    /// The file as it is now.
    pub newest: Lazy<Build>,
    stamp: Option<Stamp>,
    /// What serves while `newest` is loading, or if it is broken.
    last_good: Option<Arc<Build>>,
    write_turn: Arc<Mutex<()>>,
    loaded: OnceLock<Result<Offers, String>>,
}

impl Entry {
    /// With `retry`, a plugin that has never loaded is tried again, though its file is the same.
    pub fn new(config: Arc<PluginConfig>, previous: Option<&Self>, retry: bool) -> Self {
        let stamp = config.source.path().and_then(Stamp::of);
        let write_turn = previous.map(|entry| entry.write_turn.clone()).unwrap_or_default();
        // Grants written for one source or pin never go to the code of another.
        let previous = previous.filter(|entry| {
            (&entry.config.source, &entry.config.sha256) == (&config.source, &config.sha256)
        });
        let last_good = previous.filter(|_| stamp.is_some()).and_then(Self::best_build);
        let newest = match previous {
            Some(entry) if entry.stamp == stamp && !(retry && entry.has_only_failed()) => {
                entry.newest.clone()
            }
            _ => Build::load(config.clone(), last_good.is_some()),
        };
        Self { config, newest, stamp, last_good, write_turn, loaded: OnceLock::new() }
    }

    fn has_only_failed(&self) -> bool {
        self.last_good.is_none() && matches!(self.newest.peek(), Some(Err(_)))
    }

    fn best_build(&self) -> Option<Arc<Build>> {
        self.newest.peek().and_then(|newest| newest.clone().ok()).or_else(|| self.last_good.clone())
    }

    /// `None` while there is nothing to serve.
    pub fn serving_digest(&self) -> Option<&str> {
        let build = self.last_good.as_ref().or_else(|| self.newest.peek()?.as_ref().ok())?;
        Some(&build.digest)
    }

    /// Whether its file differs from `previous`'s, and an older build serves until it has loaded.
    pub fn awaits_replacement(&self, previous: &Self) -> bool {
        self.last_good.is_some() && self.stamp != previous.stamp
    }

    pub fn has_lost_its_file(&self) -> bool {
        self.stamp.is_some() && self.config.source.path().is_some_and(|path| !path.exists())
    }

    /// Waits only if there is no build yet that could serve.
    pub async fn loaded(&self) -> Result<&Offers, &String> {
        if let Some(loaded) = self.loaded.get() {
            return loaded.as_ref();
        }
        let build = match self.last_good.clone() {
            Some(build) => Ok(build),
            None => self.newest.clone().await,
        };
        let load = || {
            let (config, write_turn) = (self.config.clone(), self.write_turn.clone());
            Ok(Arc::new(Plugin { config, build: build?, write_turn }).offers())
        };
        self.loaded.get_or_init(load).as_ref()
    }
}
