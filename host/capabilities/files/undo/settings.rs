//! The config's `[undo]` table.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::values::Size;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "UndoSettings")]
pub struct Settings {
    /// False keeps nothing, so no change can be undone.
    pub enabled: bool,
    /// How long a version is kept.
    #[serde(deserialize_with = "age")]
    #[schemars(with = "String", extend("default" = "7d"))]
    pub max_age: Duration,
    /// How much is kept in all. A call that would destroy more is refused.
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String", extend("default" = "1GiB"))]
    pub max_size: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, max_age: Duration::from_secs(7 * 24 * 3600), max_size: 1 << 30 }
    }
}

fn age<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let value = toml::Value::deserialize(from)?;
    let age = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
    let age = age.filter(|age| age.as_secs() > 0);
    age.ok_or_else(|| Error::custom(r#"expected a time with its unit, such as "7d""#))
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    Ok(<Size>::deserialize(from)?.0)
}
