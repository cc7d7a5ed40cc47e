//! From a plugin's bytes to machine code, by way of the cache.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::Cache;

pub fn cached(engine: &Engine, cache: &Cache, digest: &str) -> Option<Component> {
    let path = cache.verified_path(&key(engine, digest))?;
    // SAFETY: only this user can write to the folder, no grant reaches it, the checksum shows that
    // the file is what `serialize` gave, and entries are never changed in place.
    unsafe { Component::deserialize_file(engine, path) }.ok()
}

pub fn and_cache(engine: &Engine, cache: &Cache, digest: &str, wasm: &[u8]) -> Result<Component> {
    let key = key(engine, digest);
    let _lock = cache.lock(&key);
    if let Some(compiled_meanwhile) = cached(engine, cache, digest) {
        return Ok(compiled_meanwhile);
    }
    // With threads of its own, a small plugin doesn't queue behind a large one, and none stay idle.
    let threads = rayon::ThreadPoolBuilder::new().thread_name(|_| "compile".into()).build()?;
    let compiled = threads.install(|| Component::from_binary(engine, wasm))?;
    cache.write(&key, &compiled.serialize()?);
    // Mapped from the file, its pages are shared with other servers.
    Ok(cached(engine, cache, digest).unwrap_or(compiled))
}

fn key(engine: &Engine, digest: &str) -> String {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    format!("{digest}-{:016x}.code", settings.finish())
}
