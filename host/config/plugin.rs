//! One plugin's settings, with its paths and variables resolved.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::bundled::Bundled;
use super::file::PluginTable;
use super::values::{Digest, ToolMode};
use crate::capabilities::{self, Grants, ServerKeys};
use crate::store::{self, Remote};
use crate::values::UserPath;

#[derive(Clone, PartialEq)]
pub enum Source {
    Bundled(&'static Bundled),
    File(PathBuf),
    /// With the place of its copy in the store.
    Remote(Remote, PathBuf),
}

impl Source {
    pub fn resolve(source: &UserPath, pin: Option<&Digest>, base: &Path) -> Result<Self> {
        let stored = pin.map(|pin| store::path(&pin.0));
        if let Some(remote) = Remote::parse(source.as_written())? {
            let stored =
                stored.context("a remote source needs a `sha256`; `toolcrib add` writes it")?;
            return Ok(Self::Remote(remote, stored?));
        }
        let path = source.resolve(base)?;
        // A file that was added may since have been deleted.
        let copy = stored.and_then(Result::ok).filter(|copy| !path.exists() && copy.exists());
        Ok(Self::File(copy.unwrap_or(path)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Bundled(_) => None,
            Self::File(path) | Self::Remote(_, path) => Some(path),
        }
    }

    pub fn is_bundled(&self, name: &str) -> bool {
        matches!(self, Self::Bundled(bundled) if bundled.name == name)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bundled(_) => "bundled".fmt(formatter),
            Self::File(path) => path.display().fmt(formatter),
            Self::Remote(remote, _) => remote.fmt(formatter),
        }
    }
}

#[derive(PartialEq)]
pub struct PluginConfig {
    pub name: String,
    pub source: Source,
    pub sha256: Option<Digest>,
    pub grants: Arc<Grants>,
    pub timeout: Duration,
    pub memory_bytes: u64,
    pub prefix: bool,
    pub tools: BTreeMap<String, ToolMode>,
    pub resources: Option<bool>,
    pub prompts: Option<bool>,
}

impl PluginConfig {
    pub(super) fn resolve(
        source: Source,
        table: PluginTable,
        server: &ServerKeys,
        context: &capabilities::Context,
    ) -> Result<Self> {
        let name = context.plugin;
        // A tool may be named as it is served or as its plugin lists it.
        let prefix = format!("{name}__");
        let mut tools = BTreeMap::new();
        for (key, mode) in &table.tools {
            let tool = key.strip_prefix(&prefix).unwrap_or(key);
            anyhow::ensure!(
                tools.insert(tool.to_owned(), *mode).is_none(),
                "`tools` sets `{tool}` twice"
            );
        }
        Ok(Self {
            name: name.to_owned(),
            sha256: table.sha256,
            grants: Grants::new(table.grants, server, context)?.into(),
            timeout: table.timeout.map_or(Duration::from_secs(30), |timeout| timeout.0),
            memory_bytes: table.memory.map_or(256 << 20, |memory| memory.0),
            prefix: table.prefix.unwrap_or(true),
            tools,
            resources: table.resources,
            prompts: table.prompts,
            source,
        })
    }

    /// A file with the default settings, as `--plugin` loads it.
    pub fn ungranted(name: &str, file: &Path) -> Result<Self> {
        let own_files = &Default::default();
        let context = capabilities::Context { plugin: name, base: file, own_files };
        Self::resolve(Source::File(file.into()), Default::default(), &Default::default(), &context)
    }

    pub fn mode(&self, tool: &str) -> ToolMode {
        let own = self.tools.get(tool).or(self.tools.get("*")).copied().unwrap_or(ToolMode::On);
        self.guards_of(tool).iter().map(|guard| self.mode(guard)).fold(own, ToolMode::max)
    }

    /// The tools whose limits `tool` takes on, unless it has a setting of its own. A config that
    /// guards `write` may be older than `copy` and `delete`.
    pub fn guards_of(&self, tool: &str) -> &[&str] {
        let follows = self.source.is_bundled("fs") && matches!(tool, "copy" | "delete");
        if follows && !self.tools.contains_key(tool) { &["write", "edit", "move"] } else { &[] }
    }
}
