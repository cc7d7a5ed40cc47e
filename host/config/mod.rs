//! The config file, the flags and the plugins folder, checked, as one immutable value.

mod bundled;
mod edit;
mod file;
mod flags;
pub mod http;
mod plugin;
mod values;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, ensure};

use self::bundled::BUNDLED;
pub use self::edit::quoted;
use self::file::PluginTable;
pub use self::file::{ConfigFile, Settings};
pub use self::flags::{ConfigFlag, Flags, path_flag};
pub use self::plugin::{PluginConfig, Source};
pub use self::values::{Digest, PluginName, ToolMode, is_portable_name};
use crate::capabilities::{Context, OwnFiles};
use crate::values::UserPath;
use crate::{audit, platform, store};

pub struct Config {
    pub file: Arc<ConfigFile>,
    pub audit: Option<Arc<audit::Log>>,
    pub plugins: BTreeMap<String, Arc<PluginConfig>>,
    /// Why each of the other plugins isn't served.
    pub left_out: BTreeMap<String, LeftOut>,
    /// The files of the plugins that are left out too, since an edit could bring them back.
    pub plugin_files: Vec<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub enum LeftOut {
    Disabled,
    Fault(String),
}

/// The file is blank, as it also is in the middle of a save.
#[derive(Debug, thiserror::Error)]
#[error("the config {} is empty. To mean the defaults, leave a comment in it", .0.display())]
pub struct EmptyConfig(PathBuf);

impl Config {
    /// The config at start-up, when the default file may be absent.
    pub fn load(flags: &Flags) -> Result<Self> {
        let file = match flags.config_path() {
            Some(path) if flags.config.is_some() || path.symlink_metadata().is_ok() => {
                ConfigFile::read(&path)?
            }
            path => ConfigFile { path, ..ConfigFile::default() },
        };
        Self::resolve(Arc::new(file), flags)?.unless_misspelt(&ConfigFile::default())
    }

    /// The config as it is now. Having had settings, it never falls back to the defaults.
    pub fn reload(&self, flags: &Flags) -> Result<Self> {
        let is_blank = |file: &ConfigFile| file.text.trim().is_empty();
        let Some(path) = self.file.path.as_deref().filter(|_| !is_blank(&self.file)) else {
            return Self::load(flags);
        };
        let file = ConfigFile::read(path)?;
        ensure!(!is_blank(&file), EmptyConfig(path.to_owned()));
        Self::resolve(Arc::new(file), flags)?.unless_misspelt(&self.file)
    }

    /// A typo in a bundled plugin's name would leave it on its defaults. A name that `before` had is
    /// no typo: that plugin's file has gone.
    fn unless_misspelt(self, before: &ConfigFile) -> Result<Self> {
        for (key, table) in &self.file.settings.plugins {
            let name = &key.get_ref().0;
            let is_near = |bundled: &&str| {
                strsim::damerau_levenshtein(&name.to_lowercase(), bundled) <= 1 && bundled != name
            };
            let has_file = self
                .plugin_files
                .iter()
                .any(|file| file.file_stem().is_some_and(|stem| stem == name.as_str()));
            if table.source.is_none()
                && !has_file
                && before.plugin(name).is_none()
                && let Some(meant) = BUNDLED.iter().map(|plugin| plugin.name).find(is_near)
            {
                let message = format!("there is no plugin `{name}`. Did you mean `{meant}`?");
                return Err(self.file.error_at(key.span(), &message));
            }
        }
        Ok(self)
    }

    /// Joins `file` with the flags and with what the plugins folder holds now.
    pub fn resolve(file: Arc<ConfigFile>, flags: &Flags) -> Result<Self> {
        let mut config = Self {
            file: file.clone(),
            audit: audit_log(&file)?,
            plugins: BTreeMap::new(),
            left_out: BTreeMap::new(),
            plugin_files: Vec::new(),
        };
        let (base, mut found, mut all) = (file.base(), config.find_sources(flags), Vec::new());
        for (key, table) in &file.settings.plugins {
            let name = &key.get_ref().0;
            let source = match (&table.source, found.remove(name)) {
                (Some(path), _) => Source::resolve(path, table.sha256.as_ref(), base),
                (None, Some(source)) => Ok(source),
                (None, None) => Err(anyhow!(
                    "it has no `source`, and there is no plugins/{name}.wasm beside the config"
                )),
            };
            all.push((name.clone(), source, table.clone()));
        }
        all.extend(found.into_iter().map(|(name, source)| (name, Ok(source), Default::default())));
        let sources = all.iter().flat_map(|(_, source, _)| source);
        config.plugin_files.extend(sources.filter_map(Source::path).map(Path::to_owned));

        let own_files = &config.own_files();
        for (name, source, table) in all {
            if table.enabled == Some(false) {
                config.left_out.insert(name, LeftOut::Disabled);
                continue;
            }
            let context = Context { plugin: &name, base, own_files };
            match source.and_then(|source| {
                let table = with_bundled_grants(table, &source, flags);
                PluginConfig::resolve(source, table, &file.settings.capabilities, &context)
            }) {
                Ok(plugin) => drop(config.plugins.insert(name, Arc::new(plugin))),
                Err(error) => {
                    drop(config.left_out.insert(name, LeftOut::Fault(format!("{error:#}"))))
                }
            }
        }
        Ok(config)
    }

