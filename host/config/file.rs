//! The config file as it is written, and its errors.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::http;
use super::values::{Digest, PluginName, ToolMode};
use crate::capabilities::{PluginKeys, ServerKeys};
use crate::keys::keys;
use crate::text::did_you_mean;
use crate::values::{Memory, Size, Timeout, UserPath};

const MAX_BYTES: u64 = 4 << 20;

keys! {
    /// toolcrib's settings.
    Settings {
        /// A file that gets one JSON line for each call and each reload.
        audit: Option<UserPath>,
        /// Whether the audit log also holds each call's arguments and error.
        audit_arguments: bool,
        /// How much memory all calls together may use. Past it, calls wait. The default is 1GiB.
        total_memory: Option<Size>,
        /// Each plugin's source, grants and limits, by its name.
        #[schemars(with = "BTreeMap<String, PluginTable>")]
        plugins: BTreeMap<toml::Spanned<PluginName>, PluginTable>,
        /// Who may use `--http`, and how much.
        http: http::Settings,
        ..capabilities: ServerKeys,
    }
}

keys! {
    PluginTable {
        /// False leaves the plugin out.
        enabled: Option<bool>,
        /// A path, an https:// URL or an oci:// reference. Not needed for a bundled plugin, or one in `plugins/` beside this file.
        source: Option<UserPath>,
        /// The digest that the plugin's file must have. Required for a remote source.
        sha256: Option<Digest>,
        /// How long one call may take. The default is 30s.
        timeout: Option<Timeout>,
        /// How much memory one call may use. The default is 256MiB.
        memory: Option<Memory>,
        /// False serves its names without `PLUGIN__`.
        prefix: Option<bool>,
        /// Each tool's mode, by its name. `"*"` sets the rest.
        tools: BTreeMap<String, ToolMode>,
        /// Whether to offer its resources. By default, only if no tool is `ask` or `off`.
        resources: Option<bool>,
        /// Whether to offer its prompts. By default, only if no tool is `ask` or `off`.
        prompts: Option<bool>,
        ..grants: PluginKeys,
    }
}

/// A config file that parsed. With no file, it is empty.
#[derive(Default)]
pub struct ConfigFile {
    pub path: Option<PathBuf>,
    pub text: String,
    pub settings: Settings,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = || format!("can't read the config {}", path.display());
        let metadata = path.metadata().with_context(unreadable)?;
        ensure!(metadata.is_file(), "the config {} is not a file", path.display());
        ensure!(metadata.len() <= MAX_BYTES, "the config {} is over 4 MiB", path.display());
        let bytes = std::fs::read(path).with_context(unreadable)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = Self { path: Some(path.to_owned()), text: text.into(), ..Self::default() };
        if let Some(at) = file.text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            return Err(file.error_at(at..at, "this isn't UTF-8. Save the file as UTF-8."));
        }
        Self::parse(file.path, file.text)
    }

    pub(super) fn parse(path: Option<PathBuf>, text: String) -> Result<Self> {
        let mut file = Self { path, text, ..Self::default() };
        file.settings = toml::from_str(&file.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let message = without_value(error.message().trim_end_matches(['.', '\n']));
            let advice = advice(&message, file.line_at(span.start));
            file.error_at(span, &format!("{message}.{advice}"))
        })?;
        Ok(file)
    }

    pub fn plugin(&self, name: &str) -> Option<&PluginTable> {
        self.settings
            .plugins
            .iter()
            .find(|(key, _)| key.get_ref().0 == name)
            .map(|(_, table)| table)
    }

    /// Where its relative paths start.
    pub fn base(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// Every file that may hold the token.
    pub(super) fn token_files(&self) -> impl Iterator<Item = PathBuf> {
        http::default_token_files().chain(self.chosen_token_file())
    }

    pub fn chosen_token_file(&self) -> Option<PathBuf> {
        self.settings.http.token_file(self.base()).ok().flatten()
    }

    fn line_at(&self, offset: usize) -> &str {
        let start =
            self.text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        self.text[start..].lines().next().unwrap_or_default()
    }

    /// The line itself is left out: it may hold a secret, and models see these errors.
    pub fn error_at(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let before = self.text.get(..span.start).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        let path = self.path.as_deref().unwrap_or(Path::new("config")).display();
        anyhow!("{path}:{line}:{column}: {message}")
    }
}

/// serde quotes a value of the wrong type, which may be a secret.
fn without_value(message: &str) -> String {
    let Some((found, expected)) =
        message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected "))
    else {
        return message.to_owned();
    };
    format!(
        "found {}, but expected {expected}",
        found.split(['"', '`']).next().unwrap_or_default().trim_end()
    )
}

/// What to try, going by serde's and toml's messages.
fn advice(message: &str, line: &str) -> String {
    if message.starts_with("unknown field") || message.starts_with("unknown variant") {
        let mut quoted = message.split('`').skip(1).step_by(2);
        return did_you_mean(quoted.next().unwrap_or_default(), quoted);
    }
    let advice = match message {
        _ if line.contains('\u{a0}') => {
            " This line has a no-break space (U+00A0): type a plain one."
        }
        _ if line.contains(['“', '”', '‘', '’']) => {
            " This line has curly quotes: type straight ones."
        }
        "wanted string or table" => r#" A tool is "on", "ask" or "off"."#,
        _ if message.contains("escape") || message.contains("unicode value") => {
            r" Put a Windows path in single quotes: 'C:\Users\me'."
        }
        _ if message.ends_with("expected a sequence") => r#" Put it in brackets: ["…"]."#,
        _ if message.ends_with("expected a boolean") => " Write true or false, without quotes.",
        _ if message.ends_with("expected a string") => " Put it in quotes.",
        _ => "",
    };
    advice.to_owned()
}
