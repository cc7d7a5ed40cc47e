//! `write` and `move`, and what every save keeps.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use super::Project;
use crate::assert_contains;
use crate::harness::{Client, Era, Home, json};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn write_makes_parents_and_replaces_only_when_told() {
    let mut project = Project::new();
    project.fs("write", json!({ "path": "a/b/c.txt", "content": "one\r\n" })).ok();
    assert_eq!(mode(&project.path("a/b/c.txt")), mode(&project.put("usual", "")));
    let refusal = project.fs("write", json!({ "path": "a/b/c.txt", "content": "two" }));
    assert_contains!(refusal.err(), "overwrite=true");
    assert_eq!(project.bytes("a/b/c.txt"), b"one\r\n");
    project.fs("write", json!({ "path": "a/b/c.txt", "content": "", "overwrite": true })).ok();
    assert_eq!(project.bytes("a/b/c.txt"), b"");
    assert_eq!(project.names("a/b"), ["c.txt"]);
}

#[test]
fn a_refused_write_leaves_nothing_behind() {
    let mut project = Project::new();
    let too_long = format!("new/{}", "x".repeat(300));
    for (path, cause) in [
        ("new/deep/.env", "is hidden"),
        ("new/.git/hooks/x", "is read-only"),
        ("../new/x", "outside"),
        ("new/", "file's name"),
        (".", "folder"),
        (&too_long, "too long"),
    ] {
        assert_contains!(project.fs("write", json!({ "path": path, "content": "x" })).err(), cause);
    }
    assert_eq!(project.names("."), [""; 0]);
}

#[test]
fn saving_keeps_the_mode_and_leaves_a_link_a_link() {
    let mut project = Project::new();
    let script = project.put("bin/run", "old");
    fs::set_permissions(&script, Permissions::from_mode(0o750)).unwrap();
    project.link("bin/near", "run");
    project.link("far", project.path("bin/near"));
    project.fs("edit", json!({ "path": "far", "old": "old", "new": "edited" })).ok();
    assert_eq!((project.bytes("bin/run"), mode(&script)), (b"edited".into(), 0o750));
    project.fs("write", json!({ "path": "far", "content": "written", "overwrite": true })).ok();
    assert_eq!((project.bytes("bin/run"), mode(&script)), (b"written".into(), 0o750));
    assert!(project.path("far").is_symlink() && project.path("bin/near").is_symlink());
    project.raw("write draft raw; rename draft bin/run").ok();
    assert_eq!((project.bytes("bin/run"), mode(&script)), (b"raw".into(), 0o750));
}

/// Starts a save that passes the system's limit on file size, which by default kills the process.
fn save_past_a_size_limit(on_limit: &str) -> (Project, u64) {
    let mut project = Project::new();
    project.put("a", "whole");
    // Waits until the plugins are in the cache.
    project.client.tools();
    project.client.close();
    let mut command = project.home.program("sh");
    let script = format!("trap '{on_limit}' XFSZ; ulimit -c 0; ulimit -f 64; exec \"$0\"");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_toolcrib")]);
    project.client = Client::spawn(command).open(Era::Old, json!({}));
    assert_eq!(project.cat("a").ok(), "whole");
    let arguments = json!({ "path": "a", "content": "x".repeat(200_000), "overwrite": true });
    let id = project.client.start_call("fs__write", arguments);
    (project, id)
}

#[test]
fn running_out_of_room_leaves_the_file_whole() {
    let (mut project, id) = save_past_a_size_limit("");
    assert_contains!(project.client.finish_call(id).err(), "limit was reached");
    assert_eq!((project.bytes("a"), project.names(".")), (b"whole".into(), vec!["a".into()]));
}

#[test]
fn a_kill_in_the_middle_leaves_the_file_whole_and_its_draft_private() {
    let (mut project, _) = save_past_a_size_limit("-");
    assert!(project.client.child.wait().unwrap().signal().is_some());
    assert_eq!(project.bytes("a"), b"whole");
    assert_eq!(mode(&project.path(&project.names(".")[0])), 0o600);
}

#[test]
fn move_never_replaces() {
    let mut project = Project::new();
    project.put("a/file", "a");
    project.put("b", "b");
    project.link("dangling", "nowhere");
    for (from, to, cause) in [
        ("b", "a/file", "never replaces"),
        ("b", "a", "never replaces"),
        ("b", "dangling", "never replaces"),
        ("a", "a/new/inner", "into itself"),
        ("absent", "new/x", "no such file"),
        ("b", "new/.mcp.json", "is read-only"),
        ("b", "../b", "outside"),
        ("b", "new/", "new name"),
    ] {
        assert_contains!(project.fs("move", json!({ "from": from, "to": to })).err(), cause);
    }
    assert_eq!(project.names("."), ["a", "b", "dangling"]);
    project.fs("move", json!({ "from": "a/", "to": "x/y/z/" })).ok();
    project.fs("move", json!({ "from": "dangling", "to": "x/link" })).ok();
    assert_eq!(project.bytes("x/y/z/file"), b"a");
    assert!(project.path("x/link").is_symlink());
}

#[test]
fn a_path_that_is_not_plain_makes_no_stray_folders() {
    let mut project = Project::new();
    let url = format!("file://{}", project.path("a").display());
    for (path, cause) in [
        (&*url, "plain path"),
        ("$HOME/a", "isn't expanded"),
        ("new/.", "file's name"),
        ("new/../a", "no such file or folder"),
    ] {
        assert_contains!(project.fs("write", json!({ "path": path, "content": "" })).err(), cause);
    }
    assert!(project.names(".").is_empty());
}

#[test]
fn nothing_can_be_given_a_drafts_name() {
    let home = Home::new();
    home.write("out/a.txt", "kept");
    let mut client = home.serve(&["--write", "out"]);
    let name = ".toolcrib-draft-0123456789abcdef";
    let moved = client.call("fs__move", json!({ "from": "a.txt", "to": name }));
    let written = client.call("fs__write", json!({ "path": name, "content": "x" }));
    assert!([moved, written].iter().all(|result| result.err().contains("kept for drafts")));
    assert_eq!(home.read("out/a.txt"), "kept");
}
