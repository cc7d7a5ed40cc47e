//! What a file would offer as a plugin. Nothing is granted to it, and no config is read.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::build::Build;
use super::listing::{Needs, Requirement};
use super::offer::{Offer, Plugin};
use crate::capabilities::Grants;
use crate::config::PluginConfig;

pub struct Preview {
    /// Those that wait for a grant too.
    pub offers: Vec<Offer>,
    /// Why other items would be left out.
    pub problems: Vec<String>,
    /// `None` when neither the plugin nor any of its items says.
    pub needs: Option<Needs>,
    pub imports: Vec<String>,
    pub digest: String,
}

impl Preview {
    pub async fn of(name: &str, file: &Path) -> Result<Self> {
        let config = Arc::new(PluginConfig::ungranted(name, file)?);
        let build = Build::load(config.clone(), false).await.map_err(Error::msg)?;
        let imports = build.code.clone().await.map_err(Error::msg)?.imports();
        let mut needs = build.listing.needs.clone();
        for requirement in build.listing.items.iter().flat_map(|(_, item)| &item.requires) {
            let needs = needs.get_or_insert_default();
            match requirement {
                Requirement::Read => needs.read = true,
                Requirement::Write => needs.write = true,
                Requirement::Gpu => needs.gpu = true,
            }
        }
        let (digest, grants) = (build.digest.clone(), Arc::new(Grants::none(name)));
        let plugin = Arc::new(Plugin { config, grants, build, write_turn: Arc::default() });
        let (offers, problems) = plugin.named_offers();
        Ok(Self { offers, problems, needs, imports, digest })
    }
}
