//! The `[http]` table. Its variables are expanded only by `--http`, so a config that a team's server
//! uses also works from a shell that lacks the secrets.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::platform;
use crate::values::{Template, UserPath};

const MIN_KEY_BYTES: usize = 32;

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "HttpSettings")]
pub struct Settings {
    /// The bearer token that clients must send. Without it, the token is kept in a file.
    token: Option<Template>,
    /// The file that holds the token. It is generated if it is missing.
    token_file: Option<UserPath>,
    /// A secret of 32 characters or more that replicas share, and that no client may know.
    signing_key: Option<Template>,
    /// The names by which clients reach the server, besides `localhost` and IP addresses.
    hosts: Vec<Template>,
    /// The web pages that may call the server, such as "https://chat.example".
    origins: Vec<Template>,
    /// Open connections. The default is 512.
    pub max_connections: NonZeroUsize,
    /// Sessions of clients that use a revision before 2026-07-28. The default is 4096.
    pub max_sessions: NonZeroUsize,
    /// Requests being worked on. The default is 256.
    pub max_calls: NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        let limit = |count| NonZeroUsize::new(count).expect("it isn't zero");
        Self {
            token: None,
            token_file: None,
            signing_key: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            max_connections: limit(512),
            max_sessions: limit(4096),
            max_calls: limit(256),
        }
    }
}

impl Settings {
    pub fn token(&self) -> Result<Option<String>> {
        ensure!(
            self.token.is_none() || self.token_file.is_none(),
            "[http] has both `token` and `token_file`. Keep one"
        );
        let token = self.token.as_ref().map(|token| check_token(&token.expand()?));
        token.transpose().context("in `token` under [http]")
    }

    /// The file that `token_file` names.
    pub fn token_file(&self, base: &Path) -> Result<Option<PathBuf>> {
        let path = self.token_file.as_ref().map(|path| path.resolve(base));
        path.transpose().context("in `token_file` under [http]")
    }

    pub fn signing_key(&self, token: &str) -> Result<Option<String>> {
        let check = |key: &Template| {
            let key = key.expand()?.trim().to_owned();
            ensure!(
                key.len() >= MIN_KEY_BYTES,
                "it needs {MIN_KEY_BYTES} characters or more, as from `openssl rand -hex 32`"
            );
            ensure!(key != token, "it must differ from the token, which every client knows");
            Ok(key)
        };
        self.signing_key.as_ref().map(check).transpose().context("in `signing_key` under [http]")
    }

    /// In lower case, without ports.
    pub fn hosts(&self) -> Result<Vec<String>> {
        let check = |host: &Template| {
            let host = host.expand()?;
            let url = bare_url(&format!("http://{host}")).with_context(|| {
                format!(r#"expected a name such as "gpu1.example", not {host:?}"#)
            })?;
            Ok(url.host_str().unwrap_or_default().trim_end_matches('.').to_owned())
        };
        self.hosts.iter().map(check).collect::<Result<_>>().context("in `hosts` under [http]")
    }

    /// As browsers write them.
    pub fn origins(&self) -> Result<Vec<String>> {
        let check = |origin: &Template| {
            let origin = origin.expand()?;
            let url = bare_url(&origin).with_context(|| {
                format!(r#"expected an origin such as "https://chat.example", not {origin:?}"#)
            })?;
            Ok(url.as_str().trim_end_matches('/').to_owned())
        };
        self.origins.iter().map(check).collect::<Result<_>>().context("in `origins` under [http]")
    }
}

/// A scheme, one host, perhaps a port, and nothing else.
fn bare_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok().filter(|url| url.has_host() && !text.contains(['*', '@']))?;
    matches!(&url[url::Position::BeforePath..], "" | "/").then_some(url)
}

pub fn check_token(text: &str) -> Result<String> {
    let token = text.trim();
    ensure!(!token.is_empty(), "the token is empty");
    ensure!(
        token.bytes().all(|byte| byte.is_ascii_graphic()),
        "a token is one word of ASCII letters, digits and punctuation"
    );
    Ok(token.to_owned())
}

/// Where a generated token is kept: the second serves when the config folder is read-only.
pub fn default_token_files() -> impl Iterator<Item = PathBuf> {
    let folders = [platform::config_folder(), platform::state_folder()];
    folders.into_iter().flatten().map(|folder| folder.join("token"))
}
