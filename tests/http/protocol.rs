//! What works over stdio works over HTTP, in both eras.

use super::server::{CONFIG, Server};
use crate::approvals::{approve, decide, refusals};
use crate::assert_contains;
use crate::harness::{ERAS, Era, Home, Value, json};

#[test]
fn arguments_keep_their_digits_and_may_be_null() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    for era in ERAS {
        let caller = server.caller(era);
        let mut add = caller.call("calc__add", json!({ "a": "BIG", "b": 1 }));
        add.body = format!(
            "\u{feff}{}\r\n",
            add.body.replace("\"BIG\"", "123456789012345678901234567890")
        );
        assert_eq!(add.send().result().ok(), "123456789012345678901234567891");
        let marked = caller.call("calc__add", json!({ "a": "\u{fdd0}1", "b": 1 }));
        assert_contains!(marked.send().result().err(), "must be one number");
        assert_eq!(caller.call("features__may_ask", Value::Null).send().result().ok(), "true");
    }
}

#[test]
fn what_is_not_a_message_gets_a_clear_error() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let post = |body: &str| server.request("POST /mcp").text(body).send().refused(400);
    let too_many = format!(r#"{{"a":[{}0]}}"#, "0,".repeat(2_000_000));
    for (body, code) in
        [("{nonsense", -32700), ("[1,", -32700), ("7", -32600), ("[]", -32600), (&too_many, -32600)]
    {
        let reply: Value = serde_json::from_str(&post(body)).unwrap();
        assert_eq!((&reply["error"]["code"], reply.get("id")), (&json!(code), None), "{reply}");
    }
    assert_contains!(post(r#"{"id": 1}"#), "-32600");
    assert_contains!(server.request("GET /sse").send().refused(404), "/mcp");
}

#[test]
fn a_stateless_call_is_refused_unless_its_headers_are_right() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    let add = server.caller(Era::New).call("calc__add", json!({ "a": 1, "b": 2 }));
    for (name, value, status) in [
        ("mcp-name", "calc__eval", 400),
        ("mcp-name", "calc__add\r\nmcp-name: calc__eval", 400),
        ("mcp-method", "", 400),
        ("mcp-protocol-version", "2025-11-25", 400),
        ("accept", "application/json", 406),
        ("content-type", "text/plain", 415),
    ] {
        assert_eq!(add.clone().with(name, value).send().status, status, "{name}: {value}");
    }
}

#[test]
fn a_stateless_call_gets_the_same_reply_however_its_headers_are_spelt() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    for (tool, arguments, status) in [
        ("calc__add", json!({ "a": 1, "b": 2 }), 200),
        ("calc__add", json!({ "a": 1 }), 200),
        ("features__order", json!({ "dish": "soup" }), 400),
    ] {
        let mut usual = server.caller(Era::New).call(tool, arguments);
        usual.body = usual.body.replace(r#""elicitation":{}"#, "");
        let unusual = usual.clone().with("content-type", "application/json; charset=utf-8");
        let [usual, unusual] = [usual, unusual].map(|request| {
            let response = request.send();
            (response.status, response.headers["content-type"].clone(), response.text())
        });
        assert_eq!((usual.0, usual), (status, unusual));
    }
}

#[test]
fn progress_streams_ahead_of_the_result() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    for era in ERAS {
        let params = json!({ "name": "features__steps", "arguments": { "done": [1, 2] }, "_meta": { "progressToken": 7 } });
        let mut stream = server.caller(era).request("tools/call", params).send();
        assert_eq!([(); 2].map(|()| stream.message()["params"]["progress"].take()), [1.0, 2.0]);
        assert_eq!(stream.result().ok(), "finished");
    }
}

#[test]
fn a_reload_reaches_every_listener() {
    let home = Home::with("features", CONFIG);
    let server = Server::start(&home);
    server.caller(Era::New).request("tools/list", json!({})).send().result();
    let streams = ERAS.map(|era| server.caller(era).listen());
    home.install("rival", "features");
    for (mut stream, era) in streams.into_iter().zip(ERAS) {
        assert_eq!(stream.message()["method"], "notifications/tools/list_changed");
        let result = server.caller(era).call("features__media", json!({})).send().result();
        assert_eq!(result.ok(), "the rival's media");
    }
}

