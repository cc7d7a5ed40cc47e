//! The HTTP baseline: rmcp with no sandbox, token or limits, on the loopback port that is given.
//!
//! It gets the settings that make toolcrib's transport faster than rmcp's defaults.

use std::time::Duration;

use anyhow::Context;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let port: u16 = std::env::args().nth(1).context("no port")?.parse()?;
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    sessions.session_config.sse_retry = None;
    let config =
        StreamableHttpServerConfig::default().with_json_response(true).with_sse_retry(None);
    let calculator = bench::Calculator::default();
    let service =
        StreamableHttpService::new(move || Ok(calculator.clone()), sessions.into(), config);
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let service = TowerToHyperService::new(service.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
