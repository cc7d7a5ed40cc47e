//! `new` and `dev`. A script stands in for the compiler; the second suite runs the real ones.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Stdio};

use crate::assert_contains;
use crate::harness::{Home, fixture};

const INSTALLED: &str = "config/toolcrib/plugins/demo.wasm";

/// A Python project whose "compiler" runs `plugin.py` as a shell script, with the output as `$out`.
fn project(source: &str) -> Home {
    let home = Home::new();
    home.run(&["new", "demo", "--lang", "python"]).ok();
    let script = "#!/bin/sh\nfor out; do :; done\n. ./plugin.py\n";
    let compiler = home.write("demo/.venv/bin/componentize-py", script);
    fs::set_permissions(compiler, fs::Permissions::from_mode(0o755)).unwrap();
    home.write("demo/plugin.py", source);
    home
}

fn builds(name: &str) -> String {
    format!("cp '{}' \"$out\"", fixture(name).display())
}

fn holds(home: &Home, path: &str, name: &str) -> bool {
    fs::read(home.path(path)).unwrap() == fs::read(fixture(name)).unwrap()
}

struct Dev(Child);

impl Dev {
    /// What it prints until it waits for the next save.
    fn next_build(&mut self) -> String {
        let lines = BufReader::new(self.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        lines.take_while(|line| !line.starts_with("Waiting")).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Dev {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn new_writes_a_short_tool_and_the_whole_sdk() {
    let home = Home::new();
    let languages = [
        ("rust", "src/lib.rs", "sdk"),
        ("python", "plugin.py", "sdk-python"),
        ("js", "plugin.js", "sdk-js"),
        ("c", "plugin.c", "sdk-c"),
    ];
    for (language, main, sdk) in languages {
        let folder = format!("my $tools/{language}");
        let printed = home.run(&["new", &folder, "--lang", language]).ok();
        assert_contains!(printed, format!("dev '{folder}'"), format!("{language}__greet"));
        let lines = home.read(format!("{folder}/{main}")).lines().count();
        assert!(lines <= 15 || language == "c", "{language} takes {lines} lines");
        let sdk = Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins").join(sdk);
        assert_copied(&sdk, &home.path(format!("{folder}/.toolcrib/sdk/{language}")));
    }
    assert_contains!(home.read("my $tools/rust/Cargo.toml"), "\"plugin-rust\"", "[workspace]");
}

fn assert_copied(source: &Path, copy: &Path) {
    if source.is_file() {
        return assert!(fs::read(source).ok() == fs::read(copy).ok(), "{source:?} differs");
    }
    for name in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().file_name()) {
        if !["wit", "mypy.ini", "__pycache__"].iter().any(|other| name == *other) {
            assert_copied(&source.join(&name), &copy.join(&name));
        }
    }
}

#[test]
fn new_refuses_what_could_not_be_served_or_would_be_overwritten() {
    let home = Home::new();
    home.write("taken/plugin.py", "mine");
    for (name, why) in [
        ("taken", "already exists"),
        ("my tool", "letters, digits"),
        ("a__b", "single `_`"),
        ("calc", "bundled"),
    ] {
        assert_contains!(home.run(&["new", name, "--lang", "python"]).err(), why);
    }
    assert_eq!(home.read("taken/plugin.py"), "mine");
    assert!(!home.path("calc").exists());
}

#[test]
fn a_missing_toolchain_gets_the_command_that_installs_it() {
    let mut home = Home::new();
    home.env.push(("PATH".into(), home.path("bin").display().to_string()));
    for (language, install) in [
        ("rust", "rustup"),
        ("python", "pip install \"componentize-py"),
        ("js", "npm install --global @bytecodealliance/jco"),
        ("c", "pip install \"ziglang"),
    ] {
        assert_contains!(home.run(&["new", language, "--lang", language]).ok(), install);
        assert_contains!(home.run(&["dev", language]).err(), install);
    }
    let rustc = home.write("bin/rustc", "#!/bin/sh\necho \"$HOME/absent\"\n");
    fs::set_permissions(rustc, fs::Permissions::from_mode(0o755)).unwrap();
    assert_contains!(home.run(&["dev", "rust"]).err(), "rustup target add wasm32-wasip2");
}

#[test]
fn dev_says_when_a_folder_is_not_a_project() {
    let home = Home::new();
    assert_contains!(home.run(&["dev"]).err(), "plugin.py", "toolcrib new");
    assert_contains!(home.run(&["dev", "absent"]).err(), "absent isn't a folder");
}

#[test]
fn dev_rebuilds_on_each_save_and_installs_only_good_builds() {
    let home = project(&builds("hello"));
    let mut dev = Dev(home.command(&["dev", "demo"]).stderr(Stdio::piped()).spawn().unwrap());
    assert_contains!(dev.next_build(), INSTALLED, "tool demo__greet");
    assert_eq!(home.run(&["call", "demo__greet", "name=Ada"]).ok(), "Hello, Ada!\n");
    let mut client = home.serve(&[]);
    client.tools();

    home.write("demo/plugin.py", "echo 'line 1: no good' >&2; exit 1");
    assert_contains!(dev.next_build(), "line 1: no good", "is unchanged");
    home.write("demo/plugin.py", "echo half > \"$out\"");
    assert_contains!(dev.next_build(), "doesn't load", "is unchanged");
    assert!(holds(&home, INSTALLED, "hello"));

    home.write("demo/plugin.py", builds("probe"));
    assert_contains!(dev.next_build(), "Built");
    client.next("notifications/tools/list_changed");
    assert!(holds(&home, INSTALLED, "probe"));
    assert_eq!(fs::read_dir(home.path("config/toolcrib/plugins")).unwrap().count(), 1);
}

#[test]
fn dev_once_restores_the_sdk_and_reports_by_its_exit_code() {
    let home = project(&builds("hello"));
    fs::remove_dir_all(home.path("demo/.toolcrib")).unwrap();
    home.run(&["dev", "demo/", "--once", "--output", "out/any.wasm"]).ok();
    assert!(home.path("demo/.toolcrib/sdk/python/toolcrib_main.py").exists());
    assert!(!home.path(INSTALLED).exists());

    home.write("demo/plugin.py", "exit 1");
    home.run(&["dev", "demo", "--once", "--output", "out/any.wasm"]).err();
    assert!(holds(&home, "out/any.wasm", "hello"));
}

#[test]
fn dev_follows_the_source_in_the_config() {
    let home = project(&builds("hello"));
    home.write("other/config.toml", "[plugins.demo]\nsource = \"built/x.wasm\"");
    home.run(&["dev", "demo", "--once", "--config", "other/config.toml"]).ok();
    assert!(holds(&home, "other/built/x.wasm", "hello"));

    home.config(format!("[plugins.demo]\nsource = \"x.wasm\"\nsha256 = \"{}\"", "0".repeat(64)));
    assert_contains!(home.run(&["dev", "demo", "--once"]).err(), "Remove the pin");
}

#[test]
fn dev_leaves_another_plugin_of_the_same_name_alone() {
    let home = project(&builds("hello"));
    home.install("probe", "demo");
    assert_contains!(home.run(&["dev", "demo", "--once"]).err(), "wasn't built in this folder");
    assert!(holds(&home, INSTALLED, "probe"));
    home.run(&["dev", "demo", "--once", "--output", INSTALLED]).ok();
    assert!(holds(&home, INSTALLED, "hello"));
}
