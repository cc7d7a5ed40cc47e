use std::path::PathBuf;

use super::{Pattern, undo};
use crate::values::UserPath;

crate::keys::keys! {
    PluginKeys {
        /// Folders that it may read.
        read: Vec<UserPath>,
        /// Folders that it may read and write.
        write: Vec<UserPath>,
        /// Names to hide, on top of the built-in list of secrets.
        hide: Vec<Pattern>,
        /// Exceptions to the built-in lists of hidden and read-only names.
        reveal: Vec<Pattern>,
    }
}

crate::keys::keys! {
    ServerKeys {
        /// What is kept of the files that calls replace or delete.
        undo: undo::Settings,
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Needs {
    pub read: bool,
    pub write: bool,
}

/// A plugin's keys, with their paths resolved.
pub struct Settings {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<Pattern>,
    pub reveal: Vec<Pattern>,
    pub undo: undo::Settings,
}

#[derive(Clone)]
pub struct Folder {
    /// The guest path as the operator spelled it.
    pub name: String,
    /// The guest path with no links in it, fixed at load so that no plugin can redirect it.
    pub real: String,
    pub as_given: PathBuf,
    pub on_host: PathBuf,
    pub is_writable: bool,
}
