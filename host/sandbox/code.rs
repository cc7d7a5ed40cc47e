//! A compiled plugin, whether it follows the contract or is a plain component.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use anyhow::Result;
use wasmtime::Store;
use wasmtime::component::{Component, Instance, InstancePre, Linker};

use super::clock::{FIRST_SLICE_TICKS, LATER_SLICE_TICKS};
use super::contract::Contract;
use super::plain::Plain;
use super::unfit;
use crate::capabilities::State;
pub use crate::capabilities::bindings::toolcrib::plugin::types::{
    Content, Questions, Reply, Request, Stop,
};

/// What a plugin may pass to the host in one go. `failure` names this limit.
const MAX_TRANSFER_BYTES: usize = 64 << 20;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Interface {
    Tools,
    Resources,
    Prompts,
    Completions,
}

impl Interface {
    pub(super) const ALL: [Self; 4] =
        [Self::Tools, Self::Resources, Self::Prompts, Self::Completions];

    pub fn noun(self) -> &'static str {
        self.names().0.trim_end_matches('s')
    }

    /// Its name in the WIT, then those of the functions that list and that use what it offers.
    pub(super) fn names(self) -> (&'static str, Option<&'static str>, &'static str) {
        match self {
            Self::Tools => ("tools", Some("list-tools"), "call-tool"),
            Self::Resources => ("resources", Some("list-resources"), "read-resource"),
            Self::Prompts => ("prompts", Some("list-prompts"), "get-prompt"),
            Self::Completions => ("completions", None, "complete"),
        }
    }
}

/// A plugin's answers to the `list-` functions that it exports, as JSON.
#[derive(Clone, Default)]
pub struct Lists {
    pub tools: Option<String>,
    pub resources: Option<String>,
    pub prompts: Option<String>,
    /// Why some of a plain component's functions aren't among the tools.
    pub skipped: Vec<String>,
}

pub struct Code {
    ready: InstancePre<State>,
    kind: Arc<Kind>,
    is_for_listing: bool,
    /// How many calls in a row have had to leave the protocol's thread.
    pub(super) slow_streak: AtomicU32,
}

enum Kind {
    Contract(Contract),
    Plain(Plain),
}

impl Code {
    /// `docs` is the component's `package-docs` section, which only a plain one has use for.
    pub(super) fn new(component: &Component, linker: &Linker<State>, docs: &[u8]) -> Result<Self> {
        let kind = match Contract::is_claimed_by(component) {
            true => Kind::Contract(Contract::new(component)?),
            false => Kind::Plain(Plain::new(component, docs)?),
        };
        let ready = linker.instantiate_pre(component).map_err(unfit::unlinkable)?;
        Ok(Self { ready, kind: kind.into(), is_for_listing: false, slow_streak: 0.into() })
    }

    /// The same code, with instances that don't wait for memory, so a busy server can still load it.
    pub(super) fn for_listing(&self) -> Self {
        let (ready, kind) = (self.ready.clone(), self.kind.clone());
        Self { ready, kind, is_for_listing: true, slow_streak: 0.into() }
    }

    pub fn exports(&self, interface: Interface) -> bool {
        match &*self.kind {
            Kind::Contract(contract) => contract.exports(interface),
            Kind::Plain(_) => interface == Interface::Tools,
        }
    }

    pub fn imports(&self) -> Vec<String> {
        let ty = self.ready.component().component_type();
        ty.imports(self.ready.engine()).map(|(name, _)| name.to_owned()).collect()
    }

    pub(super) fn new_store(&self, mut state: State) -> Store<State> {
        if self.is_for_listing {
            state.memory.leave_out_of_total();
        }
        let mut store = Store::new(self.ready.engine(), state);
        store.limiter_async(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        store.set_epoch_deadline(FIRST_SLICE_TICKS);
        store.epoch_deadline_async_yield_and_update(LATER_SLICE_TICKS);
        store
    }

    pub(super) async fn start(&self, store: &mut Store<State>) -> Result<Instance> {
        Ok(self.ready.instantiate_async(store).await?)
    }

    /// A plain component is started for this too, so one that can't start never replaces one that can.
    pub(super) async fn list(&self, store: &mut Store<State>, instance: Instance) -> Result<Lists> {
        match &*self.kind {
            Kind::Contract(contract) => contract.list(store, instance).await,
            Kind::Plain(plain) => Ok(plain.lists.clone()),
        }
    }

    pub(super) async fn call(
        &self,
        store: &mut Store<State>,
        instance: Instance,
        interface: Interface,
        request: &Request,
    ) -> Result<Result<Reply, Stop>> {
        match &*self.kind {
            Kind::Contract(contract) => contract.call(store, instance, interface, request).await,
            Kind::Plain(plain) => plain.call(store, instance, request).await,
        }
    }
}
