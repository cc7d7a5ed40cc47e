//! The address, the token, Host and Origin.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::server::{CONFIG, Server, TOKEN};
use crate::assert_contains;
use crate::harness::{ERAS, Era, Home, Value, json};

const TOKEN_FILE: &str = "config/toolcrib/token";

fn status_with(server: &Server, token: &str) -> u16 {
    server.probe().with("authorization", &format!("Bearer {}", token.trim())).send().status
}

#[test]
fn a_bare_port_means_loopback_and_a_bad_address_is_named() {
    let home = Home::new();
    let server = Server::start(&home);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert_contains!(home.run(&["--http", &server.address]).err(), "can't listen on", "in use");
    for address in [":8080", "localhost", "70000", "::1:8080", "http://localhost:8080"] {
        assert_contains!(home.run(&["--http", address]).stderr, "0.0.0.0:8080");
    }
}

#[test]
fn everything_but_the_health_check_needs_the_token() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let session = server.caller(Era::Old);
    let requests = [
        server.probe(),
        server.initialize(),
        session.without_body("GET /mcp"),
        session.without_body("DELETE /mcp"),
    ];
    for request in requests {
        for sent in ["", "Bearer", TOKEN, &format!("Basic {TOKEN}"), &format!("Bearer {TOKEN}x")] {
            let response = request.clone().with("authorization", sent).send();
            assert_contains!(response.headers["www-authenticate"], "Bearer");
            assert!(!response.refused(401).contains(TOKEN));
        }
    }
    assert_eq!(
        server.probe().with("authorization", &format!("bearer  {TOKEN}")).send().status,
        200
    );
    let health = server.request("GET /health").with("authorization", "").with("host", "balancer");
    assert_eq!(health.send().text(), "ok\n");
    assert!(!home.path(TOKEN_FILE).exists());
}

#[test]
fn a_generated_token_is_private_kept_and_replaced_when_deleted() {
    let home = Home::new();
    let server = Server::start(&home);
    let (path, token) = (home.path(TOKEN_FILE), home.read(TOKEN_FILE));
    assert_contains!(server.process.log, path.display());
    assert!(!server.process.log.contains(token.trim()));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!([status_with(&server, &token), status_with(&server, "")], [200, 401]);
    assert_eq!(status_with(&Server::start(&home), &token), 200);

    fs::remove_file(&path).unwrap();
    assert_eq!(status_with(&server, &token), 401);
    assert_eq!(status_with(&server, &home.read(TOKEN_FILE)), 200);

    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    assert_contains!(home.run(&["--http", "0"]).err(), "other users can reach the token");
}

#[test]
fn a_config_folder_that_cannot_be_written_is_no_obstacle() {
    let home = Home::new();
    // Unlike a folder's mode, a file in its place stops root too.
    home.write("config", "");
    home.write("etc/toolcrib.toml", "");
    let args = ["--http", "0", "--config", "etc/toolcrib.toml"];
    let server = Server::with_args(&home, &args);
    assert_eq!(status_with(&server, &home.read(".local/state/toolcrib/token")), 200);

    drop(server);
    fs::remove_dir_all(home.path(".local")).unwrap();
    home.write(".local", "");
    assert_contains!(home.run(&args).err(), "`token` or `token_file` under [http]");
}

#[test]
fn a_token_file_is_read_as_editors_save_it() {
    let home = Home::with("hello", "[http]\ntoken_file = '~/secret'");
    home.write("secret", format!("\u{feff}{TOKEN}\r\n"));
    let server = Server::start(&home);
    assert_eq!(status_with(&server, TOKEN), 200);
    home.write("secret", "another-token-of-some-length\n");
    assert_eq!(status_with(&server, TOKEN), 401);
    home.write("secret", "");
    assert_eq!(status_with(&server, ""), 503);
}

#[test]
fn no_grant_reaches_a_token_file() {
    for (config, file) in [("", TOKEN_FILE), ("[http]\ntoken_file = '~/work/pass'\n", "work/pass")]
    {
        let home = Home::with("probe", &format!("{config}[plugins.probe]\nread = ['~']"));
        let other = home.write("work/other", "plain");
        let _server = Server::start(&home);
        let mut client = home.serve(&[]);
        assert_eq!(client.call("probe__read", json!({ "path": other })).ok(), "plain");
        let error = client.call("probe__read", json!({ "path": home.path(file) })).err();
        assert!(!error.contains(home.read(file).trim()));
    }
}

#[test]
fn bad_settings_stop_only_the_transport_and_are_named() {
    let long = "k".repeat(32);
    for (settings, expected) in [
        ("token = '${UNSET}'", "`token` under [http]: ${UNSET} is not set"),
        ("token = ' '", "the token is empty"),
        ("token = 'a'\ntoken_file = 'b'", "Keep one"),
        ("signing_key = 'short'", "`signing_key` under [http]: it needs 32"),
        (&format!("token = '{long}'\nsigning_key = '{long}'"), "must differ from the token"),
        ("hosts = ['https://gpu1.example']", "`hosts` under [http]"),
        ("origins = ['chat.example']", "`origins` under [http]"),
    ] {
        let home = Home::new();
        home.config(format!("[http]\n{settings}"));
        assert_contains!(home.run(&["--http", "0"]).err(), expected);
        assert_eq!(home.serve(&[]).call("calc__add", json!({ "a": 1, "b": 2 })).ok(), "3");
    }
}

