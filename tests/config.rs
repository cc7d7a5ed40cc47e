//! The config file, the flags and the plugins folder.

use crate::assert_contains;
use crate::harness::{Home, fixture, json};

#[test]
fn with_no_config_the_calculator_and_gpus_are_served_and_no_folder() {
    let home = Home::new();
    home.write("config.toml", "[plugins.fs]\nread = ['.']");
    let mut client = home.serve(&[]);
    assert_eq!(
        client.tool_names(),
        ["calc__add", "calc__convert", "calc__eval", "gpu__find", "gpu__status"]
    );
    assert_contains!(client.wait_for_log("no folder is granted"), "--read FOLDER", "[plugins.fs]");
    assert_contains!(client.not_served("fs__ls"), r#"`read = ["FOLDER"]` under [plugins.fs]"#);
}

#[test]
fn plugins_and_tools_can_be_turned_off() {
    let home = Home::new();
    home.config("[plugins.gpu]\nenabled = false\n[plugins.calc]\ntools = { '*' = 'off', calc__add = 'on', evl = 'on' }");
    let mut client = home.serve(&[]);
    assert_eq!(client.tool_names(), ["calc__add"]);
    assert_contains!(client.not_served("gpu__find"), "enabled = false");
    assert_contains!(client.not_served("calc__eval"), "turned off");
    assert_contains!(client.wait_for_log("matches no tool"), "`evl`", "Did you mean `eval`?");
}

#[test]
fn a_mistake_is_reported_with_its_place_and_a_suggestion() {
    let home = Home::new();
    let mistakes: [&[u8]; _] = [
        b"[plugin.fs]",
        b"[plugins.fs]\nraed = ['.']",
        b"[plugins.fs]\nread = '.'",
        b"[plugins.fs]\nread = ['']",
        b"[plugins.fs]\nread = [\"C:\\Users\\me\"]",
        b"[plugins.fs]\ntools = { write = 'aks' }",
        b"[plugins.calc]\nenabled = 'false'",
        b"[plugins.calc]\n\ntimeout = 30",
        b"[plugins.calc]\nmemory = '256'",
        b"[plugins.calc]\nmemory = '5GiB'",
        b"[plugins.calc]\nenv = { A = '${B' }",
        b"[plugins.calc]\nenv = { A = 5 }",
        b"[plugins.calc]\nenv = 'KEY=hunter22'",
        b"[plugins.calc]\ntools = { add = false }",
        "[plugins.calc]\nenabled\u{a0}= false".as_bytes(),
        "[plugins.calc]\ntimeout = “30s”".as_bytes(),
        b"[plugins.calc]\nsha256 = 'abc'",
        b"[plugins.clac]\nenabled = false",
        b"[plugins.'my.tools']\nsource = 'x.wasm'",
        b"[plugins.calc]\n[plugins.calc]",
        b"[plugins.calc]\n# caf\xe9",
    ];
    let report = mistakes.map(|config| {
        let path = home.config(config).display().to_string();
        let error = home.run(&["list"]).err().replace(&path, "config.toml");
        // The keys that serde goes on to list would change with every new setting.
        let (cause, rest) = error.split_once(", expected one of").unwrap_or((&error, ""));
        format!(
            "{}\n{cause}{}",
            String::from_utf8_lossy(config),
            rest.split_once("`.").map_or("", |(_, advice)| advice)
        )
    });
    insta::assert_snapshot!(report.join("\n"));
}

#[test]
fn a_config_saved_on_windows_or_by_hand_works() {
    let mut home = Home::new();
    home.env = vec![("PROJECT".into(), "私の 文書".into())];
    home.write("私の 文書/a.txt", "found");
    let config = "\u{feff}# réglages\r\n[plugins.fs]\r\nread = ['~/${PROJECT}/']\r\ntimeout = '30 s'\r\nmemory = '256 MB'\r\n";
    let utf16: Vec<u8> = config.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [config.as_bytes(), &utf16] {
        home.config(bytes);
        assert_contains!(home.run(&["call", "fs__cat", "path=a.txt"]).ok(), "found");
    }
}

#[test]
fn paths_are_relative_to_the_config_and_flags_to_the_working_directory() {
    let home = Home::new();
    home.write("team/hi.wasm", std::fs::read(fixture("hello")).unwrap());
    home.write("team/toolcrib.toml", "[plugins.greeter]\nsource = 'hi.wasm'\nprefix = false");
    assert_eq!(
        home.run(&["call", "--config", "team/toolcrib.toml", "greet", "name=Ada"]).ok(),
        "Hello, Ada!\n"
    );
    assert_eq!(
        home.run(&["call", "--plugin", "team/hi.wasm", "hi__greet", "name=Ada"]).ok(),
        "Hello, Ada!\n"
    );
    assert_contains!(
        home.run(&["--config", "absent.toml"]).err(),
        "can't read the config",
        "absent.toml"
    );
}

#[test]
fn a_plugin_that_fails_to_load_is_reported_and_the_rest_are_served() {
    let home = Home::with(
        "hello",
        &format!(
            "[plugins.absent]\nsource = 'absent.wasm'
         [plugins.unset]\nsource = '{0}'\nenv = {{ KEY = '${{NOT_SET}}' }}
         [plugins.pinned]\nsource = '{0}'\nsha256 = '{1}'
         [plugins.orphan]\ngpu = true",
            fixture("hello").display(),
            "0".repeat(64)
        ),
    );
    home.write("config/toolcrib/plugins/junk.wasm", "not WebAssembly");
    home.write("config/toolcrib/plugins/._hello.wasm", "left by macOS");
    home.install("hello", "two words");
    home.install("probe", "gpu");
    let mut client = home.serve(&[]);
    let mut names = client.tool_names();
    names.retain(|name| !name.starts_with("calc"));
    assert_eq!(names, ["gpu__find", "gpu__status", "hello__greet"]);
    assert_contains!(client.not_served("unset__greet"), "${NOT_SET} is not set");
    assert_contains!(client.not_served("pinned__greet"), "the config pins 0000");
    client.close();
    assert_contains!(
        client.log,
        "plugin absent didn't load",
        "plugin junk didn't load",
        "plugin orphan didn't load"
    );
    assert_contains!(
        client.log,
        "`two words` can't be a plugin's name",
        "another plugin is already named `gpu`"
    );
    assert!(!client.log.contains("._hello"));
}

#[test]
fn an_empty_variable_never_widens_a_grant() {
    let mut home = Home::new();
    home.env = vec![("PROJECT".into(), String::new())];
    home.config("[plugins.fs]\nread = ['${PROJECT}/']");
    assert_contains!(home.run(&["call", "fs__ls", "path=/"]).err(), "${PROJECT} is empty");
}

#[test]
fn a_clients_roots_grant_nothing() {
    let home = Home::new();
    let mut client = crate::harness::Client::spawn(home.command(&[]));
    client.initialize("2025-11-25", json!({ "roots": { "listChanged": true } }));
    client.notify("notifications/roots/list_changed", json!({}));
    assert_contains!(client.not_served("fs__ls"), "It needs a folder");
    assert!(client.unread.is_empty());
}

#[test]
fn a_misspelt_guard_never_leaves_the_tool_open() {
    let home = Home::new();
    home.config("[plugins.fs]\nwrite = ['~']\ntools = { wirte = 'ask', Edit = 'off' }");
    let mut client = home.serve(&[]);
    assert_contains!(client.not_served("fs__write"), "restricts `wirte`");
    assert_contains!(client.not_served("fs__edit"), "restricts `Edit`");
    client.call("fs__ls", json!({})).ok();

    home.config("[plugins.fs]\nread = ['~']\ntools = { fs__cat = 'on', cat = 'off' }");
    assert_contains!(client.not_served("fs__cat"), "sets `cat` twice");
}

/// Each capability adds its own keys, and a key that two of them claimed would be read twice.
#[test]
fn no_two_settings_share_a_key() {
    for table in ["", "[plugins.calc]\n"] {
        let home = Home::new();
        home.config(format!("{table}unknown = 1"));
        let error = home.run(&["list"]).err();
        let listed = error.split_once("expected one of").unwrap().1.split('.').next().unwrap();
        let keys = Vec::from_iter(listed.split(',').map(str::trim));
        assert!(keys.contains(&"`gpu`"), "{error}");
        assert_eq!(std::collections::BTreeSet::from_iter(&keys).len(), keys.len(), "{error}");
    }
}