    /// The plugins that need no `source`: bundled, given by a flag, or in the plugins folder.
    fn find_sources(&mut self, flags: &Flags) -> BTreeMap<String, Source> {
        let bundled =
            BUNDLED.iter().map(|plugin| (plugin.name.to_owned(), Source::Bundled(plugin)));
        let mut found: BTreeMap<_, _> = bundled.collect();
        let dropped_in =
            self.plugins_folder().map(|folder| wasm_files(&folder)).unwrap_or_default();
        for path in flags.plugin.iter().chain(&dropped_in) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let source = Source::File(path.clone());
            let fault = match PluginName::try_from(stem) {
                Err(fault) => fault,
                Ok(name) if self.names_another(&name, path) => {
                    format!("the config gives `{}` another source. Rename the file", name.0)
                }
                // Taking the name would take the other plugin's grants.
                Ok(PluginName(name)) if found.get(&name).is_some_and(|other| *other != source) => {
                    format!("another plugin is already named `{name}`. Rename the file")
                }
                Ok(PluginName(name)) => {
                    found.insert(name, source);
                    continue;
                }
            };
            self.plugin_files.push(path.clone());
            self.left_out.insert(path.display().to_string(), LeftOut::Fault(fault));
        }
        // A file that the config names as a source isn't also a plugin of its own.
        let configured: Vec<_> = self.configured_sources().map(|(_, path)| path).collect();
        found.retain(|_, source| !configured.iter().any(|path| source.path() == Some(path)));
        self.left_out.retain(|file, _| !configured.iter().any(|path| Path::new(file) == path));
        found
    }

    fn names_another(&self, name: &PluginName, path: &Path) -> bool {
        self.configured_sources().any(|(other, source)| other == name && source != path)
    }

    fn configured_sources(&self) -> impl Iterator<Item = (&PluginName, PathBuf)> {
        self.file.settings.plugins.iter().filter_map(|(name, table)| {
            Some((name.get_ref(), table.source.as_ref()?.resolve(self.file.base()).ok()?))
        })
    }

    pub fn plugins_folder(&self) -> Option<PathBuf> {
        Some(self.file.path.as_deref()?.parent()?.join("plugins"))
    }

    /// What no grant may reach, because changing it would change the grants or run code.
    fn own_files(&self) -> OwnFiles {
        let audit = self.audit.as_ref().map(|log| log.path.clone());
        let folders = [platform::config_folder(), platform::cache_folder(), store::folder()];
        let hidden = folders.into_iter().chain([self.file.path.clone(), audit.clone()]);
        let read_only = [std::env::current_exe().ok(), self.plugins_folder()];
        OwnFiles {
            hidden: hidden
                .flatten()
                .chain(platform::state_folders())
                .chain(self.file.token_files())
                .collect(),
            rotated: audit,
            token_file: self.file.chosen_token_file(),
            read_only: read_only.into_iter().flatten().chain(self.plugin_files.clone()).collect(),
        }
    }
}

/// `--read` and `--write` add to the bundled `fs`, and the bundled `gpu` starts with its grant.
fn with_bundled_grants(mut table: PluginTable, source: &Source, flags: &Flags) -> PluginTable {
    let grants = &mut table.grants;
    if source.is_bundled("fs") {
        grants.files.read.splice(..0, flags.read.iter().cloned().map(UserPath::Absolute));
        grants.files.write.splice(..0, flags.write.iter().cloned().map(UserPath::Absolute));
    }
    grants.gpu.gpu.get_or_insert(source.is_bundled("gpu"));
    table
}

fn audit_log(file: &ConfigFile) -> Result<Option<Arc<audit::Log>>> {
    let Some(path) = &file.settings.audit else { return Ok(None) };
    Ok(Some(Arc::new(audit::Log {
        path: path.resolve(file.base()).context("in the config's `audit`")?,
        with_arguments: file.settings.audit_arguments,
        secrets: audit::Secrets::new(file.secrets()),
    })))
}

fn wasm_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    // Editors, copiers and macOS leave dot files beside the real ones.
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_wasm =
        |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm"));
    let mut files: Vec<_> = shown.map(|entry| entry.path()).filter(is_wasm).collect();
    files.sort();
    files
}
