//! A cluster's GPUs, in one query to a Prometheus that scrapes dcgm-exporter.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::dcgm::{self, Sample};
use super::settings::Address;
use super::wit::Report;
use crate::text::shorten;

/// A GPU takes about 5 kB.
const MAX_ANSWER_BYTES: usize = 64 << 20;

pub struct Prometheus {
    address: Address,
    client: OnceCell<reqwest::Client>,
}

#[derive(Deserialize)]
struct Answer {
    data: Option<Data>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Sample>,
}

impl Prometheus {
    pub fn new(address: Address) -> Self {
        Self { address, client: OnceCell::new() }
    }

    pub async fn query(&self, deadline: Instant) -> Result<Report> {
        let fetched = timeout_at(deadline, self.fetch()).await.ok();
        let (status, body) = fetched.context("No answer within the `timeout` under [gpu].")??;
        spawn_blocking(move || match serde_json::from_slice(&body) {
            Ok(Answer { data: Some(data), .. }) => dcgm::report(&data.result),
            Ok(Answer { error: Some(error), .. }) => bail!("It says: {}", shorten(&error, 300)),
            _ => bail!("It answered {status}, not with data. Check `prometheus` under [gpu]."),
        })
        .await?
    }

    async fn fetch(&self) -> Result<(reqwest::StatusCode, Vec<u8>)> {
        let mut url = self.address.url()?;
        url.set_path(&format!("{}/api/v1/query", url.path().trim_end_matches('/')));
        // Building a client reads the system's certificates.
        let build =
            async || anyhow::Ok(spawn_blocking(|| crate::net::client_builder().build()).await??);
        let request = self.client.get_or_try_init(build).await?.get(url);
        // The URL may hold a password.
        let sent = request.query(&[("query", dcgm::query())]).send().await;
        let mut response = sent.map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_ANSWER_BYTES, "It sent over {} MiB.", MAX_ANSWER_BYTES >> 20);
        }
        Ok((response.status(), body))
    }
}
