//! Sources on the web, against a scripted server on loopback. The second suite has TLS and registries.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use super::{CONFIG, digest, stored};
use crate::assert_contains;
use crate::harness::*;

/// Gives each reply to one request, and then stops listening.
fn serve(replies: Vec<Vec<u8>>) -> (String, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/hello.wasm?signature=hush", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        for reply in replies {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(&reply).unwrap();
        }
    });
    (url, server)
}

fn reply(status: &str, length: usize, body: &[u8]) -> Vec<u8> {
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    [head.as_bytes(), body].concat()
}

fn plugin(name: &str) -> Vec<u8> {
    let wasm = fs::read(fixture(name)).unwrap();
    reply("200 OK", wasm.len(), &wasm)
}

#[test]
fn a_server_starts_offline_even_without_its_cache() {
    let mut home = Home::new();
    let (url, server) = serve(vec![plugin("hello")]);
    let added = home.run(&["add", &url]);
    assert_contains!(added.stderr, "Fetching http://127.0.0.1", "Fetched");
    added.ok();
    server.join().unwrap();
    home.cache = home.path("empty");
    assert_eq!(home.run(&["call", "hello__greet", "name=Ada"]).ok(), "Hello, Ada!\n");
}

#[test]
fn a_copied_config_fetches_its_pin_and_nothing_else() {
    let home = Home::new();
    let (url, _) = serve(vec![plugin("probe"), plugin("hello"), plugin("hello")]);
    home.config(format!("[plugins.x]\nsource = '{url}'\nsha256 = '{}'", digest("hello")));
    let mut client = home.serve(&[]);
    assert_contains!(client.not_served("x__count"), digest("probe"), "the config pins");
    assert!(!stored(&home, "hello").exists() && !stored(&home, "probe").exists());
    client.call("calc__add", json!({ "a": 1, "b": 2 })).ok();

    home.run(&["check"]).ok();
    while !client.tool_names().contains(&"x__greet".to_owned()) {
        client.next("notifications/tools/list_changed");
    }
    client.close();

    fs::copy(fixture("probe"), stored(&home, "hello")).unwrap();
    assert_eq!(home.run(&["call", "x__greet", "name=Ada"]).ok(), "Hello, Ada!\n");
    assert_eq!(fs::read(stored(&home, "hello")).unwrap(), fs::read(fixture("hello")).unwrap());
}

#[test]
fn a_bad_download_names_its_cause_and_changes_nothing() {
    for (reply, cause) in [
        (reply("404 Not Found", 0, b""), "404"),
        (reply("200 OK", 300 << 20, b""), "256 MiB"),
        (reply("200 OK", 100, b"cut short"), "end of file"),
        (reply("200 OK", 6, b"<html>"), "nothing was added"),
    ] {
        let home = Home::new();
        let error = home.run(&["add", &serve(vec![reply]).0]).err();
        assert_contains!(error, cause);
        assert!(!error.contains("hush") && !home.path(CONFIG).exists(), "{error}");
    }
}

#[test]
fn a_remote_source_needs_a_pin_and_encryption() {
    let home = Home::new();
    home.config(
        "plugins.a.source = 'https://localhost/a.wasm'\nplugins.b.source = 'http://b.invalid/b'",
    );
    assert_contains!(home.run(&["check"]).stdout, "needs a `sha256`", "can't be http://");
}

#[test]
fn a_source_on_this_machine_takes_no_proxy_and_no_redirect_in_the_clear() {
    let mut home = Home::new();
    let (proxy, _) = serve(vec![reply("502 Bad Gateway", 0, b"")]);
    home.env.push(("HTTP_PROXY".into(), proxy));
    let redirect = |to: &str| serve(vec![reply(&format!("302 Found\r\nLocation: {to}"), 0, b"")]).0;
    let (url, _) = serve(vec![plugin("hello")]);
    // The same server, by an address that doesn't count as loopback.
    let elsewhere = url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    assert_contains!(home.run(&["add", &redirect(&elsewhere)]).err(), "plain HTTP");
    home.run(&["add", &redirect(&url)]).ok();
}
