//! What small models send, what strict clients need, and text that must arrive as it was sent.

use crate::assert_contains;
use crate::harness::{Client, Home, Value, json};
use crate::schemas::{call_raw, published, serving, tool};

#[test]
fn a_blank_that_an_optional_argument_cannot_be_is_left_out() {
    let positive = json!({ "type": ["integer", "null"], "minimum": 1 });
    let mut listed = tool(
        "t",
        json!({
            "limit": positive,
            "ratio": { "type": "number", "exclusiveMinimum": 0 },
            "mode": { "anyOf": [{ "enum": ["fast", "slow"] }, { "type": "null" }] },
            "code": { "type": "string", "pattern": "^[A-Z]+$" },
            "day": { "type": "string", "format": "date" },
            "flag": { "type": "boolean" },
            "tags": { "type": "array" },
            "rows": { "type": "array", "items": { "properties": { "limit": positive } } },
            "offset": { "type": "integer", "minimum": 0 },
            "text": { "type": "string" },
            "any": {},
            "careful": { "type": "boolean", "default": true },
        }),
    );
    let home = Home::new();
    let mut strict = listed.clone();
    (listed["name"], strict["inputSchema"]["required"]) = (json!("u"), json!(["limit"]));
    let mut client = serving(&home, json!([listed, strict]));
    for blank in [json!(0), json!(0.0), json!(""), json!(" ")] {
        let names = ["limit", "ratio", "mode", "code", "day", "flag", "tags"];
        let sent = Value::from_iter(names.map(|name| (name, blank.clone())));
        assert_eq!(client.call("m__u", sent).ok(), "{}", "{blank}");
        assert_contains!(client.call("m__t", json!({ "limit": blank })).err(), "`limit`");
    }
    for (sent, received) in [
        (r#"{"limit":"0","rows":[{"limit":0},{"limit":2}]}"#, r#"{"rows":[{},{"limit":2}]}"#),
        (r#"{"offset":0,"text":"","any":0}"#, r#"{"offset":0,"text":"","any":0}"#),
        (r#"{"offset":"","text":0,"careful":""}"#, r#"{"text":"0"}"#),
    ] {
        assert_eq!(call_raw(&mut client, "m__u", sent).ok(), received);
    }
    for (name, value) in [("limit", -1), ("careful", 0)] {
        assert_contains!(client.call("m__u", json!({ name: value })).err(), format!("`{name}`"));
    }
}

#[test]
fn a_number_may_carry_its_arguments_own_unit_and_no_other() {
    let names = ["size_gb", "wait_seconds", "timeoutMs", "minutes", "lines", "age_min", "power_mw"];
    let mut properties = Value::from_iter(names.map(|name| (name, json!({ "type": "number" }))));
    properties["width"] = json!({ "type": "integer", "x-units": ["px"] });
    properties["label_gb"] = json!({ "type": "string" });
    let home = Home::new();
    let mut client = serving(&home, json!([tool("t", properties)]));
    for (name, sent, received) in [
        ("size_gb", "1.5 GB", json!(1.5)),
        ("wait_seconds", "30s", json!(30)),
        ("timeoutMs", "200ms", json!(200)),
        ("minutes", "5 mins", json!(5)),
        ("lines", "1 line", json!(1)),
        ("width", "80px", json!(80)),
        ("label_gb", "40GB", json!("40GB")),
    ] {
        let result = client.call("m__t", json!({ name: sent })).ok();
        assert_eq!(result, json!({ name: received }).to_string());
    }
    for (name, sent) in [
        ("size_gb", "40MB"),
        ("size_gb", "40 Gb"),
        ("size_gb", "40GiB"),
        ("size_gb", "1,500GB"),
        ("wait_seconds", "30ms"),
        ("timeoutMs", "5m"),
        ("timeoutMs", "5s"),
        ("age_min", "5 minutes"),
        ("power_mw", "5 MW"),
        ("width", "80.5px"),
    ] {
        assert_contains!(client.call("m__t", json!({ name: sent })).err(), format!("`{name}`"));
    }
}

#[test]
fn a_client_that_checks_arguments_lets_numbers_and_their_digits_through() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    let validator = jsonschema::validator_for(&published(&mut client, "calc__add")).unwrap();
    for (a, sum) in
        [(json!(25), "62"), (json!("100000000000000000000.10"), "100000000000000000037.1")]
    {
        let arguments = json!({ "a": a, "b": 37 });
        assert!(validator.is_valid(&arguments));
        assert_eq!(client.call("calc__add", arguments).ok(), sum);
    }
}

#[test]
fn text_that_is_json_but_no_object_gets_an_object_for_gemini_cli_alone() {
    let home = Home::new();
    let mut gemini = Client::spawn(home.command(&["--read", "."]));
    let info = json!({ "name": "gemini-cli-mcp-client", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info });
    gemini.result("initialize", hello);
    gemini.notify("notifications/initialized", json!({}));
    let mut other = home.serve(&["--read", "."]);
    let bare = ["62", "-1e999\n", " [1, 2]", "\"quoted\"", "null", "false"];
    for text in bare.into_iter().chain([r#"{"a": 1}"#, "62 apples"]) {
        let cat = json!({ "path": home.write("file.txt", text) });
        let [fitted, plain] = [&mut gemini, &mut other].map(|it| it.call("fs__cat", cat.clone()));
        assert_eq!([fitted.ok(), plain.ok()], [text; 2]);
        assert_eq!(fitted.structured().is_object(), bare.contains(&text), "{text}");
        assert_eq!(plain.0.get("structuredContent"), None);
    }
}

#[test]
fn text_that_looks_like_a_marked_number_arrives_as_it_was_sent() {
    let home = Home::new();
    home.config("audit = '~/audit.log'\naudit_arguments = true");
    let properties = json!({ "text": { "type": "string" }, "list": { "type": "array" }, "n": { "type": "number" }, "any": {} });
    let mut client = serving(&home, json!([tool("t", properties)]));
    let text = "\u{fdd0}1.10";
    let received = json!({ "text": text, "any": { text: [text] }, "list": [text, 1.1] });
    for mark in ["\u{fdd0}", r"\ufdd0", r"\uFDD0"] {
        let nested = json!(format!(r#"["{mark}1.10", 1.10]"#));
        let sent = format!(r#"{{"text":"@","any":{{"@":["@"]}},"list":{nested}}}"#)
            .replace('@', &format!("{mark}1.10"));
        assert_eq!(call_raw(&mut client, "m__t", &sent).ok(), received.to_string());
        assert_eq!(home.run(&["call", "m__t", "--args", &sent]).ok(), format!("{received}\n"));
    }
    assert_contains!(client.call("m__t", json!({ "n": text })).err(), "not of type");
    let logged: Value =
        serde_json::from_str(home.read("audit.log").lines().next().unwrap()).unwrap();
    assert_eq!(logged["arguments"]["text"], text);
    assert_contains!(home.run(&["call", "m__t", "--args", "{1.10: 2}"]).err(), "isn't a JSON");

    home.run(&["call", "fs__write", "--write", ".", "path=a", "content=\u{fdd0}42"]).ok();
    assert_eq!(home.read("a"), "\u{fdd0}42");
}
