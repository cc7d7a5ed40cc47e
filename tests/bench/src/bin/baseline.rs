//! The baseline: `add` on rmcp, with no sandbox and the stock transport.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, tool, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Terms {
    a: f64,
    b: f64,
}

#[derive(Clone)]
struct Calculator {
    tools: rmcp::handler::server::router::tool::ToolRouter<Self>,
}

#[tool_router]
impl Calculator {
    /// Adds two numbers.
    #[tool]
    fn add(&self, Parameters(Terms { a, b }): Parameters<Terms>) -> String {
        (a + b).to_string()
    }
}

#[rmcp::tool_handler(router = self.tools)]
impl rmcp::ServerHandler for Calculator {}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let calculator = Calculator { tools: Calculator::tool_router() };
    calculator.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
