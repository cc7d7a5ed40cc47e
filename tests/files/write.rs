//! `write` and `move`, and what every save keeps.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use super::{Project, SHIFT_JIS, utf16be, utf16le};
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
    project.raw("preopens").ok();
    project.cat("a").ok();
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
        ("b", "new/.bashrc", "is read-only"),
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

#[test]
fn overwriting_keeps_the_encoding_the_mark_and_the_line_endings() {
    let mut project = Project::new();
    let cases: [(Vec<u8>, Vec<u8>); 6] = [
        (b"a\r\nb\r\n".into(), "é\r\ny\r\n".into()),
        (b"a\rb\r".into(), "é\ry\r".into()),
        (b"a\nb\n".into(), "é\ny\n".into()),
        ("\u{feff}a\n".into(), "\u{feff}é\ny\n".into()),
        (utf16le("\u{feff}a\r\n"), utf16le("\u{feff}é\r\ny\r\n")),
        (utf16be("\u{feff}a\n"), utf16be("\u{feff}é\ny\n")),
    ];
    for (before, after) in cases {
        project.put("a", before);
        project.fs("write", json!({ "path": "a", "content": "é\ny\n", "overwrite": true })).ok();
        assert_eq!(project.bytes("a"), after);
    }
}

#[test]
fn overwriting_never_guesses_an_encoding() {
    let mut project = Project::new();
    project.put("a", [SHIFT_JIS, b"\r\n"].concat());
    let mut write = |content: &str, encoding: &str| {
        project.fs(
            "write",
            json!({ "path": "a", "content": content, "overwrite": true, "encoding": encoding }),
        )
    };
    assert_contains!(write("x", "").err(), "Pass its `encoding`");
    assert_contains!(write("😀", "shift_jis").err(), "can't store");
    assert_contains!(write("\n日本語", "shift_jis").ok(), "Shift_JIS, CRLF");
    assert_contains!(write("x", "utf-8").err(), "convert=true");
    assert_eq!(project.bytes("a"), [b"\r\n", SHIFT_JIS].concat());
    let converted = json!({ "path": "a", "content": "é\n", "overwrite": true, "convert": true });
    project.fs("write", converted).ok();
    assert_eq!(project.bytes("a"), "é\n".as_bytes());
}

/// An ACL as Linux stores it: the owner, user 4242, a group with no rights, the mask and the others.
#[cfg(target_os = "linux")]
fn acl() -> Vec<u8> {
    let entries = [
        (1u16, 6u16, u32::MAX),
        (2, 6, 4242),
        (4, 0, u32::MAX),
        (16, 6, u32::MAX),
        (32, 0, u32::MAX),
    ];
    let bytes = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    2u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(bytes)).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn every_save_keeps_the_owner_the_acl_the_attributes_and_the_hard_links() {
    use std::os::unix::fs::{MetadataExt, chown};

    let mut project = Project::new();
    let paths = ["single", "linked", "bare"].map(|name| project.put(name, "0"));
    fs::hard_link(&paths[1], project.path("twin")).unwrap();
    for path in &paths[..2] {
        xattr::set(path, "system.posix_acl_access", &acl()).unwrap();
        xattr::set(path, "user.tag", b"red").unwrap();
        // Only root can, and for others the owner has to stay their own.
        let _ = chown(path, Some(4243), Some(4244));
    }
    // A new file would inherit this.
    xattr::set(project.path(""), "system.posix_acl_default", &acl()).unwrap();
    let describe = |path: &Path| {
        let (found, names) = (path.metadata().unwrap(), ["system.posix_acl_access", "user.tag"]);
        (
            found.mode(),
            found.uid(),
            found.gid(),
            found.nlink(),
            names.map(|it| xattr::get(path, it).unwrap()),
        )
    };
    for (name, path) in ["single", "linked", "bare"].into_iter().zip(&paths) {
        let before = describe(path);
        project.fs("edit", json!({ "path": name, "old": "0", "new": "1" })).ok();
        project.fs("write", json!({ "path": name, "content": "2", "overwrite": true })).ok();
        project.raw(&format!("write {name} 3; write new 4; rename new {name}")).ok();
        assert_eq!((project.bytes(name), describe(path)), (b"4".into(), before.clone()), "{name}");
        project.home.run(&["undo", path.to_str().unwrap()]).ok();
        assert_eq!((project.bytes(name), describe(path)), (b"2".into(), before), "{name}");
    }
    assert_eq!((project.bytes("twin"), project.names(".").len()), (b"2".into(), 4));
}

#[test]
#[cfg(target_os = "linux")]
fn a_copy_gives_the_group_no_more_than_the_originals_acl_does() {
    let mut project = Project::new();
    xattr::set(project.put("a", "a"), "system.posix_acl_access", &acl()).unwrap();
    project.fs("copy", json!({ "from": "a", "to": "b" })).ok();
    assert_eq!(xattr::get(project.path("b"), "system.posix_acl_access").unwrap(), Some(acl()));
}

#[test]
fn a_plain_write_that_runs_out_of_room_leaves_the_file_as_it_was() {
    let (mut project, id) = save_past_a_size_limit("");
    project.client.finish_call(id).err();
    project.raw(&format!("write a {}", "x".repeat(200_000))).err();
    assert_eq!(project.bytes("a"), b"whole");
}

#[test]
fn a_plain_write_that_is_killed_can_be_undone() {
    let mut project = Project::new();
    project.put("a", "whole");
    project.start_raw("write a half; await never");
    project.client.wait_for_log("waiting");
    project.client.child.kill().unwrap();
    project.home.run(&["undo", "project/a"]).ok();
    assert_eq!(project.bytes("a"), b"whole");
}
