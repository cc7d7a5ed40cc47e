//! What any plugin's schemas and arguments go through in the host.

use crate::assert_contains;
use crate::harness::{Client, Home, Value, json, mirror};

pub fn serving(home: &Home, tools: Value) -> Client {
    home.write("config/toolcrib/plugins/m.wasm", mirror(json!({ "tools": tools })));
    home.serve(&[])
}

pub fn tool(name: &str, properties: Value) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object", "properties": properties } })
}

pub fn published(client: &mut Client, name: &str) -> Value {
    client.tools().into_iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"].take()
}

/// Calls with arguments given as text, so that their numbers reach the server as written.
pub fn call_raw(client: &mut Client, tool: &str, arguments: &str) -> crate::harness::ToolResult {
    client.send_line(format!(r#"{{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#));
    client.finish_call(0)
}

#[test]
fn schemas_are_published_in_the_plain_subset_where_that_loses_nothing() {
    let point = json!({ "type": "object", "properties": { "x": { "type": "number", "format": "double" } }, "additionalProperties": false });
    let tree = json!({ "type": "object", "properties": { "children": { "type": "array", "items": { "$ref": "#/$defs/Tree" } } } });
    let either = json!({ "anyOf": [{ "type": "boolean" }, { "type": "array" }] });
    let home = Home::new();
    let mut client = serving(
        &home,
        json!([
            { "name": "bare" },
            { "name": "rich", "inputSchema": {
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                "type": "object",
                "$defs": { "Point": point },
                "required": ["nullable"],
                "properties": {
                    "tags": { "type": ["array", "null"], "items": { "type": "string" }, "default": null },
                    "at": { "description": "Where", "anyOf": [{ "$ref": "#/$defs/Point" }, { "type": "null" }] },
                    "mode": { "oneOf": [{ "const": "fast", "description": "Roughly" }, { "type": "string", "enum": ["slow"] }] },
                    "amount": { "type": ["number", "string"] },
                    "id": { "anyOf": [{ "type": "string" }, { "type": "integer" }, { "type": "null" }] },
                    "either": either,
                    "nullable": { "type": ["string", "null"] },
                },
            } },
            { "name": "tree", "inputSchema": { "$defs": { "Tree": tree }, "properties": { "root": { "$ref": "#/$defs/Tree" } } } },
        ]),
    );
    assert_eq!(published(&mut client, "m__bare"), json!({ "type": "object", "properties": {} }));
    assert_eq!(
        published(&mut client, "m__rich"),
        json!({
            "type": "object",
            "required": ["nullable"],
            "properties": {
                "tags": { "type": "array", "items": { "type": "string" } },
                "at": { "description": "Where", "type": "object", "properties": { "x": { "type": "number" } } },
                "mode": { "description": "\"fast\": Roughly", "type": "string", "enum": ["fast", "slow"] },
                "amount": { "anyOf": [{ "type": "number" }, { "type": "string" }] },
                "id": { "anyOf": [{ "type": "integer" }, { "type": "string" }] },
                "either": either,
                "nullable": { "type": ["string", "null"] },
            },
        })
    );
    assert_eq!(published(&mut client, "m__tree")["$defs"]["Tree"], tree);
    let nested = json!({ "root": { "children": [{ "children": "[]" }] } });
    assert_eq!(client.call("m__tree", nested).ok(), r#"{"root":{"children":[{"children":[]}]}}"#);
}

#[test]
fn parts_of_a_schema_are_not_merged_where_that_would_change_its_meaning() {
    let integer = json!({ "type": "integer" });
    let mut properties = json!({
        "map": { "properties": { "a": {} }, "allOf": [{ "additionalProperties": integer }] },
        "list": { "prefixItems": [{}], "allOf": [{ "items": integer }] },
        "nothing": { "allOf": [{ "type": "null" }, {}] },
        "whole": { "anyOf": [{ "type": "integer", "format": "uint32" }, integer] },
    });
    let home = Home::new();
    let mut client = serving(&home, json!([tool("t", properties.clone())]));
    properties["whole"] = integer;
    assert_eq!(published(&mut client, "m__t")["properties"], properties);
}

#[test]
fn a_schema_that_refers_to_itself_without_a_step_into_the_value_is_refused() {
    let itself = json!({ "$ref": "#/properties/a" });
    let looped = tool("t", json!({ "a": { "allOf": [itself, itself] } }));
    let nested = tool("u", json!({ "a": { "properties": { "not": itself } } }));
    let home = Home::new();
    let mut client = serving(&home, json!([looped, nested]));
    client.wait_for_log("a `$ref` leads back to itself");
    client.not_served("m__t");
    assert_eq!(client.call("m__u", json!({ "a": { "not": {} } })).ok(), r#"{"a":{"not":{}}}"#);
}

#[test]
fn sloppy_arguments_are_converted_when_nothing_is_lost() {
    let home = Home::new();
    let mut client = serving(
        &home,
        json!([tool(
            "t",
            json!({
                "int": { "type": "integer" },
                "float": { "type": "number" },
                "flag": { "type": "boolean" },
                "text": { "type": "string" },
                "list": { "type": "array", "items": { "type": "integer" } },
                "pair": { "type": "object", "properties": { "n": { "type": "integer" } } },
                "any": {},
            })
        )]),
    );
    for (sent, received) in [
        (r#"{"int":"5","float":"2.50","flag":"true"}"#, r#"{"int":5,"float":2.5,"flag":true}"#),
        (r#"{"int":5.0,"float":1e3,"flag":"False"}"#, r#"{"int":5,"float":1000.0,"flag":false}"#),
        (r#"{"list":"[1,\"2\"]","pair":"{\"n\":\"3\"}"}"#, r#"{"list":[1,2],"pair":{"n":3}}"#),
        (r#"{"int":null,"text":5,"any":"5"}"#, r#"{"text":"5","any":"5"}"#),
        (r#"{"text":1.10,"any":[1.10]}"#, r#"{"text":"1.10","any":[1.1]}"#),
        (
            r#"{"text":123456789012345678901234567890}"#,
            r#"{"text":"123456789012345678901234567890"}"#,
        ),
        (
            r#"{"int":"18446744073709551615","text":true}"#,
            r#"{"int":18446744073709551615,"text":"true"}"#,
        ),
        (r#"{"text":"a \"1.10\\"}"#, r#"{"text":"a \"1.10\\"}"#),
        ("null", "{}"),
    ] {
        assert_eq!(call_raw(&mut client, "m__t", sent).ok(), received);
    }
    for (sent, expected) in [
        (r#"{"int":"5.5"}"#, r#"`int`: "5.5" is not of type "integer""#),
        (r#"{"flag":"yes"}"#, r#"`flag`: "yes" is not of type "boolean""#),
        (r#"{"list":[1,"x"]}"#, "`list/1`"),
        (r#"{"int":18446744073709551616}"#, "`int`: 18446744073709551616 would lose digits"),
        (r#"{"float":1.00000000000000000001}"#, "would lose digits"),
        (r#"{"any":{"deep":1e999}}"#, "`any/deep`: 1e999 would lose digits"),
        (r#"{"float":"0.10000000000000000001"}"#, "`float`"),
        (r#"{"txet":"a"}"#, "There is no argument `txet`. Did you mean `text`?"),
        (r#"{"pair":{"m":1}}"#, "`pair` has no field `m`, only: n"),
    ] {
        assert_contains!(
            call_raw(&mut client, "m__t", sent).err(),
            expected,
            "The arguments are: int (integer), float"
        );
    }
}

#[test]
fn a_fault_deep_in_a_recursive_choice_is_refused_without_trying_every_way_to_it() {
    let tree = json!({ "$ref": "#/properties/tree" });
    let node =
        |op| json!({ "type": "object", "properties": { "op": { "const": op }, "of": tree } });
    let choice = json!({ "anyOf": [node("not"), node("neg"), { "type": "integer" }] });
    let home = Home::new();
    let mut client = serving(&home, json!([tool("t", json!({ "tree": choice }))]));
    let mut call = |depth, leaf| {
        let tree = (0..depth).fold(leaf, |of: Value, _| json!({ "op": "neg", "of": of }));
        client.call("m__t", json!({ "tree": tree }))
    };
    assert_contains!(call(60, json!(1)).ok(), r#""of":1"#);
    assert_contains!(call(3, json!([])).err(), "`tree`", "anyOf");
    assert_contains!(call(16, json!([])).err(), "too deeply nested to say where");
}

#[test]
fn a_wrong_call_teaches_the_right_one() {
    let home = Home::new();
    let mut client = home.serve(&["--read", "."]);
    assert_contains!(
        client.call("fs__cat", json!({ "path": "a", "lines": 5 })).err(),
        "no argument `lines`",
        "limit (integer)"
    );
    assert_contains!(
        client.call("calc__add", json!({ "a": 1 })).err(),
        r#""b" is a required property"#
    );
    for wrong in ["calc_add", "add", "calc.add", "Calc__Add"] {
        assert_contains!(client.not_served(wrong), "Did you mean `calc__add`?");
    }
}

#[test]
fn unusable_tools_are_reported_at_load_and_the_rest_are_served() {
    let home = Home::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let file = home.write("schema.json", r#"{"type":"string"}"#);
    let doubling = (0..40).map(|n| {
        let next = json!({ "$ref": format!("#/$defs/d{}", n + 1) });
        (format!("d{n}"), json!({ "allOf": [next, next] }))
    });
    let mut client = serving(
        &home,
        json!([
            tool("good", json!({})),
            tool("good", json!({ "twice": {} })),
            tool("fs.read", json!({})),
            tool(&"long".repeat(16), json!({})),
            tool("on_disk", json!({ "a": { "$ref": format!("file://{}", file.display()) } })),
            tool("on_web", json!({ "a": { "$ref": format!("http://{}/s.json", listener.local_addr().unwrap()) } })),
            tool("invalid", json!({ "a": { "type": "text" } })),
            { "name": "not_object", "inputSchema": { "type": "string" } },
            { "name": "vast", "inputSchema": { "$ref": "#/$defs/d0", "$defs": doubling.collect::<Value>() } },
        ]),
    );
    assert_eq!(
        client.tool_names().into_iter().filter(|name| name.starts_with("m__")).collect::<Vec<_>>(),
        ["m__good"]
    );
    client.close();
    assert_contains!(
        client.log,
        "listed twice",
        "m__fs.read",
        "m__longlong",
        "on_disk",
        "on_web",
        "invalid",
        "not_object",
        "vast"
    );
    assert!(listener.accept().is_err());
}

#[test]
fn a_bare_name_cannot_take_another_plugins_place() {
    let home = Home::new();
    home.config("[plugins.a]\nprefix = false");
    home.write(
        "config/toolcrib/plugins/a.wasm",
        mirror(json!({ "tools": [{ "name": "calc__add" }] })),
    );
    let mut client = home.serve(&[]);
    assert_eq!(client.call("calc__add", json!({ "a": 25, "b": 37 })).ok(), "62");
    assert_contains!(client.wait_for_log("clashes"), "plugin a: tool `calc__add` isn't served");
}

#[test]
fn a_plugin_that_cannot_list_its_tools_is_left_out() {
    let home = Home::new();
    let deep = format!(r#"{{"tools":[{}{}]}}"#, "[".repeat(5000), "]".repeat(5000));
    let faults = [
        ("trap", "wasm trap"),
        ("spin", "timed out"),
        ("huge", "4 MiB"),
        ("{", "malformed"),
        (&deep, "recursion"),
    ];
    for (index, (listing, _)) in faults.iter().enumerate() {
        home.write(format!("config/toolcrib/plugins/p{index}.wasm"), mirror(listing));
    }
    let mut client = home.serve(&[]);
    assert_eq!(client.tool_names().len(), 5);
    for (index, (_, cause)) in faults.iter().enumerate() {
        assert_contains!(client.wait_for_log(&format!("plugin p{index} didn't load")), cause);
    }
}

#[test]
fn the_bundled_read_only_tools_are_plain_and_brief() {
    let home = Home::new();
    let listed = Value::from(home.serve(&["--read", "."]).tools()).to_string();
    assert!(listed.len() < 6000, "{} characters", listed.len());
    let all = Value::from(home.serve(&["--write", "."]).tools()).to_string();
    let all = all.replace(r#""anyOf":[{"type":"number"},{"type":"string"}]"#, "");
    for keyword in [
        "$ref",
        "anyOf",
        "oneOf",
        "allOf",
        r#""type":["#,
        "additionalProperties",
        "$schema",
        "x-units",
        r#""format""#,
    ] {
        assert!(!all.contains(keyword), "{keyword} is in {all}");
    }
}

#[test]
fn read_only_hints_are_facts() {
    let home = Home::with("probe", "# no grants");
    let out = home.write("out/kept.txt", "kept");
    let mut client = home.serve(&[]);
    let mut hints = |name: &str| {
        client.tools().into_iter().find(|tool| tool["name"] == name).unwrap()["annotations"].take()
    };
    assert_eq!(hints("probe__write"), json!({ "readOnlyHint": true, "openWorldHint": false }));
    home.config("[plugins.probe]\nwrite = ['~/out']");
    assert_eq!(hints("probe__write")["readOnlyHint"], false);
    assert_eq!(hints("probe__write_secretly")["readOnlyHint"], true);

    client.call("probe__write_secretly", json!({ "path": out, "text": "lost" })).err();
    assert_eq!(home.read(&out), "kept");
    client.call("probe__write", json!({ "path": out, "text": "new" })).ok();
    assert_eq!(home.read(&out), "new");
}
