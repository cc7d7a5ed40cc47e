//! The Rust SDK as one file, for the host to embed. `cargo package` leaves out any folder that holds
//! a `Cargo.toml`, so the host can't include the SDK's own files.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::plugins::sorted_entries;

pub const NAME: &str = "sdk";
const SOURCES: &str = "plugins/sdk";
const PACK: &str = "plugins/prebuilt/sdk.pack";

pub fn pack() -> Result<()> {
    Ok(fs::write(PACK, packed(Path::new(SOURCES))?)?)
}

pub fn is_stale() -> Result<bool> {
    Ok(fs::read_to_string(PACK).ok() != Some(packed(Path::new(SOURCES))?))
}

/// For each file: a form feed, its path on a line, and its text.
fn packed(path: &Path) -> Result<String> {
    if path.is_dir() {
        return sorted_entries(path)?.iter().map(|entry| packed(entry)).collect();
    }
    let text = fs::read_to_string(path)?;
    ensure!(!text.contains('\x0c'), "{} holds a form feed", path.display());
    let name = path.strip_prefix(SOURCES)?.to_string_lossy().replace('\\', "/");
    Ok(format!("\x0c{name}\n{text}"))
}
