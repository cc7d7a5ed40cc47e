//! A tool that is set to `ask` runs only when a person says so.

mod prompts;
mod waiting;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

pub use self::waiting::approve;
use crate::assert_contains;
use crate::harness::{Client, ERAS, Era, Home, ToolResult, Value, json, terminal};
use crate::reload::greeting;

const ASK: &str = "[plugins.hello]\ntools = { greet = 'ask' }";

fn asking_client(home: &Home, era: Era) -> Client {
    Client::spawn(home.command(&[])).open(era, json!({ "elicitation": {} }))
}

pub fn decide(decision: &str) -> Value {
    json!({ "action": "accept", "content": { "decision": decision } })
}

fn accept() -> Value {
    decide("allow")
}

/// Answers that are no explicit yes, though most of them accept the form.
pub fn refusals() -> Vec<Value> {
    let mut answers = Vec::from(["deny", "", "Allow", "allowed"].map(decide));
    answers.extend([
        json!({ "action": "accept" }),
        json!({ "action": "accept", "content": {} }),
        json!({ "action": "accept", "content": { "decision": true } }),
        json!({ "action": "accept", "content": { "allow_for_15_minutes": true } }),
        json!({ "action": "decline", "content": { "decision": "allow" } }),
        json!({ "action": "cancel" }),
    ]);
    answers
}

fn greet(name: &str) -> Value {
    json!({ "name": "hello__greet", "arguments": { "name": name } })
}

/// The same request again, with the answer to `input_required`.
fn answered(mut request: Value, asked: &Value, answer: Value) -> Value {
    request["requestState"] = asked["requestState"].clone();
    request["inputResponses"] = json!({ "approval": answer });
    request
}

/// The prompt that the person saw, and the call's result.
fn call_and_answer(
    client: &mut Client,
    era: Era,
    name: &str,
    answer: Value,
) -> (Value, ToolResult) {
    let id = client.start("tools/call", greet(name));
    if era == Era::Old {
        let request = client.next("elicitation/create");
        client.answer(&request, answer);
        return (request["params"].clone(), client.finish_call(id));
    }
    let asked = client.result_of(id);
    let result = client.result("tools/call", answered(greet(name), &asked, answer));
    (asked["inputRequests"]["approval"]["params"].clone(), ToolResult(result))
}

#[test]
fn it_runs_only_when_explicitly_allowed_and_asks_each_time() {
    let home = Home::with("hello", ASK);
    for era in ERAS {
        let mut client = asking_client(&home, era);
        let (prompt, result) = call_and_answer(&mut client, era, "Ada\u{202e}", accept());
        assert_contains!(
            prompt["message"].as_str().unwrap(),
            "hello__greet",
            r#""name": "Ada\u{202e}""#
        );
        assert_contains!(result.ok(), "Hello, Ada");
        let form = &prompt["requestedSchema"];
        assert_eq!(form["required"], json!(["decision"]));
        assert_eq!(form["properties"].as_object().unwrap().len(), 1);
        assert_eq!(form["properties"]["decision"]["default"], "deny");
        for answer in refusals() {
            let (_, result) = call_and_answer(&mut client, era, "Ada", answer);
            assert_contains!(result.err(), "didn't approve");
        }
        assert_contains!(client.call("hello__greet", json!({})).err(), "required");
    }
}

