//! A million mixed calls, one in ten misbehaving, through a thousand reloads.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::lab::{Lab, source};
use crate::measure::{header, row};
use crate::reload::hello;
use crate::session::{Era, Session, status_field};

const CALLS: usize = 1_000_000;
const CALLS_BETWEEN_RELOADS: usize = 1000;
const IN_FLIGHT: usize = 32;
const PLUGIN: &str = ".config/toolcrib/plugins/hello.wasm";

/// Whether the call should fail, and what its text should hold.
type Expected = (bool, String);

pub fn run(lab: &Lab) -> Result<()> {
    lab.write("project/notes.txt", "torque wrench\n")?;
    lab.write(
        ".config/toolcrib/plugins/probe.wasm",
        fs::read(source("tests/fixtures/prebuilt/probe.wasm"))?,
    )?;
    lab.write(
        ".config/toolcrib/plugins/spinner.wasm",
        fs::read(source("tests/fixtures/prebuilt/probe.wasm"))?,
    )?;
    let builds = (0..8).map(hello).collect::<Result<Vec<_>>>()?;
    let reload = |round: usize| {
        lab.write(PLUGIN, &builds[round % builds.len()])?;
        let limits = "[plugins.probe]\nmemory = '4MiB'\n[plugins.spinner]\ntimeout = '5ms'";
        lab.write(".config/toolcrib/config.toml", format!("# {round}\n{limits}"))
    };
    reload(0)?;
    let mut session = Session::open(lab.toolcrib(&["--read", "project"]), Era::Old)?;
    session.request("tools/list", json!({}))?;

    header(&["Calls answered", "Memory", "Descriptors", "Threads"]);
    let (mut unsent, mut waiting) = (0..CALLS, HashMap::new());
    for answered in 1..=CALLS {
        for number in unsent.by_ref().take(IN_FLIGHT - waiting.len()) {
            let (tool, arguments, expected) = call(number);
            waiting.insert(session.start_call(tool, arguments)?, expected);
        }
        let (id, result) = session.next_reply()?;
        let (fails, text) =
            waiting.remove(&id).with_context(|| format!("{id} was answered twice"))?;
        let has_text =
            result["content"][0]["text"].as_str().is_some_and(|reply| reply.contains(&text));
        ensure!(result["isError"] == fails && has_text, "expected {text:?}, and got {result}");
        if answered % CALLS_BETWEEN_RELOADS == 0 {
            reload(answered / CALLS_BETWEEN_RELOADS)?;
        }
        if answered % (CALLS / 5) == 0 {
            row(&answered.to_string(), usage(&session)?);
        }
    }
    Ok(())
}

fn call(number: usize) -> (&'static str, Value, Expected) {
    let (works, fails) = (|text: String| (false, text), |text: &str| (true, text.to_owned()));
    match (number % 10, number / 10 % 100) {
        (0, 0) => ("spinner__spin", json!({}), fails("time")),
        (0, 1..5) => ("probe__allocate", json!({ "mib": 8 }), fails("out of memory")),
        (0, 5..10) => ("probe__recurse", json!({ "large_frames": false }), fails("stack overflow")),
        (0, 10..40) => ("probe__trap", json!({}), fails("trap")),
        (0, 40..70) => ("probe__panic", json!({}), fails("gave up")),
        (0, _) => ("calc__add", json!({ "a": [] }), fails("Bad arguments")),
        (1, _) => ("fs__cat", json!({ "path": "notes.txt" }), works("torque wrench".into())),
        (2..5, _) => ("hello__greet", json!({ "name": number }), works(format!(", {number}!"))),
        (5, _) => (
            "calc__eval",
            json!({ "expression": format!("{number} * 3") }),
            works((number * 3).to_string()),
        ),
        _ => ("calc__add", json!({ "a": number, "b": 37 }), works((number + 37).to_string())),
    }
}

fn usage(session: &Session) -> Result<[String; 3]> {
    let status = format!("/proc/{}/status", session.pid());
    Ok([
        format!("{:.0} MiB", status_field(&status, "VmRSS")? / 1024.0),
        fs::read_dir(format!("/proc/{}/fd", session.pid()))?.count().to_string(),
        status_field(&status, "Threads")?.to_string(),
    ])
}
