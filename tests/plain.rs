//! A component that has never heard of toolcrib is served like any plugin.

use std::fs;

use crate::assert_contains;
use crate::harness::{Home, Value, fixture, json};

const FILE: &str = "config/toolcrib/plugins/plain.wasm";

fn drawing(changes: Value) -> Value {
    let mut drawing = json!({
        "pen-colour": "dark-green",
        "style": ["italic"],
        "shapes": [{ "dot": true }, { "circle": 0.1 }, { "label": null }, { "label": "é" }],
        "at": [-128, 127],
        "mark": ["✓", true],
        "id": null,
        "limit": { "some": null },
        "last": { "err": "no" },
    });
    drawing.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "drawing": drawing })
}

fn tool(home: &Home, name: &str) -> Value {
    let tools: Vec<Value> = serde_json::from_str(&home.run(&["list", "--json"]).ok()).unwrap();
    tools.into_iter().find(|tool| tool["name"] == name).unwrap()
}

/// The fixture, with a `package-docs` section after it.
fn with_docs(docs: &str) -> Vec<u8> {
    let section = [b"\x0cpackage-docs\x01", docs.as_bytes()].concat();
    let header = vec![0, section.len() as u8 | 0x80, (section.len() >> 7) as u8];
    [fs::read(fixture("plain")).unwrap(), header, section].concat()
}

#[test]
fn functions_become_tools_and_those_with_resources_are_reported() {
    let home = Home::with("plain", "");
    let mut client = home.serve(&[]);
    let names = client.tool_names();
    let mut names: Vec<_> = names.iter().filter_map(|name| name.strip_prefix("plain__")).collect();
    names.sort();
    let expected = "describe divide echo next read_text setting shapes_version spin version";
    assert_eq!(names.join(" "), expected);
    assert_eq!(client.call("plain__version", json!({})).ok(), "1");
    assert_eq!(client.call("plain__shapes_version", json!({})).ok(), "2");
    client.close();
    assert_contains!(client.log, "`paint` is skipped: it takes a resource", "returns a resource");
}

#[test]
fn schemas_come_from_the_types_and_are_portable() {
    let schema = &tool(&Home::with("plain", ""), "plain__echo")["inputSchema"];
    assert_eq!(schema["required"], json!(["drawing"]));
    let drawing = &schema["properties"]["drawing"];
    assert_eq!(drawing["required"], json!(["pen-colour", "style", "shapes", "at", "mark"]));
    let fields = &drawing["properties"];
    assert_eq!(fields["pen-colour"], json!({ "type": "string", "enum": ["red", "dark-green"] }));
    assert_eq!(fields["style"]["items"]["enum"], json!(["bold", "italic"]));
    assert_eq!(fields["shapes"]["items"]["properties"]["circle"], json!({ "type": "number" }));
    assert_eq!(
        fields["at"]["items"],
        json!({ "type": "integer", "minimum": -128, "maximum": 127 })
    );
    assert_eq!(fields["mark"]["prefixItems"][1], json!({ "type": "boolean" }));
    assert_eq!(fields["id"], json!({ "type": "integer", "minimum": 0 }));
    assert!(!["anyOf", "oneOf", "$ref"].iter().any(|word| schema.to_string().contains(word)));
}

