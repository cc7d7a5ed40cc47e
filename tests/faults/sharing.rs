//! What one command or edit does to the files that others rely on.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use crate::assert_contains;
use crate::harness::{Home, fixture, json};

fn add_from_a_download(home: &Home, configs: &[&str]) {
    home.write("hello.wasm", fs::read(fixture("hello")).unwrap());
    for config in configs {
        home.run(&["add", "hello.wasm", "--config", config]).ok();
    }
}

#[track_caller]
fn assert_greets(home: &Home, config: &str) {
    let greeting = home.run(&["call", "hello__greet", "name=Ada", "--config", config]).ok();
    assert_eq!(greeting, "Hello, Ada!\n");
}

#[test]
fn remove_spares_a_copy_that_another_config_pins_even_while_that_is_broken() {
    let home = Home::new();
    add_from_a_download(&home, &["a.toml", "b.toml", "c.toml"]);
    home.run(&["remove", "hello", "--config", "a.toml"]).ok();
    let whole = home.read("c.toml");
    home.write("c.toml", "[");
    home.run(&["remove", "hello", "--config", "b.toml"]).ok();
    home.write("c.toml", whole);
    fs::remove_file(home.path("hello.wasm")).unwrap();
    assert_greets(&home, "c.toml");
}

#[test]
fn remove_never_deletes_the_only_copy() {
    let home = Home::new();
    add_from_a_download(&home, &["a.toml"]);
    home.write("by-hand.toml", home.read("a.toml"));
    fs::remove_file(home.path("hello.wasm")).unwrap();
    let removed = home.run(&["remove", "hello", "--config", "a.toml"]);
    assert_contains!(removed.stderr, "its stored copy stays");
    assert_greets(&home, "by-hand.toml");
}

#[test]
fn a_config_that_was_never_used_outlives_remove_and_replace_in_another() {
    let probe = fixture("probe").display().to_string();
    for command in [&["remove", "hello"][..], &["add", &probe, "--name", "hello", "--replace"]] {
        let home = Home::new();
        add_from_a_download(&home, &["a.toml"]);
        home.write("by-hand.toml", home.read("a.toml"));
        home.run(&[command, &["--config", "a.toml"]].concat()).ok();
        fs::remove_file(home.path("hello.wasm")).unwrap();
        assert_greets(&home, "by-hand.toml");
    }
}

#[test]
fn the_oldest_removed_copies_go_beyond_a_gibibyte() {
    let home = Home::new();
    add_from_a_download(&home, &["a.toml"]);
    let earlier = [1, 2].map(|days| {
        let path = home.write(format!(".local/share/toolcrib/store/removed/{days}.wasm"), "");
        let file = fs::File::create(&path).unwrap();
        file.set_len(600 << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
        path
    });
    home.run(&["remove", "hello", "--config", "a.toml"]).ok();
    assert_eq!(earlier.map(|path| path.exists()), [true, false]);
}

#[test]
fn a_token_file_that_is_pointed_elsewhere_is_hidden_there_at_once() {
    let config = "[http]\ntoken_file = '~/pass'\n[plugins.fs]\nwrite = ['~/work']";
    let home = Home::new();
    home.config(config);
    symlink(home.write("work/first", "the-first-token"), home.path("pass")).unwrap();
    let mut client = home.serve(&[]);
    assert_contains!(client.call("fs__cat", json!({ "path": "first" })).err(), "hidden");

    symlink(home.write("work/second", "the-second-token"), home.path("next")).unwrap();
    fs::rename(home.path("next"), home.path("pass")).unwrap();
    for (tool, arguments) in [
        ("fs__cat", json!({ "path": "second" })),
        ("fs__write", json!({ "path": "second", "content": "mine", "overwrite": true })),
        ("fs__move", json!({ "from": "second", "to": "third" })),
    ] {
        assert_contains!(client.call(tool, arguments).err(), "hidden");
    }
    assert!(!client.call("fs__grep", json!({ "pattern": "token" })).ok().contains("second-token"));
}
