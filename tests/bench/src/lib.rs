//! What the baselines serve: `add` on rmcp, with no sandbox.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Terms {
    a: f64,
    b: f64,
}

#[derive(Clone)]
pub struct Calculator {
    tools: rmcp::handler::server::router::tool::ToolRouter<Self>,
}

impl Default for Calculator {
    fn default() -> Self {
        Self { tools: Self::tool_router() }
    }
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
