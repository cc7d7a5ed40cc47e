//! The WIT exports, for any type that `plugin!` declares.

use std::cell::RefCell;

use serde_json::{Value, json};

use crate::bindings::exports::toolcrib::plugin::{completions, prompts, resources, tools};
use crate::bindings::toolcrib::plugin::types::{Reply, Request, Stop};
use crate::{Content, Item, Kind, Needs, ask};

pub trait Plugin {
    fn items() -> Vec<Item>;

    fn needs() -> Option<Needs> {
        None
    }
}

fn describe<P: Plugin>(kind: Kind) -> Value {
    P::items().iter().filter(|item| item.kind == kind).map(Item::describe).collect()
}

fn find<P: Plugin>(kind: Kind, name: &str) -> Result<Item, Stop> {
    let found = P::items().into_iter().find(|item| item.kind == kind && item.name == name);
    found.ok_or_else(|| Stop::Error(format!("This plugin has nothing named {name}.")))
}

/// libc starts in `/`, from where the host can't tell `tmp/x` from `/tmp/x`.
fn enter_first_folder() {
    if let Some(folder) = wasip2::cli::environment::initial_cwd() {
        let _ = std::env::set_current_dir(folder);
    }
}

fn run<P: Plugin>(kind: Kind, request: Request) -> Result<Reply, Stop> {
    if P::needs().is_some_and(|needs| needs.read || needs.write) {
        enter_first_folder();
    }
    ask::CONTEXT.set(request.context);
    let item = find::<P>(kind, &request.name)?;
    (item.run)(&request.arguments).map(Reply::from).map_err(|error| error.0)
}

impl<P: Plugin> tools::Guest for P {
    fn list_tools() -> String {
        json!({ "tools": describe::<P>(Kind::Tool), "needs": P::needs() }).to_string()
    }

    fn call_tool(request: Request) -> Result<Reply, Stop> {
        run::<P>(Kind::Tool, request)
    }
}

impl<P: Plugin> resources::Guest for P {
    fn list_resources() -> String {
        describe::<P>(Kind::Resource).to_string()
    }

    fn read_resource(request: Request) -> Result<Reply, Stop> {
        run::<P>(Kind::Resource, request)
    }
}

impl<P: Plugin> prompts::Guest for P {
    fn list_prompts() -> String {
        describe::<P>(Kind::Prompt).to_string()
    }

    fn get_prompt(request: Request) -> Result<Reply, Stop> {
        run::<P>(Kind::Prompt, request)
    }
}

thread_local! {
    static CHOSEN: RefCell<String> = const { RefCell::new(String::new()) };
}

/// In a `#[complete]` function, what the user has already chosen for another argument.
pub fn chosen(argument: &str) -> Option<String> {
    let chosen: Value = CHOSEN.with_borrow(|json| serde_json::from_str(json)).ok()?;
    chosen[argument].as_str().map(str::to_owned)
}

impl<P: Plugin> completions::Guest for P {
    fn complete(request: Request) -> Result<Reply, Stop> {
        #[derive(serde::Deserialize)]
        struct Typed {
            kind: Kind,
            argument: String,
            value: String,
        }
        let typed: Typed = serde_json::from_str(&request.context)
            .map_err(|error| Stop::Error(error.to_string()))?;
        CHOSEN.set(request.arguments);
        let completers = find::<P>(typed.kind, &request.name)?.completers;
        let matching = completers.iter().filter(|(argument, _)| *argument == typed.argument);
        let content =
            matching.flat_map(|(_, suggest)| suggest(&typed.value)).map(Content::Text).collect();
        Ok(crate::Reply { content, structured: None }.into())
    }
}
