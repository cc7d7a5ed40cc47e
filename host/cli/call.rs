//! `toolcrib call`.

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tokio::task::spawn_blocking;

use super::ending::unless_signalled;
use super::terminal;
use crate::call::{AuditLine, Call, Caller, Conversation, Output, Part, Shutdown, Step};
use crate::catalog::{Interface, LiveCatalog};
use crate::config::Flags;
use crate::numbers;
use crate::principal::Principal;
use crate::text::{visible, visible_json};

#[derive(clap::Args)]
pub struct Args {
    /// The tool's name, as `toolcrib list` prints it
    tool: String,

    /// Arguments, converted to the types that the tool asks for
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,

    /// Arguments as a JSON object, or `-` to read that from stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,

    /// Print the whole result as JSON, with images and structured content
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: Flags,
}

pub async fn run(args: Args) -> Result<()> {
    crate::sandbox::CACHE.use_for_one_call();
    let (principal, client) = (Principal::Local, Some("toolcrib call".to_owned()));
    let (interface, arguments) = (Interface::Tools, arguments(&args)?);
    let call = Arc::new(Call { principal, client, interface, arguments, key: args.tool });
    unless_signalled(async {
        let output = converse(call, &args.flags).await?;
        let printed = printed(output, args.json);
        // A full pipe or a stopped terminal blocks this.
        Ok(spawn_blocking(move || std::io::stdout().write_all(printed.as_bytes())).await??)
    })
    .await
}

async fn converse(call: Arc<Call>, flags: &Flags) -> Result<Output> {
    let mut catalog = LiveCatalog::fixed(flags)?.latest();
    let audit = AuditLine::new(&catalog, &call);
    let caller = Caller {
        can_ask: terminal::can_ask(),
        timed_approvals: None,
        progress: None,
        shutdown: &Shutdown::with_grace(Duration::ZERO),
        audit: &audit,
    };
    let mut conversation = Conversation::default();
    loop {
        match call.step(&catalog, &mut conversation, &caller).await? {
            Step::Done(output) => return Ok(output),
            Step::Ask(forms) => {
                conversation.take_answers(spawn_blocking(|| terminal::ask(forms)).await??)
            }
        }
        // The config may have changed while the user was thinking.
        catalog = LiveCatalog::fixed(flags)?.latest();
    }
}

/// A terminal gets nothing that it would obey. A pipe or a file gets the text unchanged.
fn printed(output: Output, wants_json: bool) -> String {
    match (wants_json, std::io::stdout().is_terminal()) {
        (true, _) => visible_json(&format!("{:#}\n", as_json(output))),
        (false, true) => visible(&as_text(output).replace("\r\n", "\n")),
        (false, false) => as_text(output),
    }
}

fn arguments(args: &Args) -> Result<Map<String, Value>> {
    let json = match args.args.as_deref() {
        Some("-") => {
            std::io::read_to_string(std::io::stdin()).context("can't read the arguments")?
        }
        json => json.unwrap_or("{}").to_owned(),
    };
    let json = numbers::mark(json.trim_start_matches('\u{feff}'));
    let mut arguments: Map<_, _> =
        serde_json::from_str(&json).context("--args isn't a JSON object")?;
    for pair in &args.pairs {
        let (key, value) =
            pair.split_once('=').with_context(|| format!("expected KEY=VALUE, not `{pair}`"))?;
        ensure!(arguments.insert(key.to_owned(), value.into()).is_none(), "`{key}` is given twice");
    }
    Ok(arguments)
}

fn as_json(output: Output) -> Value {
    let content = output.parts.into_iter().map(|part| match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Block(block) => block.into(),
    });
    let mut result = json!({ "content": content.collect::<Value>() });
    if let Some(structured) = output.structured {
        result["structuredContent"] = structured;
    }
    result
}

fn as_text(output: Output) -> String {
    let line = |part| {
        let text = match part {
            Part::Text(text) => text,
            Part::Block(block) => summarize(&block.into()),
        };
        if text.ends_with('\n') { text } else { text + "\n" }
    };
    output.parts.into_iter().map(line).collect()
}

fn summarize(block: &Value) -> String {
    let text = [&block["text"], &block["resource"]["text"], &block["uri"]]
        .into_iter()
        .find_map(Value::as_str);
    let kind = block["mimeType"].as_str().or(block["type"].as_str()).unwrap_or("content");
    text.map_or_else(|| format!("[{kind}: use --json to get its data]"), str::to_owned)
}
