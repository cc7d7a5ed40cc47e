//! Which folders a plugin reaches, and how paths are read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::Project;
use crate::assert_contains;
use crate::harness::{Client, Era, Home, json};

#[test]
fn relative_paths_start_in_the_first_folder_wherever_the_server_starts() {
    let home = Home::new();
    home.write("my docs/a.txt", "first");
    let second = home.write("other/a.txt", "second");
    let (docs, other) = (home.path("my docs"), home.path("other"));
    let mut command = home.command(&[]);
    command.arg("--read").arg(&docs).arg("--read").arg(&other).current_dir("/");
    let mut client = Client::spawn(command).open(Era::Old, json!({}));
    assert_eq!(client.call("fs__cat", json!({ "path": "a.txt" })).ok(), "first");
    assert_eq!(client.call("fs__cat", json!({ "path": second })).ok(), "second");
    assert_eq!(client.call("fs__cat", json!({ "path": "../other/a.txt" })).ok(), "second");
    let listing = client.call("fs__ls", json!({ "path": "." })).ok();
    assert_contains!(listing, docs.display(), other.display(), "file 5 ");
}

#[test]
fn a_path_outside_is_refused_naming_the_granted_folders() {
    let mut project = Project::new();
    let outside = project.home.write("project2/x", "secret");
    // Not to be mistaken for the same names beneath the grant.
    project.put(outside.strip_prefix("/").unwrap(), "decoy");
    project.link("out", "../project2");
    project.link("out-absolute", &outside);
    let granted = format!("granted folders: {}.", project.home.path("project").display());
    let spellings = [project.path("../project2/x"), "out/x".into(), "out-absolute".into()];
    for path in spellings.into_iter().chain([outside, "../missing/x".into(), "..".into()]) {
        assert_contains!(project.cat(&path).err(), granted, "`read = [", "[plugins.fs]");
    }
}

#[test]
fn links_that_stay_inside_work() {
    let mut project = Project::new();
    let file = project.put("a/b/c.txt", "inside");
    project.link("absolute", &file);
    project.link("deep", "a/b");
    project.link("round", "../project/deep/../b/c.txt");
    project.link("loop", "loop");
    for path in ["absolute", "deep/c.txt", "round"] {
        assert_eq!(project.cat(path).ok(), "inside");
    }
    assert_contains!(project.cat("loop").err(), "loop");
}

#[test]
fn a_folder_granted_through_a_link_works_by_both_paths() {
    let home = Home::new();
    let real = home.write("real/a.txt", "here");
    home.write("real/private/b.txt", "secret");
    std::os::unix::fs::symlink("real", home.path("alias")).unwrap();
    let hide = home.path("alias/private");
    let mut project = Project::in_home(home, &format!("read = ['~/alias']\nhide = [{hide:?}]"));
    for path in [real, project.home.path("alias/a.txt"), "a.txt".into()] {
        assert_eq!(project.cat(path).ok(), "here");
    }
    assert_contains!(project.cat("private/b.txt").err(), "hidden");
}

#[test]
fn grants_nest() {
    let grants = "read = ['~/project', '~/project/out/kept']\nwrite = ['~/project/out']";
    let mut project = Project::with(grants);
    project.put("a", "a");
    project.put("out/kept/b", "b");
    assert_eq!(project.raw("write out/new x; read out/new; read out/kept/b").ok(), "done\nx\nb");
    let changes = ["write a x", "write out/../new x", "rename a out/a", "link a out/a"];
    project.refuses(&changes, "reading only");
    project
        .refuses(&["write out/kept/b x", "cd out; unlink kept/b", "mkdir out/KEPT"], "`write = [");
    project.refuses(&["rename out/kept out/free"], "reading only");
    assert_eq!(project.names("out"), ["kept", "new"]);
}

#[test]
fn a_missing_folder_is_named_and_works_once_it_exists() {
    let mut project = Project::with("read = ['~/later', '~/project']");
    project.put("a.txt", "a");
    project.client.wait_for_log(project.home.path("later").to_str().unwrap());
    assert_eq!(project.cat("a.txt").ok(), "a");
    let later = project.home.write("later/b.txt", "b");
    assert_eq!(project.cat(later).ok(), "b");
}

#[test]
fn a_clients_roots_change_nothing() {
    let home = Home::new();
    home.write("project/a.txt", "a");
    let other = home.write("other/b.txt", "b");
    let roots = json!({ "roots": { "listChanged": true } });
    let mut client = Client::spawn(home.command(&["--read", "project"])).open(Era::Old, roots);
    client.notify("notifications/roots/list_changed", json!({}));
    assert_contains!(client.call("fs__cat", json!({ "path": other })).err(), "outside");
    assert_eq!(client.call("fs__cat", json!({ "path": "a.txt" })).ok(), "a");
    client.close();
    assert!(client.unread.iter().all(|message| message["method"] != "roots/list"));
}

