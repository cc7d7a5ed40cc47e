//! Sockets: linked, because some languages import them unasked, and always denied.

use wasmtime::Result;
use wasmtime::component::Linker;
use wasmtime_wasi::p2::bindings::sockets::{ip_name_lookup, tcp_create_socket, udp_create_socket};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsCtxView, WasiSocketsView};

use super::State;

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    tcp_create_socket::add_to_linker::<_, WasiSockets>(linker, noting_denial)?;
    udp_create_socket::add_to_linker::<_, WasiSockets>(linker, noting_denial)?;
    ip_name_lookup::add_to_linker::<_, WasiSockets>(linker, noting_denial)
}

fn noting_denial(state: &mut State) -> WasiSocketsCtxView<'_> {
    let denial = "Plugins can't open sockets or look up names, and no grant allows it.";
    state.scope.denials.note("socket", denial);
    state.sockets()
}
