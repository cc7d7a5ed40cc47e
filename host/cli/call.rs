//! `toolcrib call`.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::terminal;
use crate::catalog::{
    Call, Caller, Closing, Conversation, Failure, Interface, Library, Output, Part, Step, Trail,
};
use crate::config::Flags;
use crate::numbers;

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
    let call = Call { interface: Interface::Tools, arguments: arguments(&args)?, key: args.tool };
    let mut catalog = Library::fixed(&args.flags)?.latest();
    let trail = Trail::new(&catalog, &call, &|| Some("toolcrib call".to_owned()));
    let caller = Caller {
        can_ask: terminal::can_ask(),
        standing: None,
        progress: None,
        closing: &Closing::default(),
        trail: &trail,
    };
    let mut conversation = Conversation::default();
    let output = loop {
        match catalog.step(&call, &mut conversation, &caller).await {
            Ok(Step::Done(output)) => break output,
            Ok(Step::Ask(forms)) => conversation.hear(terminal::ask(forms)?),
            Err(
                Failure::NotServed(message)
                | Failure::BadArguments(message)
                | Failure::CannotAsk(message)
                | Failure::Failed(message),
            ) => bail!(message),
        }
        // The config may have changed while the user was thinking.
        catalog = Library::fixed(&args.flags)?.latest();
    };
    let printed = if args.json { format!("{:#}\n", as_json(output)) } else { as_text(output) };
    Ok(std::io::stdout().write_all(printed.as_bytes())?)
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
