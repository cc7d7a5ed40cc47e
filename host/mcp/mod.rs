//! The protocol. Only this module knows rmcp.

mod changes;
mod content;
mod handler;
mod paging;
mod rounds;
mod server;
pub mod stdio;
mod wire;
