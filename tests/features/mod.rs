//! The whole of MCP, from a plugin written with the SDK to a client of either era.

mod asking;
mod content;
mod guards;
mod lists;
mod prompts;
mod resources;

use crate::harness::{Client, ERAS, Era, Home, Value, json};

/// Runs `story` once in each era, against the `features` plugin.
fn in_both_eras(config: &str, story: impl Fn(&mut Client, Era, &Home)) {
    for era in ERAS {
        let home = Home::with("features", config);
        let mut client = Client::spawn(home.command(&[])).open(era, json!({ "elicitation": {} }));
        story(&mut client, era, &home);
    }
}

#[track_caller]
fn read(client: &mut Client, uri: &str) -> Value {
    client.result("resources/read", json!({ "uri": uri }))["contents"][0].take()
}

/// One field of each entry that the `features` or `rival` plugin has in a list.
#[track_caller]
fn listed(client: &mut Client, method: &str, list: &str, field: &str) -> Vec<String> {
    let entries = client.result(method, json!({}))[list].take();
    let entries = entries.as_array().unwrap().iter();
    let ours = entries.filter(|entry| !entry["name"].as_str().unwrap().starts_with("gpu__"));
    ours.map(|entry| entry[field].as_str().unwrap().to_owned()).collect()
}

fn completion(reference: Value, argument: &str, typed: &str) -> Value {
    json!({ "ref": reference, "argument": { "name": argument, "value": typed } })
}

fn prompt(name: &str) -> Value {
    json!({ "type": "ref/prompt", "name": name })
}
