//! Everything that a plugin can reach. Each capability has its settings, its linking and its state
//! for one call.

pub mod bindings;
mod config_store;
mod denials;
mod env;
pub mod files;
pub mod gpu;
pub mod http;
pub mod memory;
mod prints;
pub mod progress;
mod sockets;

use std::sync::Arc;

use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub use self::denials::{Denials, remedy};
use self::files::OwnFiles;
use self::prints::Prints;
use crate::config::PluginConfig;

/// The handles that one call may hold at once: streams, files, pollables and the like.
const MAX_HANDLES: usize = 10_000;
/// Making random bytes can't be interrupted, so one request for them stays short.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// What the operator granted one plugin.
pub struct Grants {
    pub plugin: Arc<str>,
    pub files: Arc<files::Grant>,
    pub gpu: Option<Arc<gpu::Sources>>,
    pub env: Vec<(String, String)>,
    pub http: http::Grant,
}

impl Grants {
    pub fn new(config: &PluginConfig, own_files: &OwnFiles, gpus: &Arc<gpu::Sources>) -> Self {
        Self {
            plugin: config.name.as_str().into(),
            files: files::Grant::new(&config.name, &config.files, own_files).into(),
            gpu: config.gpu.then(|| gpus.clone()),
            env: config.env.clone(),
            http: config.http.clone(),
        }
    }

    pub fn none(plugin: &str) -> Self {
        let files = files::Grant::new(plugin, &Default::default(), &Default::default()).into();
        Self { plugin: plugin.into(), files, gpu: None, env: Vec::new(), http: Default::default() }
    }

    pub fn is_empty(&self) -> bool {
        !self.files.can_read()
            && self.gpu.is_none()
            && self.env.is_empty()
            && !self.reaches_network()
    }

    /// Whether the plugin can reach, and so perhaps change, something beyond this machine.
    pub fn reaches_network(&self) -> bool {
        !self.http.origins.is_empty()
    }

    /// Whether a host call may block its thread, as reading a file does.
    pub fn may_block(&self) -> bool {
        self.files.can_read()
    }
}

/// Whether a call keeps its plugin's write grants.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

/// The host's side of one instance.
pub struct State {
    pub grants: Arc<Grants>,
    pub denials: Denials,
    pub memory: memory::Allowance,
    pub stderr: Prints,
    pub read_environment: bool,
    table: ResourceTable,
    wasi: WasiCtx,
    files: files::State,
    http: http::State,
    progress: Option<progress::Listener>,
}

impl State {
    pub fn new(
        grants: Arc<Grants>,
        access: Access,
        memory_bytes: u64,
        denials: Denials,
        progress: Option<progress::Listener>,
        activity: Option<Arc<files::Activity>>,
    ) -> Self {
        let stderr = Prints::new(grants.plugin.clone());
        let mut wasi = WasiCtx::builder();
        wasi.stdout(Prints::new(grants.plugin.clone())).stderr(stderr.clone());
        wasi.max_random_size(MAX_RANDOM_BYTES);
        sockets::deny(&mut wasi);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            files: files::State::new(access, activity),
            http: http::State::new(&grants, &denials),
            memory: memory::Allowance::new(memory_bytes),
            wasi: wasi.build(),
            read_environment: false,
            grants,
            denials,
            stderr,
            table,
            progress,
        }
    }

    /// For an instance that was started before its call came.
    pub fn report_to(&mut self, denials: Denials, progress: Option<progress::Listener>) {
        self.http = http::State::new(&self.grants, &denials);
        (self.denials, self.progress) = (denials, progress);
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// Links every capability for every plugin: grants are checked when a capability is used.
pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    config_store::link(linker)?;
    env::link(linker)?;
    files::link(linker)?;
    gpu::link(linker)?;
    http::link(linker)?;
    progress::link(linker)?;
    sockets::link(linker)
}
