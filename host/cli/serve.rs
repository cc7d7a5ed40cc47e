//! `toolcrib serve`.

use std::io::IsTerminal;

use anyhow::Result;

use super::ending::unless_signalled;
use crate::call::AuditLine;
use crate::catalog::LiveCatalog;
use crate::config::Flags;
use crate::mcp;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,

    /// Serve Streamable HTTP at /mcp instead of stdio: HOST:PORT, or a bare port for loopback
    #[arg(long, value_name = "ADDR")]
    pub http: Option<mcp::http::Address>,
}

pub async fn run(args: Args) -> Result<()> {
    let catalogs = LiveCatalog::reloading(&args.flags)?;
    catalogs.latest().limit_memory();
    super::note_if_no_folder(&catalogs.latest().config);
    if let Some(address) = args.http {
        let served = mcp::http::serve(catalogs, address).await;
        AuditLine::cancel_all();
        return served;
    }
    if std::io::stdin().is_terminal() {
        tracing::info!(
            "waiting for an MCP client on stdin. To try a tool by hand, see `toolcrib --help`"
        );
    }
    unless_signalled(mcp::stdio::serve(catalogs)).await
}
