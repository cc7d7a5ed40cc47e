//! `NAME.json` beside each bundled plugin: what it lists, so that a first start needn't compile it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

pub fn beside(wasm: &Path) -> PathBuf {
    wasm.with_extension("json")
}

/// The file names the build that it came from. A test compares the rest with what that build says.
pub fn is_stale(wasm: &Path) -> Result<bool> {
    let digest = hex::encode(Sha256::digest(fs::read(wasm)?));
    Ok(!fs::read_to_string(beside(wasm)).is_ok_and(|lists| lists.contains(&digest)))
}

/// Asks the plugin, through toolcrib's debug build.
pub fn of(wasm: &Path, target_dir: &Path) -> Result<Vec<u8>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--package", "toolcrib", "--", "inspect", "--lists"]).arg(wasm);
    // These describe xtask. Some build scripts watch them, and would run again.
    for (name, _) in env::vars_os() {
        let starts = |prefix: &str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if starts("CARGO_PKG_") || starts("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    // The tests' cache, so that they needn't compile the plugin again.
    cargo.env("XDG_CACHE_HOME", std::path::absolute(target_dir.join("tmp/cache"))?);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "toolcrib couldn't list {}", wasm.display());
    Ok(output.stdout)
}
