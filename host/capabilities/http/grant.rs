//! The origins that a plugin may reach, and the headers that the host adds for it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use http::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS;

use super::Origin;
use crate::config::Template;

pub type HeaderTable = BTreeMap<Origin, BTreeMap<String, Template>>;

#[derive(Clone, Default, PartialEq)]
pub struct Grant {
    pub origins: Vec<Origin>,
    /// Each value is a secret.
    pub headers: BTreeMap<Origin, HeaderMap>,
}

impl Grant {
    pub fn resolve(origins: Vec<Origin>, headers: HeaderTable) -> Result<Self> {
        let mut grant = Self { origins, headers: BTreeMap::new() };
        for (origin, fields) in headers {
            ensure!(!origin.is_wildcard(), "{origin} is a wildcard. Name each origin in full");
            ensure!(grant.covers(&origin), "{origin} is not in `http`. Add it there");
            let fields = fields.iter().map(|(name, value)| {
                header(name, value).with_context(|| format!("{name:?} for {origin}"))
            });
            let fields = fields.collect::<Result<_>>()?;
            grant.headers.insert(origin, fields);
        }
        Ok(grant)
    }

    pub fn covers(&self, wanted: &Origin) -> bool {
        self.origins.iter().any(|origin| origin.covers(wanted))
    }

    /// The config line for this grant, with `more` added.
    pub fn line_with(&self, more: &[Origin]) -> String {
        let quoted = self.origins.iter().chain(more).map(|origin| origin.to_string().into());
        format!("http = {}", toml::Value::Array(quoted.collect()))
    }
}

fn header(name: &str, value: &Template) -> Result<(HeaderName, HeaderValue)> {
    let name = HeaderName::try_from(name)?;
    ensure!(
        name != CONTENT_LENGTH && !DEFAULT_FORBIDDEN_HEADERS.contains(&name),
        "it belongs to the connection, so it can't be set"
    );
    let mut value = HeaderValue::try_from(value.expand()?.trim())
        .ok()
        .context("its value holds a line break or another control character")?;
    value.set_sensitive(true);
    Ok((name, value))
}
