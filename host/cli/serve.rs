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
}

pub async fn run(args: Args) -> Result<()> {
    let library = Library::reloading(&args.flags)?;
    super::note_if_no_folder(&library.latest().config);
    if std::io::stdin().is_terminal() {
        tracing::info!(
            "waiting for an MCP client on stdin. To try a tool by hand, see `toolcrib --help`"
        );
    }
    mcp::stdio::serve(library).await
}