#[test]
fn an_approval_covers_one_call_with_those_arguments_on_that_build() {
    let home = Home::with("hello", ASK);
    let mut client = asking_client(&home, Era::New);
    let ask = |client: &mut Client| client.result("tools/call", greet("Ada"));
    let is_asked_again =
        |result: Value| assert_eq!(result["resultType"], "input_required", "{result}");

    let approved = answered(greet("Ada"), &ask(&mut client), accept());
    assert_eq!(ToolResult(client.result("tools/call", approved.clone())).ok(), "Hello, Ada!");
    assert_contains!(client.error("tools/call", approved)["message"], "good once");

    let swapped = answered(greet("Eve"), &ask(&mut client), accept());
    is_asked_again(client.result("tools/call", swapped));

    let mut unasked = greet("Ada");
    unasked["inputResponses"] = json!({ "approval": accept() });
    is_asked_again(client.result("tools/call", unasked));

    let anothers = answered(greet("Ada"), &ask(&mut asking_client(&home, Era::New)), accept());
    assert_eq!(client.error("tools/call", anothers)["code"], -32602);

    let approved = answered(greet("Ada"), &ask(&mut client), accept());
    home.write("config/toolcrib/plugins/hello.wasm", greeting("Howdy"));
    client.wait_for_log("reloaded plugin hello");
    is_asked_again(client.result("tools/call", approved));
}

#[test]
fn a_tool_that_is_turned_off_while_the_prompt_is_open_does_not_run() {
    let home = Home::with("hello", ASK);
    let mut client = asking_client(&home, Era::Old);
    let id = client.start("tools/call", greet("Ada"));
    let request = client.next("elicitation/create");
    home.config(ASK.replace("ask", "off"));
    client.answer(&request, accept());
    assert_contains!(client.reply(id)["error"]["message"], "turned off");
}

#[test]
fn a_tool_can_be_allowed_for_a_while_until_its_build_or_grants_change() {
    for era in ERAS {
        let home = Home::with("hello", ASK);
        let mut client = asking_client(&home, era);
        let allow = decide("allow_15_minutes");
        let (prompt, _) = call_and_answer(&mut client, era, "Ada", allow.clone());
        assert_eq!(
            prompt["requestedSchema"]["properties"]["decision"]["enum"],
            json!(["deny", "allow", "allow_15_minutes"])
        );
        assert_eq!(client.call("hello__greet", json!({ "name": "Bo" })).ok(), "Hello, Bo!");

        home.write("config/toolcrib/plugins/hello.wasm", greeting("Howdy"));
        client.wait_for_log("reloaded plugin hello");
        assert_eq!(call_and_answer(&mut client, era, "Bo", allow).1.ok(), "Howdy, Bo!");

        home.config(format!("{ASK}\ngpu = true"));
        call_and_answer(&mut client, era, "Bo", accept()).1.ok();
    }
}

#[test]
fn an_open_prompt_does_not_keep_the_server_alive() {
    let home = Home::with("hello", ASK);
    let mut client = asking_client(&home, Era::Old);
    let id = client.start("tools/call", greet("Ada"));
    client.next("elicitation/create");
    assert!(client.close().success());
    assert_contains!(client.finish_call(id).err(), "shut down");
}

#[test]
fn the_command_line_asks_on_the_terminal() {
    let home = Home::with("hello", ASK);
    let arguments = ["call", "hello__greet", "name=Ada"];
    assert_contains!(home.run(&arguments).err(), "needs a person's approval");
    for (typed, printed) in [("y", "Hello, Ada!\n"), ("", "")] {
        let (mut person, screen) = terminal();
        let mut command = home.command(&arguments);
        let call = command
            .stdin(screen.try_clone().unwrap())
            .stderr(screen)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        assert!(
            BufReader::new(&person).lines().any(|line| line.unwrap().contains(r#""name": "Ada""#))
        );
        writeln!(person, "{typed}").unwrap();
        let output = call.wait_with_output().unwrap();
        assert_eq!((output.status.success(), &*output.stdout), (typed == "y", printed.as_bytes()));
    }
}

#[test]
fn cancelling_a_call_withdraws_its_prompt() {
    let home = Home::with("hello", ASK);
    let mut client = asking_client(&home, Era::Old);
    let id = client.start("tools/call", greet("Ada"));
    let prompt = client.next("elicitation/create");
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    assert_eq!(client.next("notifications/cancelled")["params"]["requestId"], prompt["id"]);
}
