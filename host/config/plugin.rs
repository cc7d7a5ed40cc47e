//! One plugin's settings, with its paths and variables resolved.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Flags;
use super::bundled::Bundled;
use super::file::PluginTable;
use super::values::{Digest, ToolMode, UserPath};
use crate::capabilities::{files, http};
use crate::store::{self, Remote};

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
    pub files: files::Settings,
    pub env: Vec<(String, String)>,
    pub http: http::Grant,
    pub gpu: bool,
    pub timeout: Duration,
    pub memory_bytes: u64,
    pub prefix: bool,
    pub tools: BTreeMap<String, ToolMode>,
    pub resources: Option<bool>,
    pub prompts: Option<bool>,
}

impl PluginConfig {
    pub(super) fn resolve(
        name: &str,
        source: Source,
        table: PluginTable,
        base: &Path,
        flags: &Flags,
    ) -> Result<Self> {
        let folders = |flagged: &[PathBuf], configured: &[UserPath]| -> Result<Vec<PathBuf>> {
            let flagged = flagged.iter().filter(|_| source.is_bundled("fs")).cloned().map(Ok);
            flagged.chain(configured.iter().map(|path| path.resolve(base))).collect()
        };
        let files = files::Settings {
            read: folders(&flags.read, &table.read).context("in `read`")?,
            write: folders(&flags.write, &table.write).context("in `write`")?,
            hide: table.hide,
            reveal: table.reveal,
            undo: Default::default(),
        };
        let env = table.env.into_iter().map(|(name, value)| Ok((name.0, value.expand()?)));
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
            files,
            env: env.collect::<Result<_>>().context("in `env`")?,
            http: http::Grant::resolve(table.http, table.headers).context("in `headers`")?,
            gpu: table.gpu.unwrap_or(source.is_bundled("gpu")),
            timeout: table.timeout.0,
            memory_bytes: table.memory.0,
            prefix: table.prefix.unwrap_or(true),
            tools,
            resources: table.resources,
            prompts: table.prompts,
            source,
        })
    }

    /// A file with the default settings, as `--plugin` loads it.
    pub fn ungranted(name: &str, file: &Path) -> Result<Self> {
        let source = Source::File(file.to_owned());
        Self::resolve(name, source, PluginTable::default(), Path::new(""), &Flags::default())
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
