//! A plugin's bytes, over HTTP and within limits.

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use reqwest::redirect::Policy;
use url::{Host, Url};

use super::check_size;
use crate::net;

pub const CONNECT_TIME: Duration = Duration::from_secs(10);
pub const STALL_TIME: Duration = Duration::from_secs(20);

/// Hears how many bytes have come, and of how many.
pub type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

pub async fn from_web(url: &Url, progress: Progress<'_>) -> Result<Vec<u8>> {
    let is_plain = url.scheme() == "http";
    let redirects = Policy::custom(move |step| match step.url() {
        next if next.scheme() == "https" || is_plain && is_loopback(next.authority()) => {
            Policy::default().redirect(step)
        }
        _ => step.error("it leads to plain HTTP"),
    });
    let builder = net::client_builder()
        .redirect(redirects)
        // The query may hold a signature.
        .referer(false)
        .connect_timeout(CONNECT_TIME)
        .read_timeout(STALL_TIME);
    // A proxy's loopback is another machine's.
    let client = if is_loopback(url.authority()) { builder.no_proxy() } else { builder }.build()?;
    let response = client.get(url.clone()).send().await;
    let response = response.and_then(|response| response.error_for_status());
    let response = response.map_err(reqwest::Error::without_url)?;
    let length = response.content_length();
    collect(response.bytes_stream().map_err(reqwest::Error::without_url), length, progress).await
}

pub async fn collect<E: std::error::Error + Send + Sync + 'static>(
    chunks: impl Stream<Item = Result<Bytes, E>>,
    length: Option<u64>,
    progress: Progress<'_>,
) -> Result<Vec<u8>> {
    check_size(length.unwrap_or_default())?;
    let (mut chunks, mut bytes) = (pin!(chunks), Vec::new());
    while let Some(chunk) = chunks.try_next().await? {
        check_size((bytes.len() + chunk.len()) as u64)?;
        bytes.extend_from_slice(&chunk);
        progress(bytes.len() as u64, length);
    }
    Ok(bytes)
}

/// Whether `HOST[:PORT][/PATH]` is on this machine, the one place where plain HTTP is allowed.
pub fn is_loopback(address: &str) -> bool {
    Url::parse(&format!("http://{address}")).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
