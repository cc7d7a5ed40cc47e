//! The catalog as it changes.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::{Notify, watch};

use super::Catalog;
use crate::config::{Config, Flags};
use crate::platform::Stamp;

#[derive(Clone)]
pub struct LiveCatalog {
    pub(super) published: watch::Sender<Arc<Catalog>>,
    /// Wakes the reloader, if there is one.
    pub(super) rescan: Option<Arc<Notify>>,
}

impl LiveCatalog {
    /// The catalog as it is now, for a command that ends soon.
    pub fn fixed(flags: &Flags) -> Result<Self> {
        let config_stamp = flags.config_path().and_then(|path| Stamp::of(&path));
        let catalog = Catalog::new(Arc::new(Config::load(flags)?), config_stamp, None, None);
        Ok(Self { published: watch::Sender::new(catalog.into()), rescan: None })
    }

    /// The newest snapshot, which may lag a moment behind the files.
    pub fn latest(&self) -> Arc<Catalog> {
        self.published.borrow().clone()
    }

    /// A snapshot that reflects the config file as it is now. The file is looked at every time,
    /// because a revoked grant must not outlive its line, even where no change is ever announced.
    pub async fn current(&self) -> Arc<Catalog> {
        let catalog = self.latest();
        let (Some(rescan), Some(path)) = (&self.rescan, &catalog.config.file.path) else {
            return catalog;
        };
        let stamp = Stamp::of(path);
        if stamp == catalog.config_stamp {
            return catalog;
        }
        let mut updates = self.published.subscribe();
        // A rescan that is under way may have read the file too early; the one after it can't have.
        for _ in 0..2 {
            if updates.borrow_and_update().config_stamp == stamp {
                break;
            }
            rescan.notify_one();
            let _ = updates.changed().await;
        }
        self.latest()
    }

    /// Waits for a snapshot other than `seen`.
    pub async fn after(&self, seen: &Arc<Catalog>) -> Arc<Catalog> {
        let _ = self.published.subscribe().wait_for(|now| !Arc::ptr_eq(now, seen)).await;
        self.latest()
    }
}
