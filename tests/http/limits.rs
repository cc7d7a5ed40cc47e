//! Overload is refused, and a slow client holds up nobody else.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::server::{CONFIG, Response, Server};
use crate::assert_contains;
use crate::harness::{ERAS, Era, Home, json};

fn limited(setting: &str) -> (Home, Server) {
    let home = Home::with("probe", &format!("{CONFIG}{setting}\n[plugins.probe]\ntimeout = '1h'"));
    let server = Server::start(&home);
    (home, server)
}

#[test]
fn a_body_over_32_mib_is_refused_before_it_is_read_and_a_large_one_is_served() {
    let (_home, server) = limited("");
    let declared = server.probe().with("content-length", &((32 << 20) + 1).to_string());
    assert_contains!(declared.send().refused(413), "32 MiB");

    let chunked =
        server.probe().text("").with("content-length", "").with("transfer-encoding", "chunked");
    let mut stream = chunked.start();
    let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    let _ = (0..33).try_for_each(|_| stream.write_all(chunk.as_bytes()));
    assert_eq!(Response::read(stream).status, 413);

    let dense = server.probe().text(json!(vec![0; 2_000_000]).to_string());
    assert_contains!(dense.send().refused(400), "2,000,000 JSON values");

    let large = json!({ "text": "x".repeat(5 << 20), "times": 0 });
    assert_eq!(server.caller(Era::New).call("probe__repeat", large).send().result().ok(), "");
}

#[test]
fn headers_may_have_64_kib() {
    let (_home, server) = limited("");
    let status = |bytes| server.probe().with("padding", &"x".repeat(bytes)).send().status;
    assert_eq!([63 << 10, 64 << 10].map(status), [200, 431]);
}

#[test]
fn calls_beyond_the_cap_are_refused_until_one_ends() {
    for era in ERAS {
        let (_home, mut server) = limited("max_calls = 1");
        let caller = server.caller(era);
        let _takes_no_place = caller.listen();
        let endless = caller.call("probe__sleep", json!({ "milliseconds": 1e9 }));
        let connection = endless.start();
        server.process.wait_for_log("sleeping");
        // Hanging up cancels a call in the new era. In the old one it goes on, and keeps its place.
        let connection = (era == Era::New).then_some(connection);
        let refused = caller.call("probe__count", json!({})).send();
        assert_eq!(refused.headers["retry-after"], "1");
        assert_contains!(refused.refused(503), "`max_calls` under [http]");
        assert_eq!(server.request("GET /health").send().status, 200);

        drop(connection);
        if era == Era::Old {
            let id = serde_json::from_str::<serde_json::Value>(&endless.body).unwrap()["id"].take();
            caller.tell(
                json!({ "method": "notifications/cancelled", "params": { "requestId": id } }),
            );
        }
        assert_eq!(
            caller.call("probe__count", json!({})).send_when_there_is_room().result().ok(),
            "1"
        );
    }
}

#[test]
fn sessions_beyond_the_cap_are_refused_until_one_ends() {
    let (_home, server) = limited("max_sessions = 2");
    let sessions = [(); 2].map(|()| server.caller(Era::Old));
    assert_contains!(server.initialize().send().refused(503), "`max_sessions` under [http]");
    assert_eq!(server.probe().send().status, 200);
    assert!(sessions[0].without_body("DELETE /mcp").send().status < 300);
    assert_eq!(server.initialize().send().status, 200);
    assert_eq!(sessions[0].request("ping", json!({})).send().status, 404);
    assert_eq!(sessions[1].request("ping", json!({})).send().status, 200);
}

#[test]
fn connections_beyond_the_cap_are_refused_until_one_ends() {
    let (_home, server) = limited("max_connections = 2");
    let [first, _second] = [(); 2].map(|()| server.caller(Era::New).listen());
    assert_contains!(server.probe().send().refused(503), "`max_connections` under [http]");
    drop(first);
    assert_eq!(server.probe().send_when_there_is_room().status, 200);
}

#[test]
fn idle_connections_without_the_token_give_way() {
    let (_home, server) = limited("max_connections = 2");
    let mut idle = [(); 2].map(|()| TcpStream::connect(&server.address).unwrap());
    assert_eq!(server.probe().send_when_there_is_room().status, 200);
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
}

#[test]
fn slow_senders_slow_readers_and_slow_calls_hold_up_nobody() {
    let (_home, mut server) = limited("max_calls = 2");
    let mut half_a_head = TcpStream::connect(&server.address).unwrap();
    half_a_head.write_all(b"POST /mcp HT").unwrap();
    let _half_bodies = [(); 3].map(|()| server.probe().with("content-length", "9999").start());
    let large = json!({ "text": "x", "times": 12 << 20 });
    let unread =
        [(); 2].map(|()| server.caller(Era::New).call("probe__repeat", large.clone()).send());
    let _spinning = server.caller(Era::New).call("probe__spin", json!({})).start();
    server.process.wait_for_log("spinning");

    for era in ERAS {
        assert_eq!(server.caller(era).call("probe__count", json!({})).send().result().ok(), "1");
    }
    assert!(unread.into_iter().all(|response| response.text().len() > 12 << 20));
}
