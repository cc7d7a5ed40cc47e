//! Folders, through `wasi:filesystem`.

use std::path::PathBuf;

use wasmtime::component::Linker;

use super::Access;

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<String>,
    pub reveal: Vec<String>,
}

/// toolcrib's own files and folders, which no grant reaches.
#[allow(dead_code)]
#[derive(Default)]
pub struct OwnFiles {
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
}

pub struct Grant {
    settings: Settings,
}

impl Grant {
    pub fn new(_plugin: &str, settings: &Settings, _own: &OwnFiles) -> Self {
        Self { settings: settings.clone() }
    }

    pub fn can_read(&self) -> bool {
        !self.settings.read.is_empty() || self.can_write()
    }

    pub fn can_write(&self) -> bool {
        !self.settings.write.is_empty()
    }

    /// What the operator should hear about, such as a missing folder.
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct State;

impl State {
    pub fn new(_grant: &Grant, _access: Access, _denials: &super::Denials) -> Self {
        Self
    }

    pub fn initial_cwd(&self) -> Option<String> {
        None
    }
}

pub fn link(_linker: &mut Linker<super::State>) -> wasmtime::Result<()> {
    Ok(())
}
