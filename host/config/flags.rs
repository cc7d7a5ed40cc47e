//! The flags that add to the config.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::values::absolute;
use crate::platform;

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Flags {
    /// The config file [default: toolcrib/config.toml in the user's config folder]
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub config: Option<PathBuf>,

    /// Let the bundled `fs` read this folder (repeatable)
    #[arg(long, value_name = "DIR", value_parser = path)]
    pub read: Vec<PathBuf>,

    /// Let the bundled `fs` read and write this folder (repeatable)
    #[arg(long, value_name = "DIR", value_parser = path)]
    pub write: Vec<PathBuf>,

    /// Load this plugin with no grants, named after its file (repeatable)
    #[arg(long, value_name = "FILE", value_parser = path)]
    pub plugin: Vec<PathBuf>,
}

impl Flags {
    /// Where the config is, or would be. Without a home folder there is no default.
    pub fn config_path(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| Some(platform::config_folder()?.join("config.toml")))
    }
}

fn path(text: &str) -> Result<PathBuf> {
    anyhow::ensure!(!text.is_empty(), "a path can't be empty");
    absolute(Path::new(text), Path::new(""))
}
