//! The host's side of one instance: its capabilities, and what every plugin gets without a grant.

use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::prints::Prints;
use super::{Grants, Hosts, Scope, memory};

/// The handles that one call may hold at once: streams, files, pollables and the like.
const MAX_HANDLES: usize = 10_000;
/// Making random bytes can't be interrupted, so one request for them stays short.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

pub struct State {
    pub hosts: Hosts,
    pub scope: Scope,
    pub memory: memory::Allowance,
    pub stderr: Prints,
    /// Whether the plugin has handed this call over to its deferred part.
    pub has_handed_over: bool,
    pub(super) table: ResourceTable,
    wasi: WasiCtx,
}

impl State {
    pub fn new(grants: &Grants, scope: Scope, memory: memory::Allowance) -> Self {
        let stderr = Prints::new(grants.plugin.clone());
        let mut wasi = WasiCtx::builder();
        wasi.stdout(Prints::new(grants.plugin.clone())).stderr(stderr.clone());
        wasi.max_random_size(MAX_RANDOM_BYTES);
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let hosts = Hosts::new(grants, &scope);
        Self { hosts, scope, memory, stderr, has_handed_over: false, table, wasi: wasi.build() }
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}
