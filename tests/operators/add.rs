//! `add` and `remove`, with files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{CONFIG, digest, stored};
use crate::assert_contains;
use crate::harness::*;

fn with_download() -> Home {
    let home = Home::new();
    home.write("hello.wasm", fs::read(fixture("hello")).unwrap());
    home
}

#[test]
fn a_file_is_pinned_gets_no_grants_and_outlives_the_download() {
    let home = with_download();
    assert_contains!(home.run(&["add", "hello.wasm"]).ok(), "greet", digest("hello"), "no grants");
    let config: toml::Table = home.read(CONFIG).parse().unwrap();
    let expected = json!({ "source": home.path("hello.wasm"), "sha256": digest("hello") });
    assert_eq!(json!(config["plugins"]["hello"]), expected);

    home.write("hello.wasm", fs::read(fixture("probe")).unwrap());
    assert_contains!(home.run(&["call", "hello__count"]).err(), "the config pins");
    fs::remove_file(home.path("hello.wasm")).unwrap();
    assert_eq!(home.run(&["call", "hello__greet", "name=Ada"]).ok(), "Hello, Ada!\n");
}

#[test]
fn what_a_plugin_asks_for_is_shown_and_not_granted() {
    let home = Home::new();
    let asker = concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/prebuilt/gpu.wasm");
    assert_contains!(home.run(&["add", asker, "--name", "x"]).ok(), "x__status", "gpu = true");
    assert!(!home.read(CONFIG).contains("gpu = true"));
}

#[test]
fn a_name_with_no_plugin_behind_it_is_called_what_it_is() {
    let (home, hello) = (Home::new(), fixture("hello"));
    let add = |flags: &[&str]| home.run(&[&["add", hello.to_str().unwrap()], flags].concat());
    home.config("[plugins.hello]\nread = ['~']");
    assert_contains!(add(&[]).err(), "already has a [plugins.hello] table");
    assert_contains!(add(&["--name", "other", "--replace"]).ok(), "It has no grants");
}

#[test]
fn flags_give_grants_and_text_stays_text() {
    let mut home = Home::new();
    home.env.push(("KEY".into(), "s3cret".into()));
    let odd = "a \"b\" ${HOME}\\\n[c]";
    let note = home.write(format!("{odd}/note"), "hi");
    let probe = fixture("probe");
    let flags = ["--read", odd, "--env", "KEY", "--env", "A=b=${KEY}$${", "--gpu", "--name", "p"];
    let origin = ["--http", "https://api.example"];
    let added = home.run(&[&["add", probe.to_str().unwrap()][..], &flags, &origin].concat()).ok();
    assert!(!(added + &home.read(CONFIG)).contains("s3cret"));
    assert_contains!(home.read(CONFIG), "gpu = true", r#"http = ["https://api.example"]"#);
    let mut client = home.serve(&[]);
    assert_eq!(client.call("p__read", json!({ "path": note })).ok(), "hi");
    let environment = client.call("p__environment", json!({})).ok();
    assert_eq!(
        environment.parse::<Value>().unwrap(),
        json!({ "A": "b=${KEY}$${", "KEY": "s3cret" })
    );
}

#[test]
fn remove_gives_back_every_byte() {
    let plain = "# Mine: é\n\n[plugins.fs]   # files\nread = [\n  '~',  # all\n]\n\n# The end\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain.to_owned(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        plain.trim_end().to_owned(),
        format!("{plain}\n\n"),
        "plugins.calc.enabled = false\n".to_owned(),
    ];
    for original in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let home = with_download();
        let real = home.write("dotfiles/toolcrib.toml", &original);
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, home.path("link.toml")).unwrap();

        home.run(&["add", "hello.wasm", "--config", "link.toml"]).ok();
        let added = fs::read(&real).unwrap();
        assert!(added.starts_with(&original) && added.len() > original.len());
        let count = |byte| added.iter().filter(|it| **it == byte).count();
        assert!([0, count(b'\n')].contains(&count(b'\r')));
        home.run(&["call", "hello__greet", "name=A", "--config", "link.toml"]).ok();

        home.run(&["remove", "hello", "--config", "link.toml"]).ok();
        assert_eq!(fs::read(&real).unwrap(), original);
        assert!(home.path("link.toml").is_symlink() && !stored(&home, "hello").exists());
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn remove_takes_a_plugin_however_it_is_written_and_leaves_the_rest() {
    for (before, after) in [
        (
            "# Top\n[plugins.x] # gone\nsource = 'x'\nread = [\n '~',\n]\n# Mine\n[plugins.calc]\n\n[plugins.x.env]\nA = 'b'\n",
            "# Top\n# Mine\n[plugins.calc]\n",
        ),
        ("[plugins]\nx = { source = 'x' }\ncalc = {}\n", "[plugins]\ncalc = {}\n"),
        (
            "plugins.x.source = 'x'\nplugins.calc.gpu = false\nplugins.x.env.A = 'b'\n",
            "plugins.calc.gpu = false\n",
        ),
    ] {
        let home = Home::new();
        home.config(before);
        home.run(&["remove", "x"]).ok();
        assert_eq!(home.read(CONFIG), after);
    }
}