#[test]
fn grants_follow_a_reload() {
    let mut project = Project::new();
    project.put("a.txt", "a");
    assert_eq!(project.cat("a.txt").ok(), "a");
    let draft = project.home.write("draft", "[plugins.fs]\nread = ['~/project']\nhide = ['a.*']");
    fs::rename(draft, project.home.path("config/toolcrib/config.toml")).unwrap();
    project.client.next("notifications/tools/list_changed");
    assert_contains!(project.cat("a.txt").err(), "hidden");
    project.client.not_served("fs__write");
    project.refuses(&["read a.txt"], "No folder is granted to raw");
}

#[test]
fn a_name_is_found_in_either_unicode_form() {
    let mut project = Project::new();
    project.put("cafe\u{301}/re\u{301}sume\u{301}.txt", "decomposed");
    project.put("\u{e9}t\u{e9}", "composed");
    assert_eq!(project.cat("caf\u{e9}/r\u{e9}sum\u{e9}.txt").ok(), "decomposed");
    assert_eq!(project.cat("e\u{301}te\u{301}").ok(), "composed");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_leaves_the_rest_listed() {
    let mut project = Project::new();
    project.put("a", "needle");
    project.put(OsStr::from_bytes(b"b\xff"), "needle");
    project.put("c", "needle");
    assert_contains!(project.fs("ls", json!({})).ok(), "Z a\n", "not UTF-8", "Z c");
    let found = project.fs("grep", json!({ "pattern": "needle" })).ok();
    assert_contains!(found, "a:1:", "c:1:", "1 unreadable");
    let through_libc = project.client.call("raw__log", json!({ "folder": ".", "text": "" }));
    assert_eq!(through_libc.ok(), "a b\u{fffd} c log");
}

#[test]
fn ordinary_code_works_with_relative_and_absolute_paths() {
    let mut project = Project::new();
    // `usr` is at the top of the host's disk too.
    for folder in [project.path("usr/new"), "usr/new".into()] {
        let arguments = json!({ "folder": folder, "text": "line\n" });
        assert_eq!(project.client.call("raw__log", arguments).ok(), "log");
    }
    assert_eq!(project.bytes("usr/new/log"), b"line\nline\n");
    assert_eq!(
        project.raw("preopens").ok(),
        format!("{} .", project.home.path("project").display())
    );
}

#[test]
fn a_new_folder_outside_the_grant_is_not_made_inside_it() {
    let mut project = Project::new();
    let outside = project.home.path("outside");
    let refusal = project.client.call("raw__log", json!({ "folder": outside, "text": "" })).err();
    assert_contains!(refusal, "outside the granted folders");
    project.client.call("raw__log", json!({ "folder": "made-here/new", "text": "" })).ok();
    assert_eq!(project.names("."), ["made-here"]);
}

#[test]
fn code_that_enters_its_working_directory_has_exact_paths() {
    let mut project = Project::new();
    let outside = project.home.path("outside");
    let decoy = project.put(outside.strip_prefix("/").unwrap().join("log"), "decoy");
    let mut log = |folder: &str| {
        let arguments = json!({ "folder": folder, "text": "line", "change_folder": true });
        project.client.call("raw__log", arguments)
    };
    assert_contains!(log(outside.to_str().unwrap()).err(), "outside the granted folders");
    assert_eq!(log("usr/new").ok(), "log");
    assert_eq!(project.bytes("usr/new/log"), b"line");
    assert_eq!(fs::read(decoy).unwrap(), b"decoy");
}

#[test]
fn ordinary_code_is_told_why_a_path_is_refused() {
    let home = Home::with("probe", "[plugins.probe]\nwrite = ['~/project']");
    home.write("project/a.txt", "a");
    let outside = home.write("outside.txt", "secret");
    let mut client = home.serve(&[]);
    let refusal = client.call("probe__read", json!({ "path": outside })).err();
    assert_contains!(refusal, "is outside the granted folders", "[plugins.probe]");
    let refusal = client.call("probe__write_secretly", json!({ "path": "a.txt", "text": "b" }));
    assert_contains!(refusal.err(), "declares read-only");
    assert_eq!(client.call("probe__read", json!({ "path": "a.txt" })).ok(), "a");
}

#[test]
fn a_bad_pattern_is_a_config_error() {
    let home = Home::new();
    home.config("[plugins.fs]\nread = ['~']\nhide = ['secret[']");
    assert_contains!(home.run(&["list"]).err(), "config.toml", "secret[", "unclosed");
    let deep = "{a,b".repeat(100) + &"}".repeat(100);
    home.config(format!("[plugins.fs]\nread = ['~']\nhide = ['{deep}']"));
    assert_contains!(home.run(&["list"]).err(), "config.toml", "is no pattern");
}

#[test]
fn the_reading_tools_take_little_context() {
    let mut tools = Project::with("read = ['~/project']").client.tools();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("fs__"));
    let size = json!(tools).to_string().len();
    assert!(tools.len() == 4 && size < 3300, "{} tools in {size} characters", tools.len());
}
