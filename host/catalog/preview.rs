//! What a file would offer as a plugin. Nothing is granted to it, and no config is read.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::build::Build;
use super::offer::{Offer, Plugin};
use crate::capabilities::Unmet;
use crate::config::PluginConfig;

pub struct Preview {
    /// These include the items that would be served only with a grant.
    pub offers: Vec<Offer>,
    /// Why other items would be left out.
    pub problems: Vec<String>,
    /// `None` when neither the plugin nor any of its items says.
    pub needs: Option<Vec<Unmet>>,
    pub imports: Vec<String>,
    pub build: Arc<Build>,
}

impl Preview {
    pub async fn of(name: &str, file: &Path) -> Result<Self> {
        let config = Arc::new(PluginConfig::ungranted(name, file)?);
        let build = Build::load(config.clone(), false).await.map_err(Error::msg)?;
        let imports = build.code.clone().await.map_err(Error::msg)?.imports();
        let mut needs = build.listing.needs.clone().filter(|needs| needs.is_object());
        for name in build.listing.items.iter().flat_map(|(_, item)| &item.requires) {
            if let Some(needs) = needs.get_or_insert(serde_json::json!({})).as_object_mut() {
                needs.insert(name.clone(), true.into());
            }
        }
        let needs = needs.map(|needs| config.grants.unmet(&needs)).transpose()?;
        let plugin = Arc::new(Plugin { config, build: build.clone(), write_turn: Arc::default() });
        let (offers, problems) = plugin.named_offers();
        Ok(Self { offers, problems, needs, imports, build })
    }
}
