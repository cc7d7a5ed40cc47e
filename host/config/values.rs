//! Values that are checked as they are parsed, so that an error gets its line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

// From the most open to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolMode {
    On,
    /// A person approves each call.
    Ask,
    Off,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct PluginName(pub String);

impl TryFrom<String> for PluginName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        // The first `__` of a served name must be where the plugin's name ends.
        if is_portable_name(&name) && !name.contains("__") && !name.ends_with('_') {
            return Ok(Self(name));
        }
        Err(format!(
            "`{name}` can't be a plugin's name: use letters, digits, `-` and single `_` between them"
        ))
    }
}

/// Whether every client and model API accepts `name` as a tool's.
pub fn is_portable_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct EnvName(pub String);

impl TryFrom<String> for EnvName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(r#"expected a variable's name, as in { NAME = "value" }"#.to_owned());
        }
        Ok(Self(name))
    }
}

/// A SHA-256 digest, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Digest(pub String);

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix("sha256:").unwrap_or(&text);
        if digits.len() != 64 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err("expected 64 hexadecimal digits, as `sha256sum` prints them");
        }
        Ok(Self(digits.to_ascii_lowercase()))
    }
}

/// A length of time, such as "30s" or "2min".
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub struct Timeout(pub Duration);

impl Default for Timeout {
    fn default() -> Self {
        Self(Duration::from_secs(30))
    }
}

impl TryFrom<toml::Value> for Timeout {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let parsed = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let allowed = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
        (parsed.filter(|time| allowed.contains(time)).map(Self))
            .ok_or(r#"expected a time with its unit, from "1ms" to "24h", such as "30s""#)
    }
}

/// An amount of memory, such as "256MiB".
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub struct Memory(pub u64);

impl Default for Memory {
    fn default() -> Self {
        Self(256 << 20)
    }
}

impl TryFrom<toml::Value> for Memory {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        (bytes(&value).filter(|bytes| *bytes <= 4 << 30).map(Self))
            .ok_or(r#"expected a size with its unit, from "1MiB" to "4GiB", such as "256MiB""#)
    }
}

/// A size, such as "1GiB".
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub struct Size(pub u64);

impl Default for Size {
    fn default() -> Self {
        Self(1 << 30)
    }
}

impl TryFrom<toml::Value> for Size {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        bytes(&value)
            .map(Self)
            .ok_or(r#"expected a size with its unit, from "1MiB", such as "1GiB""#)
    }
}

/// A size of less than a megabyte has lost its unit.
fn bytes(value: &toml::Value) -> Option<u64> {
    Some(value.as_str()?.trim().parse::<ByteSize>().ok()?.0).filter(|bytes| *bytes >= 1_000_000)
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
pub struct UserPath(Template);

impl TryFrom<String> for UserPath {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        anyhow::ensure!(!text.is_empty(), "a path can't be empty");
        Ok(Self(text.try_into()?))
    }
}

impl UserPath {
    pub fn as_written(&self) -> &str {
        &self.0.0
    }

    pub fn resolve(&self, base: &Path) -> Result<PathBuf> {
        // An empty variable would turn `${PROJECT}/` into a grant of the root.
        let text = self.0.expand_with(|name| {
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
