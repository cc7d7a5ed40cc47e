//! Text from files, plugins and clients stays text on a terminal and in the logs.

use std::io::Read;

use crate::assert_contains;
use crate::harness::*;

/// A terminal's commands, in 7 and 8 bits, then what reorders text and what has no shape.
const UNSEEN: &str = "\x1b\r\x7f\u{9b}\u{85}\u{202e}\u{2066}\u{2028}\u{200b}\u{34f}\u{115f}\u{17b4}\
    \u{3164}\u{fe0f}\u{ffa0}\u{e0041}\u{e0100}";
const ORDINARY: &str = "naïve e\u{301} हिन्दी 한글 🔧";

#[track_caller]
fn assert_plain(text: &str) {
    assert!(!text.contains(|character| UNSEEN.contains(character)), "{text:?}");
    assert!(!text.lines().any(|line| line.starts_with("FORGED")), "{text}");
}

#[test]
fn a_files_text_is_escaped_for_a_terminal_and_unchanged_for_a_pipe() {
    let home = Home::new();
    let text = format!("{ORDINARY}\r\n<{UNSEEN}>\n");
    let path = format!("path={}", home.write("work/file", &text).display());
    home.install("probe", "probe");
    home.config("[plugins.probe]\nread = ['~/work']");
    let read = ["call", "probe__read", &path];
    assert_eq!(home.run(&read).ok(), text);

    let (mut person, screen) = terminal();
    assert!(home.command(&read).stdout(screen).status().unwrap().success());
    let mut shown = Vec::new();
    // A terminal whose other side has gone ends with an error.
    let _ = person.read_to_end(&mut shown);
    let shown = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
    let escaped = UNSEEN.escape_unicode();
    assert_eq!(shown, format!("{ORDINARY}\n<{escaped}>\n"));

    let json = home.run(&[&read[..], &["--json"]].concat()).ok();
    assert_plain(&json);
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["content"][0]["text"], text);
}

#[test]
fn a_plugin_forges_no_line_of_any_command() {
    let home = Home::new();
    let hostile = format!("{UNSEEN}\nFORGED");
    let schema = json!({ "type": "object", "properties": { &hostile: {} }, "required": [hostile] });
    let tools = json!([
        { "name": "tool", "description": hostile, "inputSchema": schema },
        { "name": "broken", "requires": [hostile] },
    ]);
    home.write("evil.wasm", mirror(json!({ "tools": tools, "needs": { "env": [hostile] } })));
    for command in [
        &["inspect", "evil.wasm"][..],
        &["add", "evil.wasm"],
        &["list"],
        &["list", "--json"],
        &["check"],
        &["call", "evil__tool"],
    ] {
        let ran = home.run(command);
        let printed = ran.stdout + &ran.stderr;
        assert_contains!(printed, "FORGED");
        assert_plain(&printed);
    }
    // Where our own lines are indented, so that indenting is no defence.
    assert!(!home.run(&["check"]).stdout.lines().any(|line| line.trim().starts_with("FORGED")));
    let inspected = home.run(&["inspect", "evil.wasm"]).ok();
    assert!(!inspected.lines().any(|line| line.starts_with("  FORGED")), "{inspected}");
}

#[test]
fn the_logs_hold_only_text() {
    let home = Home::with("probe", "audit = '~/audit'\naudit_arguments = true");
    let mut client = home.serve(&[]);
    let text = format!("{ORDINARY}{UNSEEN}\nFORGED");
    client.call("probe__print", json!({ "text": text })).ok();
    home.write(format!("config/toolcrib/plugins/{text}.wasm"), "");
    client.wait_for_log("didn't load");
    client.close();
    assert_contains!(client.log, ORDINARY, r"\u{3164}");
    assert_plain(&client.log);
    let audit = home.read("audit");
    assert_contains!(audit, ORDINARY);
    assert_plain(&audit);
    let line: Value = serde_json::from_str(audit.lines().next().unwrap()).unwrap();
    assert_eq!(line["arguments"]["text"], text);
}