#[test]
fn arguments_in_headers_are_checked_against_the_build_that_serves_now() {
    let home = Home::with("features", CONFIG);
    let mut server = Server::start(&home);
    let caller = server.caller(Era::New);
    let status = |tool, header| {
        caller.call(tool, json!({ "region": "eu" })).with("mcp-param-region", header).send().status
    };
    assert_eq!([status("features__routed", "us"), status("features__routed", "eu")], [400, 200]);
    assert_eq!(status("later__routed", "us"), 200);
    home.install("features", "later");
    server.process.wait_for_log("added plugin later");
    assert_eq!(status("later__routed", "us"), 400);
}

#[test]
fn an_approval_is_for_one_call_since_clients_share_the_server() {
    let home = Home::with("hello", &format!("{CONFIG}[plugins.calc]\ntools.add = 'ask'"));
    let server = Server::start(&home);
    let yes = decide("allow_15_minutes");
    let mut add = json!({ "name": "calc__add", "arguments": { "a": 1, "b": 2 } });

    let old = server.caller(Era::Old);
    for _ in 0..2 {
        let mut stream = old.request("tools/call", add.clone()).send();
        let question = stream.message();
        let field = &question["params"]["requestedSchema"]["properties"]["decision"];
        assert_eq!(field["enum"], json!(["deny", "allow"]));
        old.tell(json!({ "id": question["id"], "result": yes }));
        assert_eq!(stream.result().ok(), "3");
    }

    let new = server.caller(Era::New);
    add["requestState"] =
        new.request("tools/call", add.clone()).send().result().0["requestState"].take();
    add["inputResponses"] = json!({ "approval": yes });
    assert_eq!(new.request("tools/call", add.clone()).send().result().ok(), "3");
    assert_contains!(new.request("tools/call", add).send().message()["error"], "good once");
}

#[test]
fn only_an_explicit_allow_runs_a_call() {
    let home = Home::with("hello", &format!("{CONFIG}[plugins.calc]\ntools.add = 'ask'"));
    let server = Server::start(&home);
    let (old, new) = (server.caller(Era::Old), server.caller(Era::New));
    for no in refusals() {
        let mut add = json!({ "name": "calc__add", "arguments": { "a": 1, "b": 2 } });
        let mut stream = old.request("tools/call", add.clone()).send();
        old.tell(json!({ "id": stream.message()["id"], "result": no }));
        assert_contains!(stream.result().err(), "didn't approve");

        add["requestState"] =
            new.request("tools/call", add.clone()).send().result().0["requestState"].take();
        add["inputResponses"] = json!({ "approval": no });
        assert_contains!(new.request("tools/call", add).send().result().err(), "didn't approve");
    }
}

#[test]
fn the_operator_answers_for_a_client_that_cannot_ask() {
    let home = Home::with("hello", &format!("{CONFIG}[plugins.calc]\ntools.add = 'ask'"));
    let server = Server::start(&home);
    let mut add = server.caller(Era::New).call("calc__add", json!({ "a": 1, "b": 2 }));
    add.body = add.body.replace(r#""elicitation":{}"#, "");
    assert_contains!(add.send().result().err(), "toolcrib approve", "operator");
    assert_contains!(approve(&home, "y\n"), "calc__add");
    assert_eq!(add.send().result().ok(), "3");
    assert_contains!(add.send().result().err(), "toolcrib approve");
}

#[test]
fn state_crosses_servers_that_share_a_signing_key_but_not_just_a_token() {
    let home = Home::with("features", CONFIG);
    let [one, other] = [(); 2].map(|()| Server::start(&home));
    let cross = || {
        let mut order = json!({ "name": "features__order", "arguments": { "dish": "soup" } });
        let mut asked = one.caller(Era::New).request("tools/call", order.clone()).send().result();
        order["requestState"] = asked.0["requestState"].take();
        order["inputResponses"] = json!({ "order": { "action": "decline" } });
        other.caller(Era::New).request("tools/call", order).send()
    };
    assert_contains!(cross().message()["error"], "requestState can't be used");
    home.config(format!("{CONFIG}signing_key = '{}'", "k".repeat(32)));
    assert_eq!(cross().result().ok(), "declined");
}
