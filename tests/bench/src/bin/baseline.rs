//! The baseline: `add` on rmcp, with no sandbox and the stock transport.

use rmcp::ServiceExt;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    bench::Calculator::default().serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
