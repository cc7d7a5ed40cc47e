//! What is served now, as an immutable snapshot, and the way from a name to a plugin's reply.
//!
//! Plugins load when they are first needed, so a call waits for its own plugin alone.

mod advice;
mod approval;
mod build;
mod call;
mod closing;
mod completion;
mod conversation;
mod index;
mod library;
mod listing;
mod offer;
mod output;
mod preview;
mod reload;
mod schema;
mod shipped;
mod slot;
mod trail;
mod uri;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

pub use self::approval::{Approval, Standing, WaitingCalls};
pub use self::build::record_lists;
pub use self::call::{Call, Caller, Failure, Step};
pub use self::closing::Closing;
pub use self::conversation::{ANSWER_TIME, Conversation, Forms};
pub use self::index::Index;
pub use self::library::Library;
pub use self::listing::Needs;
pub use self::offer::Offer;
pub use self::output::{Output, Part};
pub use self::preview::Preview;
pub use self::schema::Schema;
use self::slot::Slot;
pub use self::trail::Trail;
use crate::capabilities::{Grants, gpu};
use crate::config::{Config, LeftOut};
pub use crate::sandbox::Interface;
use crate::text::{did_you_mean, shorten};

pub struct Catalog {
    pub config: Arc<Config>,
    /// Why the config file can't be used, while `config` is the last good one.
    pub config_error: Option<String>,
    pub gpus: Arc<gpu::Sources>,
    slots: BTreeMap<String, Slot>,
    index: OnceCell<Index>,
    /// The problems that have been logged and still hold.
    reported: Arc<Mutex<BTreeSet<String>>>,
}

impl Catalog {
    fn new(config: Arc<Config>, config_error: Option<String>, previous: Option<&Self>) -> Self {
        let gpu_settings = &config.file.settings.gpu;
        let gpus =
            match previous.filter(|previous| previous.config.file.settings.gpu == *gpu_settings) {
                Some(previous) => previous.gpus.clone(),
                None => Arc::new(gpu::Sources::new(gpu_settings)),
            };
        let own_files = config.own_files();
        let edited = previous.is_some_and(|previous| previous.config.file.text != config.file.text);
        let slots = config.plugins.iter().map(|(name, plugin)| {
            let previous = previous.and_then(|previous| previous.slots.get(name));
            (
                name.clone(),
                Slot::new(plugin.clone(), Grants::new(plugin, &own_files, &gpus), previous, edited),
            )
        });
        let slots = slots.collect();
        let reported = previous.map(|previous| previous.reported.clone()).unwrap_or_default();
        let catalog = Self { config, config_error, gpus, slots, index: OnceCell::new(), reported };
        catalog.report(&catalog.config_problems());
        catalog
    }

    /// Waits until every plugin has loaded or failed.
    pub async fn index(&self) -> &Index {
        self.index.get_or_init(|| Box::pin(self.make_index())).await
    }

    async fn make_index(&self) -> Index {
        // Prefixed plugins come first, so that a bare name can't take the place of theirs.
        let mut slots: Vec<_> = self.slots.values().collect();
        slots.sort_by_key(|slot| !slot.config.prefix);
        let mut index = Index::default();
        index.problems = self.config_problems();
        for (slot, loaded) in slots
            .iter()
            .zip(futures::future::join_all(slots.iter().map(|slot| slot.loaded())).await)
        {
            let name = &slot.config.name;
            match loaded {
                Ok(loaded) => {
                    index.problems.extend(
                        loaded.problems.iter().map(|problem| format!("plugin {name}: {problem}")),
                    );
                    loaded.offers.iter().for_each(|offer| index.add(offer));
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
        let Some(slot) = self.slots.get(plugin) else { return &[] };
        slot.loaded().await.map_or(&[], |loaded| &loaded.offers)
    }

    /// The problems that show without loading a plugin.
    fn config_problems(&self) -> Vec<String> {
        let faults = self.config.left_out.iter().filter_map(|(name, why)| match why {
            LeftOut::Fault(fault) => Some(not_loaded(name, fault)),
            LeftOut::Disabled => None,
        });
        let folders = self.slots.iter().flat_map(|(name, slot)| {
            slot.grants
                .files
                .problems()
                .into_iter()
                .map(move |problem| format!("plugin {name}: {problem}"))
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
        let owner = self.slots.get(prefix).filter(|slot| slot.config.prefix);
        let mut reason = None;
        for slot in owner.into_iter().chain(self.slots.values().filter(|slot| !slot.config.prefix))
        {
            let offers = match slot.loaded().await {
                Ok(loaded) => &loaded.offers,
                Err(error) if slot.config.prefix => {
                    return Err(format!(
                        "`{}` isn't served: {}",
                        shorten(name, 100),
                        not_loaded(prefix, error)
                    ));
                }
                Err(_) => continue,
            };
            match offers.iter().find(|offer| offer.interface == interface && offer.key == name) {
                Some(Offer { withheld: Some(why), .. }) => reason = reason.or(Some(why.clone())),
                Some(offer) => return Ok(offer),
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

    async fn unknown(&self, interface: Interface, key: &str) -> String {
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

fn not_loaded(plugin: &str, error: &str) -> String {
    format!("plugin {plugin} didn't load: {error}")
}
