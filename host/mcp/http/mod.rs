//! MCP over Streamable HTTP, for a team. rmcp speaks the protocol; this decides who gets in, and how
//! much they may ask for.

mod address;
mod batch;
mod body;
mod connections;
mod endpoint;
mod gate;
mod gauge;
mod policy;
mod refusal;
mod shortcut;
mod token_file;
mod wrong_tokens;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use tokio::time::timeout;

pub use self::address::Address;
use self::endpoint::Endpoint;
use self::policy::Policies;
pub use self::token_file::check as check_token_file;
use super::rounds::{Rounds, random};
use super::server::Server;
use crate::call::Shutdown;
use crate::catalog::LiveCatalog;
use crate::signals::Signals;

/// What running calls get after SIGTERM. Kubernetes kills a pod after 30 seconds.
const DRAIN_TIME: Duration = Duration::from_secs(25);
/// What the replies of the calls that were then stopped get, to reach their clients.
const LAST_REPLIES_TIME: Duration = Duration::from_secs(2);

/// Returns once it has been told to stop, and the calls under way have ended.
pub async fn serve(catalogs: LiveCatalog, address: Address) -> Result<()> {
    let server = Arc::new(Server {
        catalogs,
        rounds: Rounds::new(random()),
        shutdown: Shutdown::with_grace(DRAIN_TIME),
        local: None,
    });
    let listener = address.bind().await?;
    let policies = Policies::new(server.clone(), address.host())?;
    let endpoint = Arc::new(Endpoint::new(server.clone(), policies));
    let mut signals = Signals::listen()?;
    tracing::info!("serving MCP at http://{}/mcp", listener.local_addr()?);
    tokio::select! {
        () = connections::accept_until(signals.next().map(drop), listener, &endpoint) => {}
        () = endpoint.policies.follow_reloads() => {}
    }

    server.shutdown.begin();
    tracing::info!("finishing the calls under way, then stopping");
    endpoint.work.close();
    tokio::select! {
        _ = timeout(DRAIN_TIME + LAST_REPLIES_TIME, endpoint.work.wait()) => {}
        _ = signals.next() => {}
    }
    Ok(())
}
