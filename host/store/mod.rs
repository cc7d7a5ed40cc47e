//! The plugins that have been added or fetched, each under its digest.
//!
//! Unlike the compile cache, it keeps what a config uses for good: a server starts offline from it.

mod configs;
mod download;
mod registry;
mod remote;
mod removed;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

pub use self::configs::{note_config, noted_configs};
pub use self::remote::Remote;
pub use self::removed::set_aside;
use crate::{drafts, platform};

const MAX_PLUGIN_BYTES: u64 = 256 << 20;

pub fn folder() -> Option<PathBuf> {
    Some(platform::data_folder()?.join("store"))
}

/// Where the plugin with this digest is, or would be. Whoever reads it checks the digest.
pub fn path(digest: &str) -> Result<PathBuf> {
    let folder = folder().context("there is no home folder to store it in")?;
    Ok(removed::take_back(folder.join(format!("{digest}.wasm"))))
}

/// A copy that isn't in the store until it is `put` there.
pub fn draft(wasm: &[u8]) -> Result<NamedTempFile> {
    let write = || {
        let mut draft = drafts::new_in(&make_folder()?)?;
        draft.write_all(wasm)?;
        draft.as_file().sync_all()?;
        anyhow::Ok(draft)
    };
    write().context("can't store the plugin")
}

pub fn put(digest: &str, draft: NamedTempFile) -> Result<()> {
    draft.persist(path(digest)?).map(drop).context("can't store the plugin")
}

pub fn forget(digest: &str) {
    let _ = path(digest).map(fs::remove_file);
}

/// Downloads and stores the plugin with this digest, and nothing else.
pub async fn fetch(remote: &Remote, digest: &str) -> Result<()> {
    tracing::info!("fetching {remote}");
    let (wasm, digest) = (remote.download(Some(digest), &|_, _| {}).await?, digest.to_owned());
    let keep = move || {
        let found = sha256(&wasm);
        ensure!(found == digest, "its sha256 is {found}, but the config pins {digest}");
        put(&digest, draft(&wasm)?)
    };
    tokio::task::spawn_blocking(keep).await?
}

/// Makes this user's commands that change the store or a config take turns.
pub fn lock() -> Result<File> {
    let file = File::create(make_folder()?.join(".lock")).context("can't lock the store")?;
    file.lock().context("can't lock the store")?;
    Ok(file)
}

fn make_folder() -> Result<PathBuf> {
    let folder = folder().context("there is no home folder for the store")?;
    platform::make_private_folder(&folder)
        .with_context(|| format!("can't use the store {}", folder.display()))?;
    Ok(folder)
}

pub fn read_plugin(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let file = path.metadata()?;
        ensure!(file.is_file(), "it isn't a file");
        check_size(file.len())?;
        Ok(fs::read(path)?)
    };
    read().with_context(|| format!("can't read {}", path.display()))
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_PLUGIN_BYTES, "it is over the limit of 256 MiB");
    Ok(())
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
