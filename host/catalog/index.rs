//! Everything that a catalog serves, in a stable order and with clashes settled.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::offer::Offer;
use crate::sandbox::Interface;

#[derive(Default)]
pub struct Index {
    offers: BTreeMap<(Interface, String), Offer>,
    /// The resources among `offers` that are templates.
    templates: Vec<Offer>,
    /// Resources that aren't served, kept to tell whoever asks for one why not.
    withheld: Vec<Offer>,
    /// What the operator should hear about.
    pub problems: Vec<String>,
}

impl Index {
    /// Of two offers that clash, the one that was added first is served.
    pub(super) fn add(&mut self, offer: &Offer) {
        if offer.withheld.is_some() {
            self.withheld.extend(offer.item().uri.is_some().then(|| offer.clone()));
            return;
        }
        let Some(rival) = self.rival(offer) else {
            self.templates.extend(offer.is_template().then(|| offer.clone()));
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
            let clashes = |other: &&Offer| {
                !Arc::ptr_eq(&other.plugin, &offer.plugin)
                    && other.item().uri.as_ref().is_some_and(|other| other.overlaps(uri))
            };
            match uri.is_template() {
                true => self.list(Interface::Resources).find(clashes),
                false => self.templates.iter().find(clashes),
            }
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

    /// The resource at `uri`, with the values of its template's variables. It may be a withheld one.
    pub fn resource(&self, uri: &str) -> Option<(&Offer, Map<String, Value>)> {
        let exact = self.get(Interface::Resources, uri).filter(|offer| !offer.is_template());
        (exact.map(|offer| (offer, Map::new())))
            .or_else(|| most_precise(&self.templates, uri))
            .or_else(|| most_precise(&self.withheld, uri))
    }
}

fn most_precise<'a>(offers: &'a [Offer], uri: &str) -> Option<(&'a Offer, Map<String, Value>)> {
    let matching = offers.iter().filter_map(|offer| {
        let pattern = offer.item().uri.as_ref()?;
        Some((offer, pattern.matches(uri)?, pattern.precision()))
    });
    let (offer, variables, _) = matching.max_by(|one, other| one.2.cmp(&other.2))?;
    Some((offer, variables))
}
