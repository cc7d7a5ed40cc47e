//! A plugin author's folder: what `new` writes, and `dev` builds.
//!
//! The SDK and the build's files are in `.toolcrib/`, which is never committed. So a project always
//! builds with the SDK of the toolcrib that will run it.

mod files;
mod sources;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;

pub use self::sources::Sources;
use crate::config::{Config, Flags, PluginName};

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
    C,
}

impl Language {
    /// The file that holds the tools, and marks a folder as a project in this language.
    pub fn main_file(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "plugin.py",
            Self::Js => "plugin.js",
            Self::C => "plugin.c",
        }
    }
}

pub struct Project {
    pub name: String,
    pub folder: PathBuf,
    pub language: Language,
}

impl Project {
    pub fn create(folder: &Path, language: Language) -> Result<Self> {
        let project = Self::named_after(std::path::absolute(folder)?, language)?;
        ensure!(
            fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none()),
            "{} already exists. Choose another name, or an empty folder",
            folder.display()
        );
        for (path, text) in files::template(language) {
            write(&project.folder.join(path), &text.replace("{{name}}", &project.name))?;
        }
        project.unpack_sdk()?;
        Ok(project)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        ensure!(folder.is_dir(), "{shown} isn't a folder");
        let languages = Language::value_variants();
        let language = languages.iter().find(|language| folder.join(language.main_file()).exists());
        let language = language.with_context(|| {
            let files: Vec<_> = languages.iter().map(|language| language.main_file()).collect();
            format!(
                "{shown} isn't a plugin's folder: it has none of {}. Start one with `toolcrib new`",
                files.join(", ")
            )
        })?;
        let mut folder = std::path::absolute(folder)?;
        if folder.ends_with("..") {
            folder = folder.canonicalize()?;
        }
        Self::named_after(folder, *language)
    }

    fn named_after(folder: PathBuf, language: Language) -> Result<Self> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let PluginName(name) = PluginName::try_from(name)
            .map_err(|fault| anyhow!("a plugin is named after its folder, and {fault}"))?;
        let bundled = Config::resolve(Arc::default(), &Flags::default())?.plugins;
        ensure!(!bundled.contains_key(&name), "`{name}` is a bundled plugin. Choose another name");
        Ok(Self { name, folder, language })
    }

    /// A path in `.toolcrib/`.
    pub fn own(&self, relative: &str) -> PathBuf {
        self.folder.join(".toolcrib").join(relative)
    }

    /// Leaves an SDK that is up to date untouched, because compilers go by modification times.
    fn unpack_sdk(&self) -> Result<()> {
        let sdk = files::sdk(self.language);
        let is_there = |(path, text): &(String, &str)| {
            fs::read(self.own(path)).is_ok_and(|found| found == text.as_bytes())
        };
        if sdk.iter().all(is_there) {
            return Ok(());
        }
        for outdated in ["sdk", "wit"] {
            let _ = fs::remove_dir_all(self.own(outdated));
        }
        sdk.iter().try_for_each(|(path, text)| write(&self.own(path), text))
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path));
    (written.and_then(|()| fs::write(path, text)))
        .with_context(|| format!("can't write {}", path.display()))
}
