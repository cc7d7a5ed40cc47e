//! The names, modes and digests of plugins and their tools, checked as they are parsed.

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
