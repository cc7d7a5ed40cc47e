//! Puts a call's questions to the person at the terminal.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::call::{Approval, Forms};
use crate::catalog::Schema;
use crate::text::visible;

/// Piped input is no person.
pub fn can_ask() -> bool {
    io::stdin().is_terminal()
}

/// Writes to stderr, and to the terminal too if stderr goes elsewhere. Nobody should answer a
/// question that they haven't seen.
pub fn show(text: &str) {
    eprint!("{text}");
    #[cfg(unix)]
    if !io::stderr().is_terminal() {
        let _ = rustix::io::write(io::stdin(), text.as_bytes());
    }
}

/// Each answer is an MCP elicitation result.
pub fn ask(forms: Forms) -> Result<BTreeMap<String, Value>> {
    let answers = forms.into_iter().map(|(key, form)| {
        let message = format!("{}\n", visible(&form.message));
        let answer = match Approval::answer_for(&key, &form) {
            Some(answer_for) => answer_for(confirm(&message)? == Some(true)),
            None => fill_in(&message, &Schema::new(form.requested_schema))?,
        };
        Ok((key, answer))
    });
    answers.collect()
}

/// Anything but a yes is a no. `None` at the end of input.
pub fn confirm(question: &str) -> io::Result<Option<bool>> {
    // What was typed before the question was shown is no answer to it.
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
    show(question);
    Ok(prompt("[y/N]")?.map(|reply| ["y", "yes", "allow"].contains(&reply.to_lowercase().as_str())))
}

fn fill_in(message: &str, schema: &Schema) -> Result<Value> {
    let cancelled = json!({ "action": "cancel" });
    if Schema::properties(&schema.json).next().is_none() {
        return Ok(match confirm(message)? {
            Some(true) => json!({ "action": "accept", "content": {} }),
            Some(false) => json!({ "action": "decline" }),
            None => cancelled,
        });
    }
    show(message);
    loop {
        let mut content = Map::new();
        for (name, field, _) in Schema::properties(&schema.json) {
            let Some(reply) = prompt(&label(name, field))? else { return Ok(cancelled) };
            let value =
                if reply.is_empty() { field.get("default").cloned() } else { Some(reply.into()) };
            content.extend(value.map(|value| (name.clone(), value)));
        }
        match schema.check_arguments(content.into()) {
            Ok(content) => return Ok(json!({ "action": "accept", "content": content })),
            Err(fault) => eprintln!("{}", visible(&fault)),
        }
    }
}

fn label(name: &str, field: &Value) -> String {
    let text = field["title"].as_str().or(field["description"].as_str()).unwrap_or(name);
    let choices = field.get("enum").unwrap_or(&field["type"]).to_string().replace('"', "");
    let default =
        field.get("default").map(|value| format!(", default {value}")).unwrap_or_default();
    visible(&format!("{text} ({choices}{default}):"))
}

/// `None` at the end of input.
fn prompt(label: &str) -> io::Result<Option<String>> {
    show(&format!("{label} "));
    let line = io::stdin().lines().next().transpose()?;
    if line.is_none() {
        show("\n");
    }
    Ok(line.map(|line| line.trim().to_owned()))
}
