//! The protocol. Only this module knows rmcp.

mod changes;
mod content;
mod handler;
pub mod http;
mod paging;
mod rounds;
mod server;
pub mod stdio;
pub mod wire;
