//! A plugin can fail in any way, and reach nothing that it wasn't granted.

use std::net::TcpListener;

use crate::assert_contains;
use crate::harness::{Home, json};

#[test]
fn each_kind_of_crash_is_named_and_the_next_call_works() {
    let home = Home::with("probe", "[plugins.probe]\nmemory = '32MiB'");
    let mut client = home.serve(&[]);
    for (tool, arguments, expected) in [
        ("trap", json!({}), "crashed with a wasm trap"),
        ("panic", json!({}), "the probe gave up"),
        ("exit", json!({}), "exited with status 1"),
        ("recurse", json!({ "large_frames": false }), "stack overflow"),
        ("recurse", json!({ "large_frames": true }), "stack overflow"),
        ("allocate", json!({ "mib": 40 }), "ran out of memory: its memory limit is 32.0 MiB"),
        ("repeat", json!({ "text": "x", "times": 17 << 20 }), "over the limit of 16 MiB"),
        ("bad_block", json!({}), "isn't valid MCP content"),
        ("structured", json!({ "value": [1] }), "isn't a JSON object"),
    ] {
        assert_contains!(client.call(&format!("probe__{tool}"), arguments).err(), expected);
        assert_eq!(client.call("probe__allocate", json!({ "mib": 20 })).ok(), "20");
    }
}

#[test]
fn the_default_memory_cap_is_256_mib() {
    let mut client =
        Home::new().serve(&["--plugin", crate::harness::fixture("probe").to_str().unwrap()]);
    assert_eq!(client.call("probe__allocate", json!({ "mib": 220 })).ok(), "220");
    let error = client.call("probe__allocate", json!({ "mib": 257 })).err();
    assert_contains!(error, "256.0 MiB", r#"`memory = "512MiB"` under [plugins.probe]"#);
}

#[test]
fn the_deadline_stops_a_loop_and_a_wait_in_the_host() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '200ms'");
    let mut client = home.serve(&[]);
    assert_contains!(
        client.call("probe__spin", json!({})).err(),
        "timed out",
        "200ms",
        "`timeout = "
    );
    assert_contains!(
        client.call("probe__sleep", json!({ "milliseconds": 1e9 })).err(),
        "timed out"
    );
}

#[test]
fn calls_are_answered_while_others_spin() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'");
    let mut client = home.serve(&[]);
    for _ in 0..3 {
        client.start_call("probe__spin", json!({}));
        client.wait_for_log("[probe] spinning");
    }
    assert_eq!(client.call("probe__count", json!({})).ok(), "1");
    assert_eq!(client.call("calc__add", json!({ "a": 25, "b": 37 })).ok(), "62");
    assert!(client.unread.is_empty());
}

#[test]
fn more_calls_than_instances_all_run() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    let calls: Vec<_> = (0..300)
        .map(|_| client.start_call("probe__sleep", json!({ "milliseconds": 20 })))
        .collect();
    for id in calls {
        assert_eq!(client.finish_call(id).ok(), "awake");
    }
}

#[test]
fn each_call_has_a_fresh_instance() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    for _ in 0..20 {
        assert_eq!(client.call("probe__count", json!({})).ok(), "1");
    }
    // Sent together, they spread over the cores.
    let calls: Vec<_> = (0..500).map(|_| client.start_call("probe__count", json!({}))).collect();
    assert!(calls.into_iter().all(|id| client.finish_call(id).ok() == "1"));
}

#[test]
fn a_call_after_many_quick_ones_has_its_own_refusals_and_the_newest_settings() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    let mut after_many = |settings: Option<&str>, tool: &str, arguments| {
        (0..10).for_each(|_| drop(client.call("probe__count", json!({})).ok()));
        settings.map(|settings| home.config(format!("[plugins.probe]\n{settings}")));
        client.call(tool, arguments)
    };
    // The plugin gets only an error code here, so these words must come from this call's own notes.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = json!({ "address": listener.local_addr().unwrap() });
    for _ in 0..20 {
        assert_contains!(
            after_many(None, "probe__connect", address.clone()).err(),
            "can't open sockets"
        );
        assert!(!after_many(None, "probe__panic", json!({})).err().contains("sockets"));
    }
    let hog = after_many(Some("memory = '8MiB'"), "probe__allocate", json!({ "mib": 9 }));
    assert_contains!(hog.err(), "out of memory");
    assert_eq!(after_many(Some("env.A = 'b'"), "probe__env", json!({ "name": "A" })).ok(), "b");
}

#[test]
fn prints_go_to_the_log_under_the_plugins_name_up_to_a_limit() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    client.call("probe__print", json!({ "text": "hello \u{1b}[2J" })).ok();
    client.call("probe__print", json!({ "text": "x".repeat(1000), "times": 10_000 })).ok();
    assert!(client.close().success());
    assert_contains!(
        client.log,
        r"[probe] hello \u{1b}[2J",
        "[probe] unfinished line",
        "more bytes, which were dropped"
    );
    assert!(client.log.len() < 100_000 && client.unread.is_empty());
}

#[test]
fn the_environment_holds_only_what_is_granted() {
    let mut home = Home::with(
        "probe",
        "[plugins.probe]\nenv = { UNITS = 'metric $${X}', WHERE = 'in ${REGION}' }",
    );
    home.env = vec![("REGION".into(), "Kyushu".into()), ("SECRET".into(), "hunter2".into())];
    let mut client = home.serve(&[]);
    assert_eq!(
        client.call("probe__environment", json!({})).ok(),
        r#"{"UNITS":"metric ${X}","WHERE":"in Kyushu"}"#
    );
    let error = client.call("probe__env", json!({ "name": "SECRET" })).err();
    assert_contains!(error, r#"`env = { NAME = "${NAME}" }` under [plugins.probe]"#);
}

#[test]
fn sockets_are_denied() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let home = Home::with("probe", "");
    let address = listener.local_addr().unwrap().to_string();
    assert_contains!(
        home.serve(&[]).call("probe__connect", json!({ "address": address })).err(),
        "can't open sockets"
    );
    assert!(listener.accept().is_err());
}

#[test]
fn a_call_that_lacks_a_grant_names_the_config_line() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    assert_contains!(
        client.call("probe__gpus", json!({})).err(),
        "`gpu = true` under [plugins.probe]"
    );
}
