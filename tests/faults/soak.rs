//! The benchmark's soak, in short: mixed calls, one in ten misbehaving, through reloads.

use std::collections::HashMap;
use std::path::Path;

use super::names;
use crate::assert_contains;
use crate::harness::{Client, Home, ToolResult, Value, json};
use crate::reload::greeting;

const RELOADS: usize = 60;
const CALLS_BETWEEN_RELOADS: usize = 50;
const IN_FLIGHT: usize = 8;
/// Idle threads linger, and an old build may not have been dropped yet. A leak of one for each reload
/// or each failed call is far beyond this.
const SLACK: usize = 2 * IN_FLIGHT;

/// The tool, its arguments, and a piece of its text or its error.
fn call(number: usize) -> (&'static str, Value, Result<String, &'static str>) {
    match (number % 10, number / 10 % 6) {
        (0, 0) => ("spinner__spin", json!({}), Err("time")),
        (0, 1) => ("probe__allocate", json!({ "mib": 8 }), Err("out of memory")),
        (0, 2) => ("probe__recurse", json!({ "large_frames": false }), Err("stack overflow")),
        (0, 3) => ("probe__trap", json!({}), Err("trap")),
        (0, 4) => ("fs__cat", json!({ "path": "../outside" }), Err("outside the granted")),
        (0, _) => ("calc__add", json!({ "a": [] }), Err("Bad arguments")),
        (1, _) => ("fs__cat", json!({ "path": "notes" }), Ok("torque wrench".into())),
        (2, 0) => {
            let arguments = json!({ "path": number.to_string(), "content": "x" });
            ("fs__write", arguments, Ok(format!("/{number} (1 byte)")))
        }
        (2..6, _) => ("hello__greet", json!({ "name": number }), Ok(format!(", {number}!"))),
        _ => ("calc__add", json!({ "a": number, "b": 37 }), Ok((number + 37).to_string())),
    }
}

fn reload(home: &Home, round: usize) {
    let word = ["Hello", "Howdy"][round % 2];
    home.write("config/toolcrib/plugins/hello.wasm", greeting(word));
    let limits = "[plugins.probe]\nmemory = '4MiB'\n[plugins.spinner]\ntimeout = '5ms'";
    let config = home.write("next.toml", format!("# {round}\n{limits}"));
    std::fs::rename(config, home.path("config/toolcrib/config.toml")).unwrap();
}

/// Descriptors, then threads.
fn usage_after(home: &Home, client: &mut Client, rounds: std::ops::Range<usize>) -> [usize; 2] {
    let mut unsent = rounds.start * CALLS_BETWEEN_RELOADS..rounds.end * CALLS_BETWEEN_RELOADS;
    let mut waiting = HashMap::new();
    while !(unsent.is_empty() && waiting.is_empty()) {
        for number in unsent.by_ref().take(IN_FLIGHT - waiting.len()) {
            if number % CALLS_BETWEEN_RELOADS == 0 {
                reload(home, number / CALLS_BETWEEN_RELOADS);
            }
            let (tool, arguments, expected) = call(number);
            waiting.insert(client.start_call(tool, arguments), expected);
        }
        let mut reply = client.wait_for(|message| message.get("id").is_some());
        let expected = waiting.remove(&reply["id"].as_u64().unwrap()).expect("only one answer");
        assert!(reply["result"].is_object(), "{reply}");
        let result = ToolResult(reply["result"].take());
        match expected {
            Ok(text) => assert_contains!(result.ok(), text),
            Err(text) => assert_contains!(result.err(), text),
        }
    }
    let process = Path::new("/proc").join(client.child.id().to_string());
    ["fd", "task"].map(|kind| names(&process.join(kind)).len())
}

#[test]
fn every_call_gets_one_right_answer_and_nothing_piles_up() {
    let home = Home::with("probe", "");
    home.install("probe", "spinner");
    home.write("project/notes", "torque wrench");
    reload(&home, 0);
    let mut client = home.serve(&["--write", "project"]);
    let early = usage_after(&home, &mut client, 0..10);
    let late = usage_after(&home, &mut client, 10..RELOADS);
    assert!(late[0] <= early[0] + SLACK && late[1] <= early[1] + SLACK, "{early:?} to {late:?}");
    assert!(client.close().success());
    assert!(client.unread.iter().all(|message| message.get("id").is_none()));
    assert_contains!(client.log, "reloaded the config", "reloaded plugin hello");
}
