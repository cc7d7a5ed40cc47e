//! toolcrib: an MCP server whose tools are sandboxed WebAssembly plugins.
//!
//! A call flows one way: `mcp` → `catalog` → `sandbox` → plugin → `capabilities`.

mod audit;
mod capabilities;
mod catalog;
mod cli;
mod config;
mod drafts;
mod json;
mod logging;
mod mcp;
mod net;
mod numbers;
mod platform;
mod sandbox;
mod signals;
mod store;
mod text;

fn main() -> std::process::ExitCode {
    cli::run()
}
