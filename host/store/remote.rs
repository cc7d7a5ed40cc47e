//! A plugin's address on the web or in a registry.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::download::{self, Progress, is_loopback};
use super::registry;

const MAX_TIME: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, PartialEq)]
pub enum Remote {
    Web(Url),
    /// Parsed only when it is fetched, since that builds a large regex.
    Registry(String),
}

impl Remote {
    /// `None` if `text` is a path.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let is_scheme = |scheme: &str| {
            scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let Some((scheme, rest)) = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
        else {
            return Ok(None);
        };
        ensure!(!text.contains("${"), "a remote source can't hold a variable");
        // URL parsers skip any further slashes, and every tab and line break.
        let host = rest.trim_start_matches(['/', '\\', '\t', '\n', '\r']).split('/').next();
        ensure!(
            !host.is_some_and(|host| host.contains('@')),
            "a source can't hold a password. For a private plugin, use a registry and `docker login`"
        );
        match scheme.to_ascii_lowercase().as_str() {
            "oci" => Ok(Some(Self::Registry(rest.to_owned()))),
            scheme if scheme == "https" || scheme == "http" && is_loopback(rest) => {
                Ok(Some(Self::Web(Url::parse(text).context("its source isn't a URL")?)))
            }
            _ => bail!("a source is a path, https:// or oci://, and can't be {scheme}://"),
        }
    }

    /// The last name of its path, with no tag, digest or extension.
    pub fn stem(&self) -> &str {
        let path = match self {
            Self::Web(url) => url.path(),
            Self::Registry(reference) => reference,
        };
        let last = path.rsplit('/').next().unwrap_or(path);
        last.split([':', '@', '.']).next().unwrap_or(last)
    }

    /// A registry is asked for the `pinned` digest itself, so a tag that has moved does no harm.
    pub async fn download(&self, pinned: Option<&str>, progress: Progress<'_>) -> Result<Vec<u8>> {
        let download = async {
            match self {
                Self::Web(url) => download::from_web(url, progress).await,
                Self::Registry(reference) => registry::pull(reference, pinned, progress).await,
            }
        };
        let ended = tokio::time::timeout(MAX_TIME, download).await;
        (ended.context("it took more than 10 minutes").flatten())
            .with_context(|| format!("can't fetch {self}"))
    }
}

/// Without a URL's query, which may hold a signature: models see the errors that name a source.
impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Web(url) => url[..url::Position::AfterPath].fmt(formatter),
            Self::Registry(reference) => write!(formatter, "oci://{reference}"),
        }
    }
}
