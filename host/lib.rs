//! toolcrib: an MCP server whose tools are sandboxed WebAssembly plugins.
//!
//! A call flows one way: `mcp` → `call` → `sandbox` → plugin → `capabilities`.

mod audit;
mod call;
mod capabilities;
mod catalog;
mod cli;
mod config;
mod drafts;
mod json;
mod keys;
mod logging;
mod mcp;
mod net;
mod numbers;
mod platform;
mod principal;
mod sandbox;
mod signals;
mod store;
mod text;
mod values;

pub use self::cli::run;

/// What the fuzzers call. None of it is a stable interface.
#[doc(hidden)]
pub mod parsers {
    pub use crate::capabilities::files::pattern;
    pub use crate::capabilities::gpu::{Destination, dcgm, smi, wit as gpu};
    pub use crate::capabilities::http::origin;
    pub use crate::catalog::{Schema, UriPattern};
    pub use crate::mcp::{http::Address, wire};
    pub use crate::numbers::{mark, marked, parse_exactly};
    pub use crate::sandbox::{Docs, binary};
    pub use crate::values::{Memory, Template, Timeout};
    pub use crate::{audit::Secrets, config::Digest, store::Remote};
}
