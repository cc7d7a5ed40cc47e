//! What `[http]` and the token file say now.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use super::token_file;
use crate::config::ConfigFile;
use crate::config::http::Settings;
use crate::mcp::rounds::{Key, random};
use crate::mcp::server::Server;
use crate::platform::Stamp;

const SHORT_TOKEN_BYTES: usize = 16;

pub struct Policy {
    pub settings: Settings,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
    /// Cancelled when another token takes this one's place.
    pub revoked: CancellationToken,
    /// Comparing digests hides even the token's length.
    token_digest: [u8; 32],
    token_file: Option<(PathBuf, Option<Stamp>)>,
    signing_key: Option<Key>,
}

impl Policy {
    fn read(file: &ConfigFile, own_host: &str) -> Result<Self> {
        let settings = file.settings.http.clone();
        let (token, token_file) = match settings.token()? {
            Some(token) => (token, None),
            None => {
                let path = token_file::find_or_make(settings.token_file(file.base())?)?;
                let stamp = Stamp::of(&path);
                (token_file::read(&path)?, Some((path, stamp)))
            }
        };
        let policy = Self {
            hosts: [settings.hosts()?, vec!["localhost".into(), own_host.into()]].concat(),
            origins: settings.origins()?,
            revoked: CancellationToken::new(),
            token_digest: Sha256::digest(&token).into(),
            token_file,
            signing_key: settings.signing_key(&token)?.map(|key| Sha256::digest(key).into()),
            settings,
        };
        if let Some((path, _)) = &policy.token_file {
            tracing::info!("clients must send the bearer token that is in {}", path.display());
        }
        if token.len() < SHORT_TOKEN_BYTES {
            tracing::warn!(
                "the token is short enough to guess. `openssl rand -hex 32` makes a good one"
            );
        }
        Ok(policy)
    }

    pub fn accepts(&self, token: &str) -> bool {
        Sha256::digest(token).as_slice().ct_eq(&self.token_digest).into()
    }

    fn reflects(&self, file: &ConfigFile) -> bool {
        self.settings == file.settings.http
            && self.token_file.as_ref().is_none_or(|(path, stamp)| Stamp::of(path) == *stamp)
    }
}

pub struct Policies {
    server: Arc<Server>,
    /// The name that `--http` gave.
    own_host: String,
    /// Signs when the config has no key. It never leaves the process.
    own_key: Key,
    last_good: Mutex<Arc<Policy>>,
    /// The last fault that was logged, while it holds.
    fault: Mutex<Option<String>>,
}

impl Policies {
    pub fn new(server: Arc<Server>, own_host: &str) -> Result<Self> {
        let policy = Arc::new(Policy::read(&server.catalogs.latest().config.file, own_host)?);
        let own_key = random();
        server.rounds.use_key(policy.signing_key.unwrap_or(own_key));
        let (last_good, fault) = (Mutex::new(policy), Mutex::default());
        Ok(Self { server, own_host: own_host.to_owned(), own_key, last_good, fault })
    }

    pub fn last_good(&self) -> Arc<Policy> {
        self.last_good.lock().unwrap().clone()
    }

    /// `None` while the settings can't be used. The old token isn't kept on, since the edit may have
    /// been meant to revoke it.
    pub async fn current(&self) -> Option<Arc<Policy>> {
        let catalog = self.server.catalogs.current().await;
        let policy = self.last_good();
        if policy.reflects(&catalog.config.file) { Some(policy) } else { self.renew() }
    }

    fn renew(&self) -> Option<Arc<Policy>> {
        // Requests renew one at a time, each from the newest config.
        let mut fault = self.fault.lock().unwrap();
        let (file, old) = (&self.server.catalogs.latest().config.file.clone(), self.last_good());
        if old.reflects(file) {
            *fault = None;
            return Some(old);
        }
        let mut new = match Policy::read(file, &self.own_host) {
            Ok(policy) => policy,
            Err(error) => {
                let error = format!("{error:#}");
                if fault.replace(error.clone()).as_ref() != Some(&error) {
                    tracing::error!("{error}\nEvery HTTP request is refused until this is mended.");
                }
                return None;
            }
        };
        *fault = None;
        match new.token_digest == old.token_digest {
            true => new.revoked = old.revoked.clone(),
            false => old.revoked.cancel(),
        }
        self.server.rounds.use_key(new.signing_key.unwrap_or(self.own_key));
        *self.last_good.lock().unwrap() = Arc::new(new);
        Some(self.last_good())
    }

    /// Applies each edit without waiting for a request. Never returns.
    pub async fn follow_reloads(&self) {
        let mut seen = self.server.catalogs.latest();
        loop {
            seen = self.server.catalogs.after(&seen).await;
            self.renew();
        }
    }
}
