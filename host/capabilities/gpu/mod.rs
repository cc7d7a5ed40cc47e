//! GPUs, through our `gpu` import: facts from this machine, SSH hosts and Prometheus, in one shape.

mod clean;
mod dcgm;
mod facts;
mod helper;
mod local;
mod nvml;
mod os;
mod prometheus;
mod settings;
mod smi;
mod sources;
mod ssh;

use wasmtime::component::{HasSelf, Linker};

pub use self::helper::run as run_nvml_helper;
pub use self::settings::Settings;
pub use self::sources::Sources;
use super::bindings::toolcrib::plugin::gpu as wit;
use super::{State, remedy};

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl wit::Host for State {
    async fn query(&mut self, machine: Option<String>) -> Result<wit::Report, String> {
        let Some(sources) = self.grants.gpu.clone() else {
            let remedy = remedy(&self.grants.plugin, "gpu = true");
            let denial = format!("This plugin may not query GPUs. {remedy}");
            self.denials.note("gpu", &denial);
            return Err(denial);
        };
        sources.query(machine.as_deref()).await
    }
}
