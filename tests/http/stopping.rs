//! SIGTERM drains.

use std::net::TcpStream;

use super::server::{CONFIG, Response, Server};
use crate::assert_contains;
use crate::harness::{ERAS, Era, Home, json};

#[test]
fn calls_under_way_finish_streams_end_and_new_connections_are_refused() {
    let home = Home::with("probe", &format!("{CONFIG}[plugins.calc]\ntools.add = 'ask'"));
    let mut server = Server::start(&home);
    let [old_stream, mut new_stream] = ERAS.map(|era| server.caller(era).listen());
    let _idle = server.probe().with("connection", "keep-alive").send();
    let mut unanswered =
        server.caller(Era::Old).call("calc__add", json!({ "a": 1, "b": 2 })).send();
    assert_eq!(unanswered.message()["method"], "elicitation/create");
    let calls = ERAS.map(|era| {
        let call = server.caller(era).call("probe__sleep", json!({ "milliseconds": 2500 })).start();
        server.process.wait_for_log("sleeping");
        call
    });

    server.terminate();
    server.process.wait_for_log("stopping");
    assert!(TcpStream::connect(&server.address).is_err());
    assert_eq!(new_stream.result().0["resultType"], "complete");
    old_stream.text();
    assert_contains!(unanswered.result().err(), "shut down before the user answered");
    for call in calls {
        assert_eq!(Response::read(call).result().ok(), "awake");
    }
    assert!(server.process.close().success());
}

#[test]
fn a_second_signal_does_not_wait() {
    let home = Home::with("probe", CONFIG);
    let mut server = Server::start(&home);
    let call = server.caller(Era::Old).call("probe__spin", json!({})).send();
    server.process.wait_for_log("spinning");
    server.terminate();
    server.process.wait_for_log("stopping");
    server.terminate();
    assert!(server.process.close().success());
    assert!(!call.text().contains("result"));
}
