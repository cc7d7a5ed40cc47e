//! Everything that a catalog serves, in a stable order and with clashes settled.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::offer::Offer;
use crate::sandbox::Interface;

#[derive(Default)]
pub struct Index {
    offers: BTreeMap<(Interface, String), Offer>,
    /// What the operator should hear about.
    pub problems: Vec<String>,
}

impl Index {
    /// Of two offers that clash, the one that was added first is served.
    pub(super) fn add(&mut self, offer: &Offer) {
        let Some(rival) = self.rival(offer) else {
            self.offers.insert((offer.interface, offer.key.clone()), offer.clone());
            return;
        };
        self.problems.push(format!(
            "plugin {}: {} `{}` isn't served: it clashes with `{}` of plugin {}",
            offer.plugin.config.name,
            offer.interface.noun(),
            offer.key,
            rival.key,
            rival.plugin.config.name
        ));
    }

    /// An offer with the same key, or another plugin's resource that some URI could also mean.
    fn rival(&self, offer: &Offer) -> Option<&Offer> {
        self.get(offer.interface, &offer.key).or_else(|| {
            let uri = offer.item().uri.as_ref()?;
            let mut others = self
                .list(Interface::Resources)
                .filter(|other| !Arc::ptr_eq(&other.plugin, &offer.plugin));
            others.find(|other| other.item().uri.as_ref().is_some_and(|other| other.overlaps(uri)))
        })
    }

    /// In the order of their keys.
    pub fn list(&self, interface: Interface) -> impl Iterator<Item = &Offer> {
        let from_first = self.offers.range((interface, String::new())..).map(|(_, offer)| offer);
        from_first.take_while(move |offer| offer.interface == interface)
    }

    pub fn get(&self, interface: Interface, key: &str) -> Option<&Offer> {
        self.offers.get(&(interface, key.to_owned()))
    }

    /// The resource at `uri`, with the values of its template's variables.
    pub fn resource(&self, uri: &str) -> Option<(&Offer, Map<String, Value>)> {
        let exact = self.get(Interface::Resources, uri).filter(|offer| !offer.is_template());
        let mut candidates = exact.into_iter().chain(self.list(Interface::Resources));
        candidates.find_map(|offer| Some((offer, offer.item().uri.as_ref()?.matches(uri)?)))
    }
}
