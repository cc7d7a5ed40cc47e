//! The value of `--http`.

use std::str::FromStr;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

#[derive(Clone)]
pub struct Address {
    host: String,
    port: u16,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
        // Other servers take `:8080` to mean every interface, or loopback. Guessing could expose it.
        let port = port.parse().ok().filter(|_| url::Host::parse(host).is_ok());
        let port = port.ok_or(
            "expected a port for this machine alone (8080), or an address and a port \
             (0.0.0.0:8080, [::1]:8080)",
        )?;
        Ok(Self { host: host.to_ascii_lowercase(), port })
    }
}

impl Address {
    pub fn host(&self) -> &str {
        &self.host
    }

    pub async fn bind(&self) -> Result<TcpListener> {
        let address = format!("{}:{}", self.host, self.port);
        TcpListener::bind(&address)
            .await
            .with_context(|| format!("`--http` can't listen on {address}"))
    }
}
