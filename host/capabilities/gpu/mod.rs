//! GPUs, through our `gpu` import.

use wasmtime::component::{HasSelf, Linker};

use super::bindings::toolcrib::plugin::gpu as wit;
use super::{State, remedy};

#[derive(Clone, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

pub struct Sources;

impl Sources {
    pub fn new(_settings: &Settings) -> Self {
        Self
    }
}

pub fn run_nvml_helper() -> anyhow::Result<()> {
    anyhow::bail!("no GPU source is built in yet")
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl wit::Host for State {
    async fn query(&mut self, _machine: Option<String>) -> Result<wit::Report, String> {
        if self.grants.gpu.is_none() {
            let remedy = remedy(&self.grants.plugin, "gpu = true");
            let denial = format!("This plugin may not query GPUs. {remedy}");
            self.denials.note(&denial);
            return Err(denial);
        }
        Err("no GPU source is built in yet".into())
    }
}
