use std::time::Duration;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::values::{Template, Timeout};

/// Under the 30 s that a call gets, so that the sources that did answer are still reported.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

crate::keys::keys! {
    PluginKeys {
        /// Whether it may query GPUs. True by default for the bundled `gpu` only.
        gpu: Option<bool>,
    }
}

crate::keys::keys! {
    ServerKeys {
        /// Where to look for GPUs, beyond this machine.
        gpu: Settings,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Needs {
    pub gpu: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Servers to ask over SSH, each as `ssh` takes it: "gpu1", "ml@gpu2" or "ssh://gpu3:2222".
    pub ssh: Vec<Destination>,
    /// The address of a Prometheus that scrapes dcgm-exporter.
    pub prometheus: Option<Address>,
    /// How long the sources get to answer, side by side. "20s" by default.
    timeout: Option<Timeout>,
}

impl Settings {
    pub(super) fn timeout(&self) -> Duration {
        self.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0)
    }
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Destination(pub String);

impl TryFrom<String> for Destination {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Older versions of ssh hand these words to a shell, in a ProxyCommand.
        let plain = text.chars().all(|c| c.is_alphanumeric() || "@._-:/[]%+".contains(c));
        let destination = Self(text);
        let (text, host) = (&destination.0, destination.host());
        // Outside a URL, ssh would look `gpu1:2222` up as a name.
        let has_bare_port = !text.starts_with("ssh://") && host.matches(':').count() == 1;
        let is_option = text.starts_with('-') || host.starts_with('-');
        if !plain || has_bare_port || host.is_empty() || is_option {
            return Err(format!(
                "{text:?} is not an SSH destination: write \"host\", \"user@host\" or \
                 \"ssh://user@host:port\", and put other options in ~/.ssh/config"
            ));
        }
        Ok(destination)
    }
}

impl Destination {
    /// The name under which it is reported. A port stays, since it may lead to another machine.
    pub fn host(&self) -> &str {
        let address = self.0.strip_prefix("ssh://").unwrap_or(&self.0);
        address.rsplit_once('@').map_or(address, |(_, host)| host)
    }
}

/// An HTTP or HTTPS URL. It may hold `${NAME}`, to keep a password out of the file.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Address(Template);

impl TryFrom<String> for Address {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let is_literal = !text.contains("${");
        let address = Self(text.try_into()?);
        if is_literal {
            address.url()?;
        }
        Ok(address)
    }
}

impl Address {
    pub fn url(&self) -> Result<Url> {
        const EXPECTED: &str = r#"expected a URL such as "http://prometheus.internal:9090""#;
        let url = Url::parse(&self.0.expand()?).ok().context(EXPECTED)?;
        ensure!(matches!(url.scheme(), "http" | "https"), EXPECTED);
        Ok(url)
    }
}
