//! Plugins and the config change while the server runs.

use std::fs;
use std::os::unix::fs::symlink;

use crate::assert_contains;
use crate::harness::{Client, ERAS, Era, Home, fixture, json};

const CHANGED: &str = "notifications/tools/list_changed";
const PLUGIN: &str = "config/toolcrib/plugins/hello.wasm";

/// The `hello` fixture with another five-letter greeting.
pub fn greeting(word: &str) -> Vec<u8> {
    let mut wasm = fs::read(fixture("hello")).unwrap();
    let start = wasm.windows(7).position(|bytes| bytes == b"Hello, ").unwrap();
    wasm[start..start + 5].copy_from_slice(word.as_bytes());
    wasm
}

fn greet(client: &mut Client) -> String {
    client.call("hello__greet", json!({ "name": "Ada" })).ok()
}

fn wait_for_greeting(client: &mut Client, word: &str) {
    while !greet(client).starts_with(word) {
        client.next(CHANGED);
    }
}

#[test]
fn a_plugin_is_added_replaced_and_deleted_and_both_eras_hear_of_it() {
    for era in ERAS {
        let home = Home::new();
        let mut client = home.serve_in(era, &[]);
        if era == Era::New {
            client.start(
                "subscriptions/listen",
                json!({ "notifications": { "toolsListChanged": true } }),
            );
            client.next("notifications/subscriptions/acknowledged");
        }
        client.tools();

        home.install("hello", "hello");
        client.next(CHANGED);
        assert_eq!(greet(&mut client), "Hello, Ada!");

        home.write(PLUGIN, greeting("Howdy"));
        wait_for_greeting(&mut client, "Howdy");

        fs::remove_file(home.path(PLUGIN)).unwrap();
        client.wait_for_log("removed plugin hello");
        client.next(CHANGED);
        assert!(!client.tool_names().contains(&"hello__greet".to_owned()));
    }
}

#[test]
fn a_broken_file_leaves_the_last_good_code_serving_under_the_current_grants() {
    let home = Home::with("probe", "[plugins.probe]\nenv = { STAGE = 'one' }");
    let mut client = home.serve(&[]);
    client.tools();
    let whole = fs::read(fixture("probe")).unwrap();
    for (length, stage) in [(whole.len() / 2, "two"), (8, "three"), (0, "four")] {
        home.write("config/toolcrib/plugins/probe.wasm", &whole[..length]);
        client.wait_for_log("its last good version keeps serving");
        home.config(format!("[plugins.probe]\nenv = {{ STAGE = '{stage}' }}"));
        assert_eq!(client.call("probe__env", json!({ "name": "STAGE" })).ok(), stage);
    }
}

#[test]
fn a_revoked_grant_is_gone_by_the_next_call() {
    let home = Home::with("probe", "# no grants");
    let mut client = home.serve(&[]);
    for _ in 0..10 {
        home.config("[plugins.probe]\nenv = { KEY = 'granted' }");
        assert_eq!(client.call("probe__env", json!({ "name": "KEY" })).ok(), "granted");
        home.config("[plugins.probe]\nenv = { KEX = 'granted' }");
        client.call("probe__env", json!({ "name": "KEY" })).err();
    }
}

#[test]
fn a_broken_config_reverts_nothing_and_refuses_calls_that_hold_a_grant() {
    let good = "[plugins.gpu]\nenabled = false\n[plugins.probe]\nenv = { KEY = 'granted' }";
    let home = Home::with("probe", good);
    let mut client = home.serve(&[]);
    let listed = client.tool_names();
    for (broken, cause) in [
        (Some("[plugins.probe]\nevn = {}"), "config.toml:2:1"),
        (Some(" \n"), "is empty"),
        (None, "can't read"),
    ] {
        match broken {
            Some(text) => drop(home.config(text)),
            None => fs::remove_file(home.path("config/toolcrib/config.toml")).unwrap(),
        }
        assert_contains!(
            client.call("probe__env", json!({ "name": "KEY" })).err(),
            "refused until",
            cause
        );
        assert_eq!(client.call("calc__add", json!({ "a": 1, "b": 2 })).ok(), "3");
        assert_eq!(client.tool_names(), listed);
        assert_contains!(client.wait_for_log("ERROR"), cause);

        home.config(good);
        assert_eq!(client.call("probe__env", json!({ "name": "KEY" })).ok(), "granted");
    }
}

