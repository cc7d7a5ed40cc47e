//! One version of one plugin: its digest, its listing and, once it is called, its code.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::listing::Listing;
use crate::capabilities::memory::Allowance;
use crate::capabilities::{Access, Grants, Scope};
use crate::config::{PluginConfig, Source};
use crate::platform::Stamp;
use crate::principal::Principal;
use crate::sandbox::{self, CACHE, Code, Job, Lists, binary};
use crate::store::{self, sha256};

const LISTING_TIME: Duration = Duration::from_secs(10);
const LISTING_MEMORY_BYTES: u64 = 512 << 20;

/// Small and large plugins queue apart, so that a slow compile never holds up a quick one.
static SMALL_COMPILES: Semaphore = Semaphore::const_new(4);
static LARGE_COMPILES: Semaphore = Semaphore::const_new(2);
const LARGE_BYTES: u64 = 4 << 20;
static READS: Semaphore = Semaphore::const_new(4);

/// Work that starts when it is first awaited, and then goes on even if its caller gives up.
pub type Lazy<T> = Shared<BoxFuture<'static, Result<Arc<T>, String>>>;

fn lazy<T: Send + Sync + 'static>(
    work: impl Future<Output = Result<Arc<T>>> + Send + 'static,
) -> Lazy<T> {
    let run = async {
        // The first poll is made here, so that whatever it hands to other threads starts at once.
        let mut work = Box::pin(work);
        match futures::poll!(&mut work) {
            Poll::Ready(result) => result,
            Poll::Pending => tokio::spawn(work).await?,
        }
    };
    run.map(|result| result.map_err(|error| format!("{error:#}"))).boxed().shared()
}

pub struct Build {
    pub digest: String,
    pub listing: Listing,
    pub code: Lazy<Code>,
    /// The part that it may hand a call over to.
    pub deferred: Lazy<Code>,
}

#[derive(PartialEq)]
enum Part {
    Main,
    Deferred,
}

impl Build {
    /// With `compile_now`, the build isn't ready until a call to it would need no compiling.
    pub fn load(plugin: Arc<PluginConfig>, compile_now: bool) -> Lazy<Self> {
        lazy(async move {
            let digest = fetch_if_lacking(&plugin).await?;
            if let Some(pin) = &plugin.sha256 {
                ensure!(digest == pin.0, "its sha256 is {digest}, but the config pins {}", pin.0);
            }
            let [code, deferred] = [Part::Main, Part::Deferred]
                .map(|part| lazy(load_code(plugin.source.clone(), digest.clone(), part)));
            let listing = match known_listing(&plugin.source, &digest) {
                Some(listing) => listing,
                None => vet_and_cache(list(&plugin.name, &code).await?, &digest).await?,
            };
            if compile_now {
                code.clone().await.map_err(|error| anyhow!(error))?;
            }
            Ok(Arc::new(Self { digest, listing, code, deferred }))
        })
    }

    /// Compiles the plugin, unless the cache has its code.
    pub async fn cache_code(&self) -> Result<(), String> {
        let digest = self.digest.clone();
        if self.code.peek().is_none()
            && spawn_blocking(move || sandbox::is_cached(&digest)).await.unwrap_or(false)
        {
            return Ok(());
        }
        self.code.clone().await.map(drop)
    }
}

/// The listing, if it can be had without running the plugin.
fn known_listing(source: &Source, digest: &str) -> Option<Listing> {
    if let Source::Bundled(bundled) = source
        && let Ok((recorded_for, listing)) = serde_json::from_str::<(&str, _)>(bundled.listing)
        && recorded_for == digest
    {
        return Some(listing);
    }
    serde_json::from_slice(&CACHE.read(&listing_key(digest)?)?).ok()
}

