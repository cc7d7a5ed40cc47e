//! A compiled plugin, whether it follows the contract or is a plain component.

use std::sync::atomic::AtomicU32;

use anyhow::Result;
use wasmtime::Store;
use wasmtime::component::{Component, Instance, InstancePre, Linker};

use super::clock::{FIRST_SLICE_TICKS, LATER_SLICE_TICKS};
use super::contract::Contract;
use super::plain::Plain;
use super::{Interface, Lists, Reply, Request, Stop, incompatible};
use crate::capabilities::State;

/// What a plugin may pass to the host in one go. `stopped` names this limit.
const MAX_TRANSFER_BYTES: usize = 64 << 20;

pub struct Code {
    ready: InstancePre<State>,
    kind: Kind,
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
        let ready = linker.instantiate_pre(component).map_err(incompatible::unlinkable)?;
        Ok(Self { ready, kind, slow_streak: 0.into() })
    }

    pub fn exports(&self, interface: Interface) -> bool {
        match &self.kind {
            Kind::Contract(contract) => contract.exports(interface),
            Kind::Plain(_) => interface == Interface::Tools,
        }
    }

    pub fn imports(&self) -> Vec<String> {
        let ty = self.ready.component().component_type();
        ty.imports(self.ready.engine()).map(|(name, _)| name.to_owned()).collect()
    }

    pub(super) fn new_store(&self, state: State) -> Store<State> {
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
        match &self.kind {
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
        match &self.kind {
            Kind::Contract(contract) => contract.call(store, instance, interface, request).await,
            Kind::Plain(plain) => plain.call(store, instance, request).await,
        }
    }
}