#[test]
fn every_kind_of_value_arrives_and_comes_back() {
    let home = Home::with("plain", "");
    let mut client = home.serve(&[]);
    assert_contains!(
        client.call("plain__describe", drawing(json!({}))).ok(),
        "Colour::DarkGreen",
        "bits: 2",
        "[Shape::Dot, Shape::Circle(0.1), Shape::Label(None), Shape::Label(Some(\"é\"))]",
        "at: (-128, 127), mark: ('✓', true), id: None, limit: Some(None), last: Some(Err(\"no\"))",
    );
    for changes in [json!({}), json!({ "id": 7, "limit": null, "last": { "ok": 65535 } })] {
        let sent = drawing(changes);
        let result = client.call("plain__echo", sent.clone());
        assert_eq!(result.structured(), &sent["drawing"]);
        assert_eq!(result.ok(), sent["drawing"].to_string());
    }
    assert_eq!(client.call("plain__divide", json!({ "a": "1", "b": 4 })).ok(), "0.25");
    assert_eq!(client.call("plain__divide", json!({ "a": -1, "b": 0 })).ok(), r#""-inf""#);
    assert_eq!(client.call("plain__spin", json!({})).ok(), "Done.");
}

#[test]
fn integers_of_64_bits_keep_their_digits() {
    let home = Home::with("plain", "");
    let mut client = home.serve(&[]);
    let mut next = |number| client.call("plain__next", json!({ "number": number }));
    assert_eq!(next(json!(u64::MAX - 1)).ok(), "18446744073709551615");
    assert_eq!(next(json!("9007199254740992")).ok(), "9007199254740993");
    assert_contains!(next(json!(u64::MAX)).err(), "gave no reason");
    assert_contains!(next(json!("18446744073709551616")).err(), "`number`");
    let result = client.call("plain__echo", drawing(json!({ "limit": { "some": i64::MIN + 1 } })));
    assert_contains!(result.ok(), r#"{"some":-9223372036854775807}"#);
    assert!(result.structured().is_null());
}

#[test]
fn a_value_that_does_not_fit_its_type_is_refused_by_name() {
    let home = Home::with("plain", "");
    let mut client = home.serve(&[]);
    for (changes, expected) in [
        (json!({ "pen-colour": "blue" }), "dark-green"),
        (json!({ "pen_colour": "red" }), "Did you mean `pen-colour`?"),
        (json!({ "style": ["wavy"] }), "drawing/style/0"),
        (json!({ "at": [128, 0] }), "drawing/at/0"),
        (json!({ "at": [1, 2, 3] }), "drawing/at"),
        (json!({ "mark": ["ab", true] }), "drawing/mark/0"),
        (json!({ "shapes": [{}] }), "item 0: give exactly one of these keys: dot, circle, label"),
        (json!({ "shapes": [{ "dot": false }] }), "exactly one"),
        (json!({ "shapes": [{ "dot": true, "circle": 1 }] }), "exactly one"),
        (json!({ "shapes": [{ "circle": 1e39 }] }), "too large for a 32-bit float"),
        (json!({ "limit": { "some": u64::MAX } }), "`limit`: invalid value"),
    ] {
        assert_contains!(client.call("plain__echo", drawing(changes)).err(), expected);
    }
}

#[test]
fn grants_and_limits_apply() {
    let home = Home::with("plain", "[plugins.plain]");
    let read = json!({ "path": home.write("notes/a.txt", "\"text\"\n") });
    let mut client = home.serve(&[]);
    assert_contains!(client.call("plain__read_text", read.clone()).err(), "`read = ");
    assert_eq!(client.call("plain__setting", json!({ "key": "HOME" })).ok(), "null");
    home.config("[plugins.plain]\nread = ['~/notes']\nenv = { KEY = 'value' }");
    assert_eq!(client.call("plain__read_text", read).ok(), "\"text\"\n");
    assert_eq!(client.call("plain__setting", json!({ "key": "KEY" })).ok(), "value");
    home.config("[plugins.plain]\ntimeout = '100ms'\ntools = { read_text = 'off' }");
    assert_contains!(client.call("plain__spin", json!({ "forever": true })).err(), "timed out");
    assert_contains!(client.not_served("plain__read_text"), "turned off");
}

#[test]
fn doc_comments_become_descriptions_whatever_the_cache_has_lost() {
    let docs = json!({
        "worlds": { "plain": {
            "func_exports": { "read-text": { "docs": "Reads a file." } },
            "funcs": { "next": "Adds one." },
        } },
        "interfaces": { "shapes": {
            "funcs": { "echo": { "docs": "Gives it back." } },
            "types": {
                "drawing": { "docs": "A picture.", "items": { "id": "Its number." } },
                "colour": { "items": { "red": "Like a rose." } },
            },
        } },
    });
    let mut home = Home::new();
    home.config(
        ["calc", "fs", "gpu"].map(|name| format!("plugins.{name}.enabled = false\n")).concat(),
    );
    home.cache = home.path("cache");
    home.write(FILE, with_docs(&docs.to_string()));
    assert_eq!(tool(&home, "plain__next")["description"], "Adds one.");
    assert_eq!(tool(&home, "plain__spin")["description"], "Calls `spin`.");
    let echo = tool(&home, "plain__echo");
    assert_eq!(echo["description"], "Gives it back.");
    let drawing = &echo["inputSchema"]["properties"]["drawing"];
    assert_eq!(drawing["description"], "A picture.");
    assert_eq!(drawing["properties"]["id"]["description"], "Its number.");
    assert_eq!(drawing["properties"]["pen-colour"]["description"], "red: Like a rose.");
    for entry in fs::read_dir(home.path("cache/toolcrib")).unwrap().flatten() {
        if entry.path().extension().is_none_or(|kind| kind != "code") {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    assert_eq!(tool(&home, "plain__read_text")["description"], "Reads a file.");
}

#[test]
fn it_reloads_and_a_file_cut_between_sections_leaves_the_last_good_one_serving() {
    let (home, whole) = (Home::with("plain", ""), fs::read(fixture("plain")).unwrap());
    let mut client = home.serve(&[]);
    let tools = client.tools();
    let ends = wasmparser::Parser::new(0).parse_all(&whole).filter_map(|payload| match payload {
        Ok(wasmparser::Payload::ComponentExportSection(section)) => Some(section.range().end),
        _ => None,
    });
    let after_first_export = ends.min().unwrap();
    for (length, why) in [(after_first_export, "section is missing"), (8, "exports no functions")] {
        fs::rename(home.write("next", &whole[..length]), home.path(FILE)).unwrap();
        client.wait_for_log(why);
        assert_eq!(client.tools(), tools);
        assert_eq!(client.call("plain__shapes_version", json!({})).ok(), "2");
    }
    home.write(FILE, with_docs(r#"{"worlds":{"plain":{"funcs":{"next":"Adds one."}}}}"#));
    client.next("notifications/tools/list_changed");
    assert_contains!(Value::from(client.tools()), "Adds one.");
}