/// The rules that vet a listing change between builds of one version, so a binary trusts only its own.
fn listing_key(digest: &str) -> Option<String> {
    static BINARY: LazyLock<Option<String>> = LazyLock::new(|| {
        // Unlike its path, this still leads to the running binary after an upgrade.
        let running = Stamp::of(Path::new("/proc/self/exe"));
        let stamp = running.or_else(|| Stamp::of(&std::env::current_exe().ok()?))?;
        Some(sha256(format!("{stamp:?}").as_bytes())[..16].to_owned())
    });
    Some(format!("{digest}-{}.listing", BINARY.as_ref()?))
}

async fn list(plugin: &str, code: &Lazy<Code>) -> Result<Lists> {
    let job = Job {
        grants: Arc::new(Grants::none(plugin)),
        scope: Scope::new(Principal::Local, Access::ReadOnly, None),
        timeout: LISTING_TIME,
        memory: Allowance::outside_the_total(LISTING_MEMORY_BYTES),
        turn: None,
    };
    let code = code.clone().await.map_err(|error| anyhow!(error))?;
    sandbox::list(code, job).await.context("while listing its tools")
}

async fn vet_and_cache(lists: Lists, digest: &str) -> Result<Listing> {
    let key = listing_key(digest);
    spawn_blocking(move || {
        let listing = Listing::parse(lists)?;
        if let Some(key) = key {
            CACHE.write(&key, &serde_json::to_vec(&listing)?);
        }
        Ok(listing)
    })
    .await?
}

/// The plugin's digest. A remote one is fetched if its stored copy is missing or damaged.
async fn fetch_if_lacking(plugin: &PluginConfig) -> Result<String> {
    let found = digest(&plugin.source).await;
    match (&plugin.source, &plugin.sha256) {
        (Source::Remote(remote, _), Some(pin)) if found.as_ref().ok() != Some(&pin.0) => {
            let fetched = store::fetch(remote, &pin.0).await;
            fetched.map_err(|error| anyhow!("{error:#}. `toolcrib check` tries again"))?;
            Ok(pin.0.clone())
        }
        _ => found,
    }
}

async fn digest(source: &Source) -> Result<String> {
    let path = match source {
        Source::Bundled(bundled) => return Ok(bundled.digest.to_owned()),
        Source::File(path) | Source::Remote(_, path) => path.clone(),
    };
    if let Some(digest) = CACHE.recall(&path) {
        return Ok(digest);
    }
    when_free(&READS, move || CACHE.examine(&path, || Ok(sha256(&store::read_plugin(&path)?))))
        .await
}

async fn load_code(source: Source, digest: String, part: Part) -> Result<Arc<Code>> {
    let key = if part == Part::Main { digest.clone() } else { format!("{digest}-deferred") };
    // Cached code is loaded in no time, and mustn't wait behind compiles.
    let cached_key = key.clone();
    if let Some(code) = spawn_blocking(move || sandbox::load_cached(&cached_key)).await?? {
        return Ok(code);
    }
    when_free(queue(&source), move || {
        let wasm = read(&source)?;
        ensure!(sha256(&wasm) == digest, "its file changed while it was being loaded; try again");
        if part == Part::Main {
            return sandbox::compile(&key, &wasm);
        }
        sandbox::compile(&key, binary::vet(&wasm)?.deferred)
            .context("in its `toolcrib:deferred` section")
    })
    .await
}

fn queue(source: &Source) -> &'static Semaphore {
    let bytes = source.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
    if bytes > LARGE_BYTES { &LARGE_COMPILES } else { &SMALL_COMPILES }
}

async fn when_free<T: Send + 'static>(
    queue: &Semaphore,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let _turn = queue.acquire().await?;
    spawn_blocking(work).await?
}

fn read(source: &Source) -> Result<Cow<'static, [u8]>> {
    match source {
        Source::Bundled(bundled) => Ok(bundled.wasm.into()),
        Source::File(path) | Source::Remote(_, path) => Ok(store::read_plugin(path)?.into()),
    }
}
