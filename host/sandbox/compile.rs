//! From a plugin's bytes to machine code, by way of the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use anyhow::Result;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::Cache;
use super::functions::{self, Functions};

pub fn is_cached(engine: &Engine, cache: &Cache, digest: &str) -> bool {
    cache.has(&key(engine, digest))
}

pub fn cached(engine: &Engine, cache: &Cache, digest: &str) -> Option<Component> {
    let key = key(engine, digest);
    // Mapping a copy takes under a third of the time of reading the code into memory.
    #[cfg(unix)]
    if let Some(copy) = cache.private_copy(&key) {
        let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&copy));
        // SAFETY: as below, and nothing else can reach the copy to change it.
        if let Ok(component) = unsafe { Component::deserialize_file(engine, path) } {
            return Some(component);
        }
    }
    // SAFETY: only this user can write to the folder, no grant reaches it, and the checksum shows
    // that the entry is what the compiler gave.
    unsafe { Component::deserialize(engine, cache.read(&key)?) }.ok()
}

pub fn and_cache(engine: &Engine, cache: &Cache, digest: &str, wasm: &[u8]) -> Result<Component> {
    let key = key(engine, digest);
    let _lock = cache.lock(&key);
    if let Some(compiled_meanwhile) = cached(engine, cache, digest) {
        return Ok(compiled_meanwhile);
    }
    // With threads of its own, a small plugin doesn't queue behind a large one, and none stay idle.
    let threads = rayon::ThreadPoolBuilder::new().thread_name(|_| "compile".into()).build()?;
    let code = threads.install(|| compile(engine, cache, wasm))?;
    cache.write(&key, &code);
    // Mapped from a file, the pages that never run take no memory.
    match cached(engine, cache, digest) {
        Some(mapped) => Ok(mapped),
        // SAFETY: these bytes have just come from the compiler.
        None => Ok(unsafe { Component::deserialize(engine, code) }?),
    }
}

fn compile(engine: &Engine, cache: &Cache, wasm: &[u8]) -> Result<Vec<u8>> {
    if let Some(interpreter) = functions::interpreter(wasm) {
        let entry = format!("{interpreter}-{:016x}-2.functions", settings(engine));
        let functions = Arc::new(Functions::from_entry(&cache.read(&entry).unwrap_or_default()));
        let incremental = super::engine::incremental(functions.clone())?;
        if settings(&incremental) == settings(engine) {
            let code = incremental.precompile_component(wasm)?;
            functions.new_entry().inspect(|bytes| cache.write(&entry, bytes));
            return Ok(code);
        }
    }
    Ok(engine.precompile_component(wasm)?)
}

fn key(engine: &Engine, digest: &str) -> String {
    format!("{digest}-{:016x}.code", settings(engine))
}

fn settings(engine: &Engine) -> u64 {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    settings.finish()
}
