//! MCP over stdin and stdout.
//!
//! rmcp's own transport hops through a thread pool, drops malformed lines silently and bounds nothing,
//! so this one stands in for it.

mod batch;
mod calls;
mod lines;
mod outbox;
mod streams;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::service::ServerInitializeError;

use self::calls::Calls;
use self::outbox::Outbox;
use self::transport::Transport;
use super::direct::Direct;
use super::handler::Handler;
use super::rounds::{Rounds, random};
use super::server::Server;
use crate::catalog::{Closing, Library, Standing};

/// Returns once the input has ended and every request has its reply, or nobody reads the output.
pub async fn serve(library: Library) -> Result<()> {
    // A pipe ends when its client has gone. A file's end says nothing about who waits for the replies.
    let closing = match streams::input_is_a_file() {
        true => Closing::with_grace(Duration::MAX),
        false => Closing::default(),
    };
    let server = Arc::new(Server {
        library,
        rounds: Rounds::new(random()),
        closing,
        standing: Some(Standing::default()),
    });
    let (input, output, _restore_on_drop) = streams::open()?;
    let outbox = Arc::new(Outbox::default());
    let mut writer = tokio::spawn(outbox.clone().write_to(output));
    let calls = Calls::new(server.library.clone());
    let direct = calls.direct.clone();
    let transport = Transport::new(input, outbox.clone(), server.clone(), calls);
    let session = async {
        match rmcp::serve_server(Handler::new(server.clone()), transport).await {
            Ok(running) => {
                let (handler, client) = (Handler::new(server), running.peer().clone());
                direct.get_or_init(|| Arc::new(Direct { handler, client }));
                running.waiting().await?;
            }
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