#[test]
fn a_changed_token_takes_effect_at_once_and_ends_the_old_ones_streams() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let streams = ERAS.map(|era| server.caller(era).listen());
    home.config("[http]\ntoken = 'another-token-of-some-length'");
    assert_eq!(status_with(&server, TOKEN), 401);
    assert_eq!(status_with(&server, "another-token-of-some-length"), 200);
    streams.into_iter().for_each(|stream| drop(stream.text()));
}

#[test]
fn a_broken_config_never_opens_the_server() {
    let home = Home::with("hello", CONFIG);
    let mut server = Server::start(&home);
    for broken in ["[http", "", "[http]\ntokn = 'x'"] {
        home.config(broken);
        assert_eq!([status_with(&server, ""), status_with(&server, TOKEN)], [401, 200]);
    }
    home.config("[http]\ntoken = '${UNSET}'");
    assert_eq!([status_with(&server, ""), status_with(&server, TOKEN)], [503, 503]);
    server.process.wait_for_log("${UNSET} is not set");
    home.config(CONFIG);
    assert_eq!(status_with(&server, TOKEN), 200);
}

#[test]
fn a_host_name_must_be_listed() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let send = |host| server.probe().with("host", host).send();
    for host in ["localhost:1", "LOCALHOST", "[::1]:80", "192.0.2.7:8080"] {
        assert_eq!(send(host).status, 200, "{host}");
    }
    for host in ["gpu1.example", "localhost.example", "127.0.0.1.example"] {
        assert_contains!(send(host).refused(403), host, "`hosts` under [http]");
    }
    assert_eq!(send("").status, 400);
    home.config(format!("{CONFIG}hosts = ['GPU1.example:443']"));
    assert_eq!(send("gpu1.example:8080").status, 200);
}

#[test]
fn a_web_page_must_be_listed_and_can_then_call() {
    let home = Home::with("hello", &format!("{CONFIG}origins = ['https://chat.example:443/']"));
    let server = Server::start(&home);
    let send = |origin: &str| server.probe().with("origin", origin).send();
    for origin in ["null", "http://localhost:1", "http://chat.example", "https://chat.example:1"] {
        assert_contains!(send(origin).refused(403), "`origins` under [http]");
    }
    assert_eq!(send(&format!("http://{}", server.address)).status, 200);
    assert_eq!(
        send("https://chat.example").headers["access-control-allow-origin"],
        "https://chat.example"
    );

    let preflight = server
        .request("OPTIONS /mcp")
        .with("authorization", "")
        .with("access-control-request-headers", "authorization");
    assert_eq!(preflight.send().status, 401);
    let allowed = preflight.with("origin", "https://chat.example").send();
    assert_eq!(
        (allowed.status, &*allowed.headers["access-control-allow-headers"]),
        (204, "authorization")
    );
}

#[test]
fn wrong_tokens_are_logged_at_a_bounded_rate_and_never_quoted() {
    let home = Home::with("hello", CONFIG);
    let mut server = Server::start(&home);
    for _ in 0..100 {
        assert_eq!(server.probe().with("authorization", "Bearer mistyped").send().status, 401);
    }
    server.terminate();
    server.process.close();
    let log = &server.process.log;
    assert_contains!(log, "wrong token from 127.0.0.1");
    assert!(log.matches("wrong token").count() < 10 && !log.contains("mistyped"), "{log}");
}

#[test]
fn the_health_check_fails_while_the_config_is_broken() {
    let home = Home::with("hello", CONFIG);
    let server = Server::start(&home);
    let health = server.request("GET /health").with("authorization", "");
    home.config(format!("{CONFIG}private_words"));
    let why = health.send().refused(503);
    assert!(why.contains("config is broken") && !why.contains("private_words"), "{why}");
    home.config(CONFIG);
    assert_eq!(health.send().status, 200);
}

#[test]
fn the_tokens_holder_is_the_principal_in_the_audit_log_and_in_undo_records() {
    let config = format!("audit = '~/audit'\n{CONFIG}[plugins.fs]\nwrite = ['~/work']");
    let home = Home::with("hello", &config);
    home.write("work/notes", "0");
    let server = Server::start(&home);
    for (count, era) in ERAS.into_iter().enumerate() {
        let edit =
            json!({ "path": "notes", "old": count.to_string(), "new": (count + 1).to_string() });
        server.caller(era).call("fs__edit", edit).send().result().ok();
    }
    home.run(&["call", "fs__edit", "path=notes", "old=2", "new=3"]).ok();

    let principal = |json: &str| serde_json::from_str::<Value>(json).unwrap()["principal"].take();
    let logged = Vec::from_iter(home.read("audit").lines().map(principal));
    assert_eq!(logged, ["token", "token", "local"]);
    let kept = fs::read_dir(home.path(".local/state/toolcrib/undo")).unwrap();
    let mut records = Vec::from_iter(kept.map(|entry| entry.unwrap().path()));
    records.retain(|file| file.extension().is_some_and(|end| end == "json"));
    records.sort();
    assert_eq!(Vec::from_iter(records.iter().map(|file| principal(&home.read(file)))), logged);
}
