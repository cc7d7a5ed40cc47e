use std::collections::BTreeMap;

use super::Origin;
use crate::values::Template;

crate::keys::keys! {
    PluginKeys {
        /// The origins that it may send HTTP requests to.
        http: Vec<Origin>,
        /// Headers that the host adds to its requests, by origin. The plugin never sees them.
        headers: BTreeMap<Origin, BTreeMap<String, Template>>,
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Needs {
    pub http: Vec<String>,
}
