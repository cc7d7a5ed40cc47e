//! Everything that a plugin can reach.
//!
//! Each capability is a folder with three parts: `settings` has its keys in the config, `grant` has
//! what one plugin may do, and `host` has its imports and its state for one call.

mod activity;
pub mod bindings;
mod denials;
mod list;
pub mod memory;
mod prints;
pub mod progress;
mod shape;
mod sockets;
mod state;

pub mod env;
pub mod files;
pub mod gpu;
pub mod http;

use wasmtime::component::Linker;

pub use self::activity::Activity;
pub use self::denials::{Denials, remedy};
pub use self::shape::{Access, Capability, Context, Effects, Findings, OwnFiles, Scope, Unmet};
pub use self::state::State;

list::capabilities!(files, env, http, gpu);

/// Links every capability for every plugin: grants are checked when a capability is used.
pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    Hosts::link(linker)?;
    progress::link(linker)?;
    sockets::link(linker)?;
    linker.instance("toolcrib:deferred/handover@0.1.0")?.func_wrap("hand-over", |mut store, ()| {
        store.data_mut().has_handed_over = true;
        Ok(())
    })
}
