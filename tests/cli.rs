//! `toolcrib list` and `toolcrib call`.

use std::fs::File;

use crate::assert_contains;
use crate::harness::{Home, Ran, Value, json};

#[test]
fn list_prints_tools_for_people_clients_and_chat_apis() {
    let home =
        Home::with("hello", "[plugins.calc]\nenabled = false\n[plugins.gpu]\nenabled = false");
    assert_eq!(home.run(&["list"]).ok(), "hello__greet name=…\n    Greets someone by name.\n");
    let parsed = |args| serde_json::from_str::<Value>(&home.run(args).ok()).unwrap();
    let served = home.serve(&[]).tools();
    assert_eq!(parsed(&["list", "--json"]), json!(served));
    let function = json!({ "name": "hello__greet", "description": "Greets someone by name.", "parameters": served[0]["inputSchema"] });
    assert_eq!(
        parsed(&["list", "--format", "openai"]),
        json!([{ "type": "function", "function": function }])
    );
    assert_eq!(parsed(&["list", "--format", "ollama"]), parsed(&["list", "--format", "openai"]));
}

#[test]
fn call_takes_pairs_or_json() {
    let home = Home::with("hello", "");
    assert_eq!(home.run(&["call", "calc__add", "a=25", "b=37"]).ok(), "62\n");
    assert_eq!(home.run(&["call", "hello__greet", "name=007=x"]).ok(), "Hello, 007=x!\n");
    let long = ["call", "calc__add", "b=1", "--args", r#"{"a": 100000000000000000000000000001}"#];
    assert_eq!(home.run(&long).ok(), "100000000000000000000000000002\n");
    let piped = File::open(home.write("args.json", "\u{feff}{\"name\": \"Ada\"}\r\n")).unwrap();
    let printed =
        Ran::of(home.command(&["call", "hello__greet", "--json", "--args", "-"]).stdin(piped)).ok();
    assert_eq!(
        serde_json::from_str::<Value>(&printed).unwrap(),
        json!({ "content": [{ "type": "text", "text": "Hello, Ada!" }] })
    );
}

#[test]
fn call_exits_with_1_and_the_cause_on_any_error() {
    let home = Home::new();
    for (args, cause) in [
        (&["calc__eval", "expression=1/0"][..], "zero"),
        (&["calc__ad"], "Did you mean `calc__add`?"),
        (&["calc__add", "25"], "expected KEY=VALUE"),
        (&["calc__add", "a=1", "a=2"], "`a` is given twice"),
        (&["calc__add", "--args", "[1]"], "isn't a JSON object"),
    ] {
        assert_contains!(home.run(&[&["call"], args].concat()).err(), cause);
    }
}

#[test]
fn help_shows_the_commands_and_examples() {
    assert_contains!(
        Home::new().run(&["--help"]).ok(),
        "serve",
        "list",
        "call",
        "--read <DIR>",
        "Examples:"
    );
}
