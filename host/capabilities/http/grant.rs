//! The origins that a plugin may reach, and the headers that the host adds for it.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use http::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS;

use super::Origin;
use super::settings::{Needs, PluginKeys};
use crate::capabilities::{Capability, Context, Effects, Unmet};
use crate::keys::NoKeys;
use crate::values::Template;

#[derive(Default)]
pub struct Grant {
    pub(super) plugin: String,
    pub(super) origins: Vec<Origin>,
    /// Each value is a secret.
    pub(super) headers: BTreeMap<Origin, HeaderMap>,
}

impl Capability for Grant {
    type PluginKeys = PluginKeys;
    type ServerKeys = NoKeys;
    type Needs = Needs;
    const SECRET_KEYS: &[&str] = &["headers"];
    const IMPORTS: &[(&str, &str)] =
        &[("wasi:http/outgoing-handler", r#"http = ["https://HOST"]"#)];

    fn new(keys: PluginKeys, _: &NoKeys, context: &Context) -> Result<Self> {
        let mut grant =
            Self { plugin: context.plugin.into(), origins: keys.http, ..Self::default() };
        for (origin, fields) in keys.headers {
            let fields = grant.headers_for(&origin, fields).context("in `headers`")?;
            grant.headers.insert(origin, fields);
        }
        Ok(grant)
    }

    fn effects(&self) -> Effects {
        let reaches_out = !self.origins.is_empty();
        Effects { reads: reaches_out, writes: false, reaches_out, blocks: false }
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        let headers = self.headers.iter().flat_map(|(origin, headers)| {
            headers.keys().map(move |name| format!("{name}, to {origin}"))
        });
        let origins = self.origins.iter().map(Origin::to_string);
        vec![("sends requests to", origins.collect()), ("with the header", headers.collect())]
    }

    fn unmet(&self, Needs { http }: Needs) -> Vec<Unmet> {
        let mut origins = Vec::from_iter(http.iter().flat_map(|it| Origin::try_from(it.clone())));
        origins.retain(|origin| !self.covers(origin));
        let list = match &origins[..] {
            // None of its needs is a well-formed origin.
            [] if self.origins.is_empty() && !http.is_empty() => r#"["https://HOST"]"#.to_owned(),
            [] => return Vec::new(),
            origins => self.list_with(origins),
        };
        vec![Unmet::new("the network", "http", list)]
    }

    fn fingerprint(&self) -> String {
        let values = self.headers.values().flat_map(HeaderMap::values).map(HeaderValue::as_bytes);
        format!("{:?}", (self.describe(), Vec::from_iter(values)))
    }
}

impl Grant {
    fn headers_for(
        &self,
        origin: &Origin,
        fields: BTreeMap<String, Template>,
    ) -> Result<HeaderMap> {
        ensure!(!origin.is_wildcard(), "{origin} is a wildcard. Name each origin in full");
        ensure!(self.covers(origin), "{origin} is not in `http`. Add it there");
        let fields = fields.iter().map(|(name, value)| {
            header(name, value).with_context(|| format!("{name:?} for {origin}"))
        });
        fields.collect()
    }

    pub(super) fn covers(&self, wanted: &Origin) -> bool {
        self.origins.iter().any(|origin| origin.covers(wanted))
    }

    /// Its origins as the config lists them, with `more` added.
    pub(super) fn list_with(&self, more: &[Origin]) -> String {
        let quoted = self.origins.iter().chain(more).map(|origin| origin.to_string().into());
        toml::Value::Array(quoted.collect()).to_string()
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