#[test]
fn a_running_server_follows_down_to_the_last_plugin() {
    let home = with_download();
    home.config("[plugins.first]\nsource = '~/hello.wasm'\n");
    let note = home.write("work/note", "hi");
    let mut client = home.serve(&["--read", "work"]);
    home.run(&["add", "hello.wasm"]).ok();
    client.call("hello__greet", json!({ "name": "Ada" })).ok();
    home.run(&["remove", "hello"]).ok();
    home.run(&["remove", "first"]).ok();
    client.not_served("first__greet");
    assert_contains!(client.call("fs__cat", json!({ "path": note })).ok(), "hi");
}

#[test]
fn a_failure_names_its_cause_and_changes_nothing() {
    let home = with_download();
    let config =
        "# Mine\n[plugins.calc]\ntools = { eval = 'off' }\n[plugins.old]\nsource = 'old.wasm'\n";
    home.config(config);
    home.install("probe", "dropped");
    home.write("page.wasm", "<html>");
    let wrong = digest("probe");
    for (args, cause) in [
        (&["add", "page.wasm"][..], "nothing was added"),
        (&["add", "missing.wasm"], "missing.wasm"),
        (&["add", "hello.wasm", "--sha256", &wrong], "but --sha256"),
        (&["add", "hello.wasm", "--name", "a.b"], "--name"),
        (&["add", "hello.wasm", "--name", "fs"], "taken"),
        (&["add", "hello.wasm", "--name", "calc", "--replace"], "taken"),
        (&["add", "hello.wasm", "--name", "dropped"], "taken"),
        (&["add", "hello.wasm", "--name", "old"], "--replace"),
        (&["add", "hello.wasm", "--read", "nowhere"], "isn't a folder"),
        (&["add", "hello.wasm", "--env", "A B"], "variable's name"),
        (&["add", "ftp://localhost/a.wasm"], "can't be ftp://"),
        (&["add", "https://me:pw@localhost/a.wasm"], "password"),
        (&["add", "https:///me:pw@localhost/a.wasm"], "password"),
        (&["remove", "calc"], "enabled = false"),
        (&["remove", "dropped"], "dropped.wasm"),
        (&["remove", "olf"], "Did you mean `old`"),
    ] {
        assert_contains!(home.run(args).err(), cause);
        assert_eq!(home.read(CONFIG), config);
    }
    fs::set_permissions(home.path(CONFIG), fs::Permissions::from_mode(0o444)).unwrap();
    assert_contains!(home.run(&["add", "hello.wasm"]).err(), "read-only");
    assert!(!stored(&home, "hello").exists());

    let inline = "plugins = { x = { source = 'x' }, calc = { enabled = false } }";
    home.write("inline.toml", inline);
    for command in [["add", "hello.wasm"], ["remove", "x"]] {
        assert_contains!(
            home.run(&[&command[..], &["--config", "inline.toml"]].concat()).err(),
            "by hand"
        );
        assert_eq!(home.read("inline.toml"), inline);
    }
}

#[test]
fn replacing_keeps_the_settings_and_drops_the_old_copy() {
    let home = with_download();
    let probe = fixture("probe").display().to_string();
    home.config("[plugins.x]\nsource = 'old.wasm' # why\ntimeout = '5s'\n");
    home.run(&["add", "hello.wasm", "--name", "x", "--replace"]).ok();
    home.run(&["add", &probe, "--name", "x", "--replace"]).ok();
    let pin = digest("probe");
    let expected =
        format!("[plugins.x]\nsource = \"{probe}\" # why\nsha256 = \"{pin}\"\ntimeout = '5s'\n");
    assert_eq!(home.read(CONFIG), expected);
    assert!(stored(&home, "probe").exists() && !stored(&home, "hello").exists());
}

#[test]
fn adds_at_the_same_time_all_land() {
    let home = with_download();
    let names = ["a", "b", "c", "d", "e", "f"];
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| home.run(&["add", "hello.wasm", "--name", name]).ok());
        }
    });
    let config: toml::Table = home.read(CONFIG).parse().unwrap();
    assert_eq!(config["plugins"].as_table().unwrap().len(), names.len());
    home.run(&["remove", "a"]).ok();
    assert!(stored(&home, "hello").exists());
}

#[test]
fn no_grant_reaches_the_store() {
    let home = Home::new();
    home.run(&["add", fixture("probe").to_str().unwrap(), "--write", "."]).ok();
    let mut client = home.serve(&[]);
    client.call("probe__write", json!({ "path": home.path("note"), "text": "x" })).ok();
    for path in [stored(&home, "probe"), stored(&home, "hello")] {
        client.call("probe__write", json!({ "path": path, "text": "x" })).err();
    }
}
