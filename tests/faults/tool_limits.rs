//! The limits of the file guard and the bundled tools: served at each, and refused just past it.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::assert_contains;
use crate::harness::{Client, Home, json};

fn project() -> (Home, Client) {
    let grant = "write = ['~/project']\ntimeout = '3min'";
    let home = Home::with("raw", &format!("[plugins.raw]\n{grant}\n[plugins.fs]\n{grant}"));
    home.write("project/a", "text");
    let client = home.serve(&[]);
    (home, client)
}

#[test]
fn the_guard_has_its_limits_where_the_docs_put_them() {
    let (home, mut client) = project();
    for links in 1..=41 {
        let next = if links == 1 { "a".to_owned() } else { (links - 1).to_string() };
        symlink(next, home.path(format!("project/{links}"))).unwrap();
    }
    let path = |bytes: usize| format!(".{}a", "/".repeat(bytes - 2));
    for (at, past, cause) in [
        (json!(["read", path(4096)]), json!(["read", path(4097)]), "name-too-long"),
        (json!(["read", "40"]), json!(["read", "41"]), "loop"),
        // With the granted folder, 128.
        (json!(["hoard", "a", "127"]), json!(["hoard", "a", "128"]), "128 files open"),
        // With 4 KiB for the new name, 1 GiB.
        (json!(["resize", "b", "1073737728"]), json!(["resize", "c", "1073737729"]), "1 GiB"),
    ] {
        client.call("raw__run", json!({ "steps": [at] })).ok();
        assert_contains!(client.call("raw__run", json!({ "steps": [past] })).err(), cause);
    }
}

#[test]
fn fs_takes_audio_of_3_5_mb_and_20_lines_of_context() {
    let (home, mut client) = project();
    let sound = home.write("project/sound", b"RIFF\x24\0\0\0WAVEfmt ");
    for (bytes, kind) in [(3_500_000, "audio"), (3_500_001, "text")] {
        File::options().write(true).open(&sound).unwrap().set_len(bytes).unwrap();
        assert_eq!(
            client.call("fs__cat", json!({ "path": "sound" })).0["content"][0]["type"],
            kind
        );
    }
    let mut grep = |lines| client.call("fs__grep", json!({ "pattern": "t", "context": lines }));
    grep(20).ok();
    assert_contains!(grep(21).err(), "20");
}

#[test]
fn edit_takes_32_mib_gives_64_and_replaces_a_million() {
    let (home, mut client) = project();
    let mut edit = |text: String, new: &str| {
        home.write("project/a", text);
        let arguments =
            json!({ "path": "a", "old": "x", "new": new, "all": true, "dry_run": true });
        client.call("fs__edit", arguments)
    };
    assert_contains!(edit("x\n".repeat(1_000_000), "y").ok(), "1000000 occurrences");
    assert_contains!(edit("x\n".repeat(1_000_001), "y").err(), "over 1000000 times");
    let largest = format!("x{}\n", " ".repeat(1022)).repeat(32 << 10);
    edit(largest.clone(), &"y".repeat(1024)).ok();
    assert_contains!(edit(largest.clone(), &"y".repeat(1026)).err(), "over 64 MiB");
    assert_contains!(edit(largest + " ", "y").err(), "over the 32 MiB");
}

#[test]
fn grep_searches_a_line_of_32_mib() {
    let (home, mut client) = project();
    let mut grep = |bytes: usize| {
        home.write("project/a", " ".repeat(bytes - 2) + "x\n");
        client.call("fs__grep", json!({ "pattern": "x" })).ok()
    };
    assert_contains!(grep(32 << 20), "a:1:");
    assert_contains!(grep(33 << 20), "a line over 32 MiB");
}

#[test]
fn the_calculator_has_its_limits_where_the_docs_put_them() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    let nested = |levels| format!("{}1{}", "(".repeat(levels), ")".repeat(levels));
    for (at, past, cause) in [
        (&*"1".repeat(20_000), &*"1".repeat(20_001), "20000 characters"),
        (&nested(100), &nested(101), "nests too deeply"),
        ("1e50000", "1e50001", "50000"),
        ("1e-50000", "1e-50001", "50000"),
        ("10^9999999", "10^10000001", "size limit"),
        ("100000!", "100001!", "100000 factors"),
        ("pow(3, 2^8192 - 1, 7)", "pow(3, 2^8192, 7)", "8192 bits"),
    ] {
        client.call("calc__eval", json!({ "expression": at })).ok();
        assert_contains!(client.call("calc__eval", json!({ "expression": past })).err(), cause);
    }
    let mut convert = |characters: usize| {
        let unit = format!("square{}m", " ".repeat(characters - 7));
        client.call("calc__convert", json!({ "value": 1, "from": unit, "to": "m2" }))
    };
    convert(60).ok();
    convert(61).err();
}
