//! Compiles plugins and runs them. Only this module and `capabilities` know wasmtime.

pub mod binary;
mod cache;
mod clock;
mod code;
mod compile;
mod contract;
mod engine;
mod engine_errors;
mod functions;
mod incompatible;
mod interface;
mod plain;
mod run;
mod stopped;
mod turn;

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use tokio::sync::Semaphore;
use wasmtime::Engine;
use wasmtime::component::Linker;

pub use self::cache::Cache;
use self::clock::Clock;
pub use self::code::Code;
use self::contract::Contract;
pub use self::interface::{Content, Interface, Lists, Questions, Reply, Request, Stop};
pub use self::plain::Docs;
pub use self::run::Job;
pub use self::stopped::Stopped;
pub use self::turn::Turn;
use crate::capabilities::{self, State};

pub static CACHE: LazyLock<Cache> = LazyLock::new(Cache::open);

static CALLS: Semaphore = Semaphore::const_new(engine::MAX_CALLS as usize);
static LISTINGS: Semaphore = Semaphore::const_new(engine::MAX_LISTINGS as usize);

// What all plugins share. Each is made when it is first needed, so listing from the cache skips them,
// and one thread can load a plugin's code while another makes the linker.
static ENGINE: LazyLock<Result<Engine>> = LazyLock::new(|| Ok(engine::new()?));
static CLOCK: LazyLock<Result<Clock>> = LazyLock::new(|| Ok(Clock::new(ready(&ENGINE)?.clone())?));
static LINKER: LazyLock<Result<Linker<State>>> = LazyLock::new(|| {
    let mut linker = Linker::new(ready(&ENGINE)?);
    capabilities::link(&mut linker)?;
    Ok(linker)
});

fn ready<T>(part: &Result<T>) -> Result<&T> {
    part.as_ref().map_err(|error| anyhow!("the sandbox can't start: {error:#}"))
}

/// Readies the sandbox on another thread, while this one reads the config and shakes hands.
pub fn warm_up() {
    let _ = std::thread::Builder::new().spawn(|| (ready(&LINKER), ready(&CLOCK)));
}

/// The code of the plugin with this digest, if it is in the cache. Blocks.
pub fn load_cached(digest: &str) -> Result<Option<Arc<Code>>> {
    let Some(component) = compile::cached(ready(&ENGINE)?, &CACHE, digest) else { return Ok(None) };
    let docs = match Contract::is_claimed_by(&component) {
        true => Some(Vec::new()),
        false => CACHE.read(&docs_key(digest)),
    };
    docs.map(|docs| Ok(Arc::new(Code::new(&component, ready(&LINKER)?, &docs)?))).transpose()
}

/// Whether the cache has intact code for the plugin with this digest. Blocks.
pub fn is_cached(digest: &str) -> bool {
    ready(&ENGINE).is_ok_and(|engine| compile::is_cached(engine, &CACHE, digest))
}

/// Blocks, perhaps for seconds.
pub fn compile(digest: &str, wasm: &[u8]) -> Result<Arc<Code>> {
    let docs = binary::vet(wasm)?.docs;
    let component = compile::and_cache(ready(&ENGINE)?, &CACHE, digest, wasm)
        .map_err(incompatible::uncompilable)?;
    if !Contract::is_claimed_by(&component) {
        CACHE.write(&docs_key(digest), docs);
    }
    Ok(Arc::new(Code::new(&component, ready(&LINKER)?, docs)?))
}

/// Compiled code keeps no doc comments, so a plain component's are cached beside it.
fn docs_key(digest: &str) -> String {
    format!("{digest}.docs")
}

/// Asks a plugin what it offers.
pub async fn list(code: Arc<Code>, job: Job) -> Result<Lists, Stopped> {
    run::run(&LISTINGS, code, job, |code, store, instance| Box::pin(code.list(store, instance)))
        .await
}

/// How a call ended, if the plugin wasn't stopped.
pub struct Finished {
    pub outcome: Result<Reply, Stop>,
    pub read_environment: bool,
    pub has_handed_over: bool,
}

pub async fn call(
    code: Arc<Code>,
    job: Job,
    interface: Interface,
    request: Request,
) -> Result<Finished, Stopped> {
    run::run(&CALLS, code, job, move |code, store, instance| {
        Box::pin(async move {
            let outcome = code.call(store, instance, interface, &request).await?;
            let &State { ref hosts, has_handed_over, .. } = store.data();
            Ok(Finished { outcome, read_environment: hosts.env.was_read, has_handed_over })
        })
    })
    .await
}
