//! Tells a client what a reload changed.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};

use crate::catalog::{Catalog, Index, Interface, LiveCatalog, Offer};

/// The resources that one client follows.
pub type Subscriptions = Mutex<BTreeSet<String>>;

/// Sends a notification for each change after `seen`, for as long as it is polled.
pub async fn announce<Sent: Future>(
    catalogs: &LiveCatalog,
    mut seen: Arc<Catalog>,
    subscriptions: &Subscriptions,
    send: impl Fn(ServerNotification) -> Sent,
) {
    loop {
        let now = catalogs.after(&seen).await;
        let (old, new) = tokio::join!(seen.index(), now.index());
        let notifications = differences(old, new, &subscriptions.lock().unwrap());
        for notification in notifications {
            send(notification).await;
        }
        seen = now;
    }
}

fn differences(
    old: &Index,
    new: &Index,
    subscriptions: &BTreeSet<String>,
) -> Vec<ServerNotification> {
    let lists: [(_, ServerNotification); 3] = [
        (Interface::Tools, ToolListChangedNotification::default().into()),
        (Interface::Resources, ResourceListChangedNotification::default().into()),
        (Interface::Prompts, PromptListChangedNotification::default().into()),
    ];
    let lists = lists.into_iter().filter(|&(interface, _)| {
        !old.list(interface).map(version).eq(new.list(interface).map(version))
    });
    let resources = subscriptions.iter().filter(|uri| {
        let [old, new] =
            [old, new].map(|index| index.resource(uri).map(|(offer, _)| version(offer)));
        old != new
    });
    let updated = resources.map(|uri| {
        ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()
    });
    lists.map(|(_, notification)| notification).chain(updated).collect()
}

/// What an offer's description and contents follow from.
fn version(offer: &Offer) -> impl PartialEq {
    (&offer.key, &offer.plugin.build.digest, &offer.plugin.config)
}
