//! `toolcrib list`.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use crate::catalog::{Interface, LiveCatalog, Offer, Schema};
use crate::config::Flags;
use crate::text::{one_line, visible_json};

#[derive(clap::Args)]
pub struct Args {
    /// Print an array of MCP tools, with their schemas
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Print them for a chat API's `tools` parameter
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    flags: Flags,
}

/// The two take the same function format.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Openai,
    Ollama,
}

pub async fn run(args: Args) -> Result<()> {
    let catalog = LiveCatalog::fixed(&args.flags)?.latest();
    super::note_if_no_folder(&catalog.config);
    let tools = catalog.index().await.list(Interface::Tools).map(Offer::describe);
    let listed = match (args.format, args.json) {
        (Some(_), _) => as_json(tools.map(|tool| as_function(&tool)).collect()),
        (None, true) => as_json(tools.collect()),
        (None, false) => tools.map(|tool| summary(&tool)).collect(),
    };
    Ok(std::io::stdout().write_all(listed.as_bytes())?)
}

fn as_json(tools: Value) -> String {
    visible_json(&format!("{tools:#}\n"))
}

fn as_function(tool: &Value) -> Value {
    let description = tool["description"].as_str().unwrap_or_default();
    json!({
        "type": "function",
        "function": { "name": tool["name"], "description": description, "parameters": tool["inputSchema"] },
    })
}

pub(super) fn summary(tool: &Value) -> String {
    let arguments = Schema::properties(&tool["inputSchema"]).map(|(name, _, required)| {
        if required { format!(" {name}=…") } else { format!(" [{name}=…]") }
    });
    let description = tool["description"].as_str().unwrap_or_default();
    let description: String =
        description.lines().map(|line| format!("    {}\n", one_line(line))).collect();
    let name = tool["name"].as_str().unwrap_or_default().to_owned();
    format!("{}\n{description}", one_line(&(name + &arguments.collect::<String>())))
}
