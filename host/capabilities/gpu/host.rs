use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};

use super::{Grant, wit};
use crate::capabilities::{Scope, State};

pub struct Host(Arc<Grant>);

impl Host {
    pub fn new(grant: &Arc<Grant>, _: &Scope) -> Self {
        Self(grant.clone())
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl wit::Host for State {
    async fn query(&mut self, machine: Option<String>) -> Result<wit::Report, String> {
        let sources = self.hosts.gpu.0.0.clone();
        let sources = sources.inspect_err(|denial| self.scope.denials.note("gpu", denial))?;
        sources.query(machine.as_deref()).await
    }
}
