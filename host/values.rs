//! Times, sizes, templates and paths in the config. They are checked as they are parsed, so that an
//! error gets its line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

/// A length of time, such as "30s" or "2min".
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub struct Timeout(pub Duration);

impl TryFrom<toml::Value> for Timeout {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let parsed = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let allowed = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
        (parsed.filter(|time| allowed.contains(time)).map(Self))
            .ok_or(r#"expected a time with its unit, from "1ms" to "24h", such as "30s""#)
    }
}

/// A size, such as "256MiB" or "1GiB".
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String", inline)]
pub struct Size<const MAX: u64 = { u64::MAX }>(pub u64);

/// WebAssembly can address no more.
pub type Memory = Size<{ 4 << 30 }>;

impl<const MAX: u64> TryFrom<toml::Value> for Size<MAX> {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let size = value.as_str().and_then(|text| text.trim().parse::<ByteSize>().ok());
        let rest =
            if MAX < u64::MAX { r#" to "4GiB", such as "256MiB""# } else { r#", such as "1GiB""# };
        // A size of less than a megabyte has lost its unit.
        (size.filter(|size| (1_000_000..=MAX).contains(&size.0)).map(|size| Self(size.0)))
            .ok_or(format!(r#"expected a size with its unit, from "1MiB"{rest}"#))
    }
}

/// Text in which `${NAME}` stands for an environment variable, and `$${` for `${`.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Template(String);

impl TryFrom<String> for Template {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let template = Self(text);
        template.expand_with(|_| Ok(String::new()))?;
        Ok(template)
    }
}

impl Template {
    pub fn expand(&self) -> Result<String> {
        self.expand_with(|name| {
            std::env::var(name).ok().with_context(|| {
                format!(
                    "${{{name}}} is not set. MCP clients strip the environment, so set it in the \
                     client's settings for toolcrib"
                )
            })
        })
    }

    pub fn variables(&self) -> Vec<String> {
        let mut names = Vec::new();
        let _ = self.expand_with(|name| {
            names.push(name.to_owned());
            Ok(String::new())
        });
        names
    }

    fn expand_with(&self, mut variable: impl FnMut(&str) -> Result<String>) -> Result<String> {
        let (mut expanded, mut rest) = (String::new(), self.0.as_str());
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            };
            let (name, after) = (after.split_once('}').filter(|(name, _)| is_name(name)))
                .context("expected a variable's name and `}` after `${`; `$${` is a plain `${`")?;
            expanded.extend([before, &variable(name)?]);
            rest = after;
        }
        Ok(expanded + rest)
    }
}

/// A path, which may start with `~` and hold `${NAME}`. A relative one starts at the config's folder.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub enum UserPath {
    Written(Template),
    /// From the command line, where the shell has expanded the variables.
    Absolute(PathBuf),
}

impl TryFrom<String> for UserPath {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        anyhow::ensure!(!text.is_empty(), "a path can't be empty");
        Ok(Self::Written(text.try_into()?))
    }
}

impl UserPath {
    pub fn as_written(&self) -> &str {
        match self {
            Self::Written(template) => &template.0,
            Self::Absolute(path) => path.to_str().unwrap_or_default(),
        }
    }

    pub fn resolve(&self, base: &Path) -> Result<PathBuf> {
        let template = match self {
            Self::Written(template) => template,
            Self::Absolute(path) => return Ok(path.clone()),
        };
        // An empty variable would turn `${PROJECT}/` into a grant of the root.
        let text = template.expand_with(|name| {
            let value = Template(format!("${{{name}}}")).expand()?;
            anyhow::ensure!(!value.is_empty(), "${{{name}}} is empty");
            Ok(value)
        })?;
        absolute(Path::new(&text), base)
    }
}

/// Expands `~` too, since MCP clients start the server without a shell.
pub fn absolute(path: &Path, base: &Path) -> Result<PathBuf> {
    let path = match path.strip_prefix("~") {
        Ok(rest) => std::env::home_dir().context("there is no home folder for `~`")?.join(rest),
        Err(_) => base.join(path),
    };
    Ok(std::path::absolute(path)?)
}
