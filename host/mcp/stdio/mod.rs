//! MCP over stdin and stdout.
//!
//! rmcp's own transport hops through a thread pool, drops malformed lines silently and bounds nothing,
//! so this one stands in for it.

mod batch;
mod lines;
mod outbox;
mod streams;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::service::ServerInitializeError;

use self::outbox::Outbox;
use self::transport::Transport;
use super::handler::Handler;
use super::rounds::{Rounds, random};
use super::server::Server;
use crate::call::{Shutdown, TimedApprovals};
use crate::catalog::LiveCatalog;

/// What running calls get after the end of input.
const GRACE: Duration = Duration::from_millis(1500);

/// Returns once the input has ended and every request has its reply, or nobody reads the output.
pub async fn serve(catalogs: LiveCatalog) -> Result<()> {
    // A pipe ends when its client has gone. A file's end says nothing about who waits for the replies.
    let grace = if streams::input_is_a_file() { Duration::MAX } else { GRACE };
    let shutdown = Shutdown::with_grace(grace);
    let server = Arc::new(Server {
        catalogs,
        rounds: Rounds::new(random()),
        shutdown,
        local: Some(TimedApprovals::default()),
    });
    let (input, output, _restore_on_drop) = streams::open()?;
    let outbox = Arc::new(Outbox::default());
    let mut writer = tokio::spawn(outbox.clone().write_to(output));
    let transport = Transport::new(input, outbox.clone(), server.clone());
    let session = async {
        match rmcp::serve_server(Handler::new(server), transport).await {
            Ok(running) => drop(running.waiting().await?),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error.into()),
        }
        anyhow::Ok(())
    };
    tokio::select! {
        result = session => {
            outbox.close();
            let _ = writer.await;
            result
        }
        _ = &mut writer => Ok(()),
    }
}
