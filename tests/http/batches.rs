//! Batches, which revision 2025-03-26 has and the later ones don't.

use std::collections::BTreeMap;

use super::server::{CONFIG, Request, Server};
use crate::assert_contains;
use crate::harness::{ERAS, Home, Value, json};

/// A request in a new session of that revision, which has no header for the version.
fn session(server: &Server) -> Request {
    let mut initialize = server.initialize();
    initialize.body = initialize.body.replace("2025-11-25", "2025-03-26");
    let id = &initialize.send().headers["mcp-session-id"];
    let request = server.request("POST /mcp").with("mcp-session-id", id);
    let initialized = json!([{ "jsonrpc": "2.0", "method": "notifications/initialized" }]);
    assert_eq!(request.clone().text(initialized.to_string()).send().status, 202);
    request
}

fn call(id: u64, tool: &str, arguments: Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": id } });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

fn add(id: u64) -> Value {
    call(id, "calc__add", json!({ "a": id, "b": 100 }))
}

/// Each reply by its id, once the stream has ended.
fn replies(session: &Request, batch: Value) -> BTreeMap<String, Value> {
    let response = session.clone().text(batch.to_string()).send();
    assert_eq!(response.headers["content-type"], "text/event-stream");
    let text = response.text();
    let events = text.lines().filter_map(|line| line.strip_prefix("data: {"));
    let messages = events.map(|json| serde_json::from_str::<Value>(&format!("{{{json}")).unwrap());
    messages.filter_map(|message| Some((message.get("id")?.to_string(), message))).collect()
}

#[test]
fn every_request_of_a_batch_gets_its_reply() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    let mut initialize: Value = serde_json::from_str(&server.initialize().body).unwrap();
    initialize["id"] = "again".into();
    let chatty = call(0, "features__steps", json!({ "done": Vec::from_iter(1..200) }));
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/x" });
    let batch = [chatty, notice, json!(7), initialize].into_iter().chain((1..=96).map(add));
    let replies = replies(&session(&server), batch.collect());
    assert_eq!(replies.len(), 99);
    assert_eq!(replies["0"]["result"]["content"][0]["text"], "finished");
    for id in 1..=96 {
        assert_eq!(
            replies[&id.to_string()]["result"]["content"][0]["text"],
            (id + 100).to_string()
        );
    }
    for invalid in ["null", r#""again""#] {
        assert_eq!(replies[invalid]["error"]["code"], -32600);
    }
}

#[test]
fn a_batch_that_repeats_an_id_ends() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let text = session(&server).text(json!([add(1), add(1)]).to_string()).send().text();
    assert_contains!(text, "can't use an id twice", "101");
}

#[test]
fn a_batch_keeps_to_the_limits() {
    let home =
        Home::with("hello", &format!("{CONFIG}max_calls = 1\n[plugins.calc]\ntools.add = 'ask'"));
    let server = Server::start(&home);
    let session = session(&server);
    let send = |batch: Value| session.clone().text(batch.to_string()).send();
    assert_contains!(send((0..101).map(add).collect()).refused(400), "1 to 100 messages");

    // The first call holds the only place while its question is open.
    let mut stream = send(json!([add(1), add(2)]));
    let mut messages = [stream.message(), stream.message()];
    messages.sort_by_key(|message| message.get("method").is_some());
    let [refused, question] = messages;
    assert_eq!(refused["id"], 2);
    assert_contains!(refused["error"]["message"], "max_calls");
    let yes = crate::approvals::decide("allow");
    assert_eq!(
        send(json!([{ "jsonrpc": "2.0", "id": question["id"], "result": yes }])).status,
        202
    );
    assert_eq!(stream.result().ok(), "101");

    let lost = session.with("mcp-session-id", "gone").text(json!([add(1), add(2)]).to_string());
    assert_eq!(lost.send_when_there_is_room().status, 404);
}

#[test]
fn later_revisions_have_no_batches() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    for era in ERAS {
        let batch = server.caller(era).without_body("POST /mcp").text(json!([add(1)]).to_string());
        assert_contains!(batch.send().refused(400), "-32600", "one message at a time");
    }
}
