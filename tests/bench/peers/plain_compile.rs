//! Compiles a component with wasmtime's defaults, and prints the seconds that took. It belongs to
//! toolcrib's package so that both use one build of Cranelift.

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let wasm = std::fs::read(std::env::args_os().nth(1).context("which file?")?)?;
    let started = std::time::Instant::now();
    wasmtime::component::Component::from_binary(&wasmtime::Engine::default(), &wasm)?;
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}
