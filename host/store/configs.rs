//! The configs that `add` has edited. They share the store, so `remove` in one must spare the others.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{folder, make_folder, sha256};

const FOLDER: &str = "configs";

/// Each has a file of its own, so a kill in the middle of this loses no other.
pub fn note_config(config: &Path) -> Result<()> {
    let (notes, config) = (make_folder()?.join(FOLDER), config.to_string_lossy());
    let note = notes.join(sha256(config.as_bytes()));
    if fs::read_to_string(&note).is_ok_and(|noted| noted == config) {
        return Ok(());
    }
    let written = fs::create_dir_all(&notes).and_then(|()| fs::write(note, &*config));
    written.context("can't write to the store")
}

/// Those that still exist.
pub fn noted_configs() -> impl Iterator<Item = PathBuf> {
    let notes = folder().and_then(|store| store.join(FOLDER).read_dir().ok());
    let noted = |note: fs::DirEntry| fs::read_to_string(note.path()).ok().map(PathBuf::from);
    notes.into_iter().flatten().flatten().filter_map(noted).filter(|config| config.exists())
}
