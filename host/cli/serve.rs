//! `toolcrib serve`.

use std::io::IsTerminal;

use anyhow::Result;

use crate::catalog::Library;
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
    let library = Library::reloading(&args.flags)?;
    super::note_if_no_folder(&library.latest().config);
    if let Some(address) = args.http {
        return mcp::http::serve(library, address).await;
    }
    if std::io::stdin().is_terminal() {
        tracing::info!(
            "waiting for an MCP client on stdin. To try a tool by hand, see `toolcrib --help`"
        );
    }
    mcp::stdio::serve(library).await
}
