//! What is served now, as an immutable snapshot.
//!
//! Plugins load when they are first needed, so a call waits for its own plugin alone.

mod build;
mod entry;
mod index;
mod listing;
mod live;
mod offer;
mod preview;
mod reload;
pub mod schema;
mod uri;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use self::entry::Entry;
pub use self::index::Index;
pub use self::listing::Item;
pub use self::live::LiveCatalog;
pub use self::offer::{Offer, Plugin, Withheld};
pub use self::preview::Preview;
pub use self::schema::Schema;
pub use self::uri::UriPattern;
use crate::config::{Config, LeftOut};
use crate::platform::Stamp;
pub use crate::sandbox::Interface;
use crate::text::{did_you_mean, shorten};

pub struct Catalog {
    pub config: Arc<Config>,
    /// The config file's stamp, from just before it was read.
    config_stamp: Option<Stamp>,
    /// Why the config file can't be used, while `config` is the last good one.
    pub config_error: Option<String>,
    entries: BTreeMap<String, Entry>,
    index: OnceCell<Index>,
    /// The problems that have been logged and still hold.
    reported: Arc<Mutex<BTreeSet<String>>>,
}

impl Catalog {
    fn new(
        config: Arc<Config>,
        config_stamp: Option<Stamp>,
        config_error: Option<String>,
        previous: Option<&Self>,
    ) -> Self {
        let edited = previous.is_some_and(|previous| previous.config.file.text != config.file.text);
        let entries = config.plugins.iter().map(|(name, plugin)| {
            let previous = previous.and_then(|previous| previous.entries.get(name));
            (name.clone(), Entry::new(plugin.clone(), previous, edited))
        });
        let reported = previous.map(|previous| previous.reported.clone()).unwrap_or_default();
        let (entries, index) = (entries.collect(), OnceCell::new());
        let catalog = Self { config, config_stamp, config_error, entries, index, reported };
        catalog.report(&catalog.config_problems());
        catalog
    }

    /// Waits until every plugin has loaded or failed.
    pub async fn index(&self) -> &Index {
        self.index.get_or_init(|| Box::pin(self.make_index())).await
    }

    async fn make_index(&self) -> Index {
        // Prefixed plugins come first, so that a bare name can't take the place of theirs.
        let mut entries: Vec<_> = self.entries.values().collect();
        entries.sort_by_key(|entry| !entry.config.prefix);
        let mut index = Index::default();
        index.problems = self.config_problems();
        for (entry, loaded) in entries
            .iter()
            .zip(futures::future::join_all(entries.iter().map(|entry| entry.loaded())).await)
        {
            let name = &entry.config.name;
            match loaded {
                Ok((offers, problems)) => {
                    index.problems.extend(problems.iter().map(|it| format!("plugin {name}: {it}")));
                    offers.iter().for_each(|offer| index.add(offer));
                }
                Err(error) => index.problems.push(not_loaded(name, error)),
            }
        }
        self.report(&index.problems);
        *self.reported.lock().unwrap() = index.problems.iter().cloned().collect();
        index
    }

    /// All that a plugin offers, served or not. Nothing if it didn't load.
    pub async fn offers_of(&self, plugin: &str) -> &[Offer] {
        let Some(entry) = self.entries.get(plugin) else { return &[] };
        entry.loaded().await.map_or(&[], |(offers, _)| offers)
    }

    /// The problems that show without loading a plugin.
    fn config_problems(&self) -> Vec<String> {
        let faults = self.config.left_out.iter().filter_map(|(name, why)| match why {
            LeftOut::Fault(fault) => Some(not_loaded(name, fault)),
            LeftOut::Disabled => None,
        });
        let folders = self.entries.iter().flat_map(|(name, entry)| {
            entry.config.grants.problems().into_iter().map(move |it| format!("plugin {name}: {it}"))
        });
        faults.chain(folders).collect()
    }

    fn report(&self, problems: &[String]) {
        let mut reported = self.reported.lock().unwrap();
        for problem in problems.iter().filter(|problem| reported.insert(problem.to_string())) {
            tracing::warn!("{problem}");
        }
    }

    /// The tool or prompt with this name, or why there is none.
    pub async fn find(&self, interface: Interface, name: &str) -> Result<&Offer, String> {
        let prefix = name.split_once("__").map_or("", |(plugin, _)| plugin);
        let owner = self.entries.get(prefix).filter(|entry| entry.config.prefix);
        let mut reason = None;
        for entry in
            owner.into_iter().chain(self.entries.values().filter(|entry| !entry.config.prefix))
        {
            let offers = match entry.loaded().await {
                Ok((offers, _)) => offers,
                Err(error) if entry.config.prefix => {
                    return Err(format!(
                        "`{}` isn't served: {}",
                        shorten(name, 100),
                        not_loaded(prefix, error)
                    ));
                }
                Err(_) => continue,
            };
            match offers.iter().find(|offer| offer.interface == interface && offer.key == name) {
                Some(offer) if offer.withheld.is_none() => return Ok(offer),
                Some(offer) => reason = reason.or(offer.why_withheld()),
                None => {}
            }
        }
        let reason = reason.or_else(|| match self.config.left_out.get(prefix)? {
            LeftOut::Disabled => Some(format!("[plugins.{prefix}] has `enabled = false`.")),
            LeftOut::Fault(fault) => Some(not_loaded(prefix, fault)),
        });
        match reason {
            Some(reason) => Err(format!("`{}` isn't served. {reason}", shorten(name, 100))),
            None => Err(self.unknown(interface, name).await),
        }
    }

    pub async fn unknown(&self, interface: Interface, key: &str) -> String {
        let known: Vec<_> =
            self.index().await.list(interface).map(|offer| offer.key.as_str()).collect();
        let (noun, suggestion) = (interface.noun(), did_you_mean(key, known.iter().copied()));
        let others = match known.join(", ").as_str() {
            "" => format!("No {noun}s are served."),
            names => format!("The {noun}s are: {}.", shorten(names, 1000)),
        };
        format!("There is no {noun} `{}`.{suggestion} {others}", shorten(key, 200))
    }
}

pub fn not_loaded(plugin: &str, error: &str) -> String {
    format!("plugin {plugin} didn't load: {error}")
}