#[test]
fn a_config_that_appears_later_takes_effect() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    client.tools();
    home.config("[plugins.calc]\nenabled = false");
    client.next(CHANGED);
    assert_eq!(client.tool_names(), ["gpu__find", "gpu__status"]);
}

#[test]
fn a_call_finishes_on_the_code_that_it_started_with() {
    let home = Home::with("probe", "");
    let mut client = home.serve(&[]);
    let sleeping = client.start_call("probe__sleep", json!({ "milliseconds": 1000 }));
    client.wait_for_log("sleeping");
    home.install("hello", "probe");
    client.wait_for_log("reloaded plugin probe");
    assert_eq!(client.finish_call(sleeping).ok(), "awake");
    assert_eq!(client.call("probe__greet", json!({ "name": "Ada" })).ok(), "Hello, Ada!");
}

#[test]
fn no_call_fails_while_files_are_rewritten_in_place() {
    let home = Home::with("hello", "[plugins.hello]\nenv = { ROUND = '' }");
    let mut client = home.serve(&[]);
    client.tools();
    let builds = ["Howdy", "Hello"].map(greeting);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 0..3000 {
                home.write(PLUGIN, &builds[round % 2]);
                home.config(format!("[plugins.hello]\nenv = {{ ROUND = '{round}' }}"));
            }
        });
        while !writer.is_finished() {
            assert_contains!(greet(&mut client), ", Ada!");
        }
    });
    home.write(PLUGIN, greeting("Salut"));
    wait_for_greeting(&mut client, "Salut");
}

#[test]
fn a_new_pin_or_source_never_runs_the_old_code() {
    let home = Home::with("hello", "# no pin");
    let mut client = home.serve(&[]);
    greet(&mut client);
    home.config(format!("[plugins.hello]\nsha256 = '{}'", "0".repeat(64)));
    assert_contains!(client.not_served("hello__greet"), "the config pins");
}

#[test]
fn a_build_folder_that_is_cleaned_is_watched_again() {
    let home = Home::new();
    home.write("target/release/hello.wasm", greeting("Hello"));
    let mut client = home.serve(&["--plugin", "target/release/hello.wasm"]);
    greet(&mut client);
    for word in ["Howdy", "Salut"] {
        fs::remove_dir_all(home.path("target")).unwrap();
        client.wait_for_log("plugin hello didn't load: can't read");
        home.write("target/release/hello.wasm", greeting(word));
        while !client.tool_names().contains(&"hello__greet".to_owned()) {
            client.next(CHANGED);
        }
        wait_for_greeting(&mut client, word);
    }
}

#[test]
fn a_config_map_swap_is_seen() {
    let home = Home::new();
    home.write("map/v1/config.toml", "# defaults");
    home.write("map/v2/config.toml", "[plugins.calc]\nenabled = false");
    symlink("v1", home.path("map/..data")).unwrap();
    symlink("..data/config.toml", home.path("map/config.toml")).unwrap();
    let mut client = home.serve(&["--config", "map/config.toml"]);
    client.tools();
    symlink("v2", home.path("map/..next")).unwrap();
    fs::rename(home.path("map/..next"), home.path("map/..data")).unwrap();
    client.next(CHANGED);
    assert_contains!(client.not_served("calc__add"), "enabled = false");
}

#[test]
fn deleting_a_plugin_named_like_a_bundled_one_leaves_the_config_whole() {
    let home = Home::new();
    let plugin = home.install("hello", "js");
    home.config("[plugins.js]\ntimeout = '5s'\n[plugins.fs]\nread = ['~']");
    let mut client = home.serve(&[]);
    client.tools();
    fs::remove_file(plugin).unwrap();
    client.wait_for_log("plugin js didn't load");
    client.call("fs__ls", json!({})).ok();
}

#[test]
fn a_plugin_loads_while_calls_hold_every_instance() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'");
    let mut client = home.serve(&[]);
    for _ in 0..64 {
        client.start_call("probe__sleep", json!({ "milliseconds": 1e9 }));
        client.wait_for_log("sleeping");
    }
    // A build that no test run has cached, so that it has to be asked for its list.
    home.write(PLUGIN, greeting(&format!("{:05}", fastrand::u32(..100_000))));
    client.next(CHANGED);
    assert!(client.tool_names().contains(&"hello__greet".to_owned()));
}
