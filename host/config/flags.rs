//! The flags that add to the config.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Config, ConfigFile};
use crate::platform;
use crate::values::absolute;

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Flags {
    /// The config file [default: toolcrib/config.toml in the user's config folder]
    #[arg(long, value_name = "FILE", value_parser = path_flag)]
    pub config: Option<PathBuf>,

    /// Let the bundled `fs` read this folder (repeatable)
    #[arg(long, value_name = "DIR", value_parser = path_flag)]
    pub read: Vec<PathBuf>,

    /// Let the bundled `fs` read and write this folder (repeatable)
    #[arg(long, value_name = "DIR", value_parser = path_flag)]
    pub write: Vec<PathBuf>,

    /// Load this plugin with no grants, named after its file (repeatable)
    #[arg(long, value_name = "FILE", value_parser = path_flag)]
    pub plugin: Vec<PathBuf>,
}

impl Flags {
    /// Where the config is, or would be. Without a home folder there is no default.
    pub fn config_path(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| Some(platform::config_folder()?.join("config.toml")))
    }
}

/// For the commands that edit the config.
#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The config file [default: toolcrib/config.toml in the user's config folder]
    #[arg(long, value_name = "FILE", value_parser = path_flag)]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    /// A file that isn't there yet is empty.
    pub fn load(&self) -> Result<Config> {
        let flags = Flags { config: self.config.clone(), ..Flags::default() };
        match flags.config_path() {
            Some(path) if path.symlink_metadata().is_ok() => Config::load(&flags),
            path => Config::resolve(ConfigFile { path, ..ConfigFile::default() }.into(), &flags),
        }
    }
}

pub fn path_flag(text: &str) -> Result<PathBuf> {
    anyhow::ensure!(!text.is_empty(), "a path can't be empty");
    absolute(Path::new(text), Path::new(""))
}
