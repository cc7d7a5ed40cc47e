use std::sync::Arc;

use super::settings::{Needs, PluginKeys, ServerKeys};
use super::sources::Sources;
use crate::capabilities::{Capability, Context, Effects, Findings, Unmet, remedy};

/// The sources that a plugin may ask, or else the refusal that it gets.
pub struct Grant(pub(super) Result<Arc<Sources>, String>);

impl Capability for Grant {
    type PluginKeys = PluginKeys;
    type ServerKeys = ServerKeys;
    type Needs = Needs;
    const SECRET_KEYS: &[&str] = &[];
    const IMPORTS: &[(&str, &str)] = &[("toolcrib:plugin/gpu", "gpu = true")];

    fn new(keys: PluginKeys, server: &ServerKeys, context: &Context) -> anyhow::Result<Self> {
        let sources = (keys.gpu == Some(true)).then(|| Sources::shared(&server.gpu));
        Ok(Self(sources.ok_or_else(|| {
            format!("This plugin may not query GPUs. {}", remedy(context.plugin, "gpu = true"))
        })))
    }

    /// Other machines are only read, and only those that the operator named.
    fn effects(&self) -> Effects {
        Effects { reads: self.0.is_ok(), writes: false, reaches_out: false, blocks: false }
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        vec![("queries", self.0.iter().map(|_| "GPUs".to_owned()).collect())]
    }

    fn unmet(&self, needs: Needs) -> Vec<Unmet> {
        let is_unmet = needs.gpu && self.0.is_err();
        Vec::from_iter(is_unmet.then(|| Unmet::new("to query GPUs", "gpu", "true")))
    }

    fn fingerprint(&self) -> String {
        self.0.is_ok().to_string()
    }

    async fn check(grants: Vec<&Self>) -> Findings {
        match grants.iter().find_map(|grant| grant.0.as_ref().ok()) {
            Some(sources) => sources.check().await,
            None => Findings::default(),
        }
    }
}
