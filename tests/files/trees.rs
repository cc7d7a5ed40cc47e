//! `copy` and `delete`. Moving between disks needs a mount, so `extended/test_disks.py` has that.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::{Project, private_key};
use crate::assert_contains;
use crate::harness::{Home, ToolResult, json};

impl Project {
    fn delete(&mut self, path: &str) -> ToolResult {
        self.fs("delete", json!({ "path": path, "recursive": true }))
    }

    fn copy(&mut self, from: &str, to: impl AsRef<Path>) -> ToolResult {
        self.fs("copy", json!({ "from": from, "to": to.as_ref() }))
    }

    /// The folder `d`, with one of each kind of entry.
    fn put_folder(&self) {
        let set_mode =
            |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        set_mode(self.put("d/run", "#!/bin/sh"), 0o700);
        self.put("d/private/ca.pem", "-----BEGIN CERTIFICATE-----");
        self.put("d/private/data", b"\0\xff");
        set_mode(self.path("d/private"), 0o700);
        fs::create_dir(self.path("d/empty")).unwrap();
        self.put("outside", "outside");
        self.link("d/private/up", "../../outside");
        self.link("d/dangling", "/nowhere");
    }
}

/// The mode and the contents of each entry, by its path from `top`.
fn describe(top: &Path) -> BTreeMap<String, (u32, Vec<u8>)> {
    let found = top.symlink_metadata().unwrap();
    let contents = match fs::read_link(top) {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) => fs::read(top).unwrap_or_default(),
    };
    let mut all = BTreeMap::from([(String::new(), (found.mode(), contents))]);
    for entry in found.is_dir().then(|| top.read_dir().unwrap()).into_iter().flatten().flatten() {
        let inner = describe(&entry.path()).into_iter();
        all.extend(inner.map(|(path, it)| (format!("/{}{path}", entry.file_name().display()), it)));
    }
    all
}

#[test]
fn a_deleted_file_or_link_comes_back() {
    let mut project = Project::new();
    project.put("d/a", "a");
    project.link("link", "d");
    assert_contains!(project.delete("link/").err(), "last slash");
    assert_contains!(project.delete("link").ok(), "not its target");
    assert_contains!(project.fs("delete", json!({ "path": "d/a" })).ok(), "(1 byte)");
    assert!(project.names(".") == ["d"] && project.names("d").is_empty());
    project.undo(&["link"]).ok();
    project.undo(&["d/a"]).ok();
    assert_eq!(project.bytes("link/a"), b"a");
}

#[test]
fn a_deleted_file_comes_back_with_its_time() {
    let mut project = Project::new();
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    for name in ["d/a", "d/b"] {
        File::open(project.put(name, "x")).unwrap().set_modified(time).unwrap();
    }
    // A file with another name is copied into the store, and not linked.
    fs::hard_link(project.path("d/b"), project.path("twin")).unwrap();
    project.delete("d").ok();
    project.undo(&["d"]).ok();
    for name in ["d/a", "d/b"] {
        assert_eq!(project.path(name).metadata().unwrap().modified().unwrap(), time);
    }
}

#[test]
fn a_folder_needs_recursive_and_comes_back_as_it_was() {
    let mut project = Project::new();
    project.put_folder();
    fs::hard_link(project.path("d/run"), project.path("d/twin")).unwrap();
    let before = describe(&project.path(""));
    assert_contains!(project.fs("delete", json!({ "path": "d/empty" })).err(), "recursive=true");
    assert!(project.delete("d/").ok().ends_with("(6 files in 3 folders, 47 bytes)."));
    assert_eq!(project.names("."), ["outside"]);
    project.undo(&["d"]).ok();
    assert_eq!(describe(&project.path("")), before);
    assert_contains!(project.undo(&["d"]).err(), "is back");
}

#[test]
fn a_folder_comes_back_without_what_was_deleted_from_it_earlier() {
    let mut project = Project::new();
    for name in ["d/old", "d/new"] {
        project.put(name, name);
    }
    project.delete("d/old").ok();
    project.delete("d").ok();
    project.undo(&["d"]).ok();
    assert_eq!(project.names("d"), ["new"]);
    project.undo(&["d"]).ok();
    assert_eq!(project.names("d"), ["new", "old"]);
}

#[test]
fn a_folder_is_refused_whole_for_anything_that_cannot_go() {
    let mut project = Project::with(
        "write = ['~/project']\nread = ['~/project', '~/project/7/sub/docs']\nhide = ['plans']",
    );
    let key = private_key("Needle");
    let cases = [
        (".env", "A=1", "has a hidden entry"),
        ("plans", "", "has a hidden entry"),
        ("deploy", &key, "holds a private key"),
        (".git/HEAD", "", "is read-only"),
        (".bashrc", "", "is read-only"),
        ("frozen", "", "marked read-only"),
        ("open", "", "open for writing"),
        ("docs/a", "", "leads to a granted folder"),
    ];
    for (index, (name, contents, cause)) in cases.into_iter().enumerate() {
        if name == "open" && !cfg!(target_os = "linux") {
            continue;
        }
        ["a", "sub/a", "z"].iter().for_each(|it| drop(project.put(format!("{index}/{it}"), it)));
        let path = project.put(format!("{index}/sub/{name}"), contents);
        let _writer = (name == "open").then(|| File::options().append(true).open(&path).unwrap());
        if name == "frozen" {
            fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
        }
        let before = describe(&project.path(""));
        let refusal = project.delete(&index.to_string()).err();
        assert_contains!(refusal, cause);
        assert!(!refusal.contains("plans"));
        assert_eq!(describe(&project.path("")), before);
    }
    assert_eq!(project.undo(&["--list"]).ok(), "Nothing is kept.\n");
}

#[test]
fn delete_takes_only_a_name_in_a_writable_folder() {
    let mut project = Project::new();
    project.put("d/a", "a");
    project.put(".env", "a");
    project.home.write("elsewhere/a", "a");
    project.link("out", "../elsewhere");
    let (top, before) = (project.path("").display().to_string(), describe(&project.path("")));
    for (path, cause) in [
        ("", "must end in the name"),
        (".", "must end in the name"),
        ("d/..", "must end in the name"),
        (&top, "granted folder"),
        ("d/*", "no such file"),
        (".env", "is hidden"),
        ("../elsewhere", "outside"),
        ("out/a", "outside"),
    ] {
        assert_contains!(project.delete(path).err(), cause);
    }
    assert_eq!((describe(&project.path("")), project.bytes("out/a")), (before, b"a".into()));
}

#[test]
fn a_folder_that_undo_cannot_hold_is_refused_whole() {
    let mut project = Project::with_undo("max_size = '1MB'");
    ["d/a", "d/b", "d/c"].iter().for_each(|name| drop(project.put(name, "x".repeat(400_000))));
    assert_contains!(project.delete("d").err(), "`max_size");
    assert_eq!(project.names("d"), ["a", "b", "c"]);
}

#[test]
fn a_folder_that_fills_the_store_comes_back_whole() {
    let mut project = Project::with_undo("max_size = '1MiB'");
    (0..250).for_each(|n| drop(project.put(format!("d/{n}"), "x")));
    project.put("older", "x".repeat(500_000));
    project.delete("older").ok();
    project.delete("d").ok();
    project.undo(&["d"]).ok();
    assert_eq!(project.names("d").len(), 250);
}

#[test]
fn a_copy_keeps_contents_modes_and_links_and_can_be_undone() {
    let mut project = Project::new();
    project.put_folder();
    assert_contains!(project.copy("d", "e").ok(), "5 files in 3 folders");
    let original = describe(&project.path("d"));
    assert_eq!(describe(&project.path("e")), original);
    assert_contains!(project.undo(&["e"]).ok(), "Removed", "fs__copy");
    assert_eq!(project.names("."), ["d", "outside"]);
    project.undo(&["e"]).ok();
    assert_eq!(describe(&project.path("e")), original);

    // A link that is named itself stands for its file.
    project.copy("d/private/up", "new/file").ok();
    assert!(!project.path("new/file").is_symlink() && project.bytes("new/file") == b"outside");
    project.undo(&["new/file"]).ok();
    assert!(project.names("new").is_empty());
}

#[test]
fn a_copy_replaces_nothing_and_keeps_the_rules() {
    let mut project =
        Project::with("write = ['~/project']\nread = ['~/project', '~/docs']\nreveal = ['shown']");
    project.home.write("docs/a", "a");
    project.put("file", "a");
    project.put("app/.env", "A=1");
    project.put("keys/deploy", private_key("Needle"));
    project.put("log", "x\n".repeat(100_000) + &private_key("Needle"));
    project.put("repository/.git/HEAD", "");
    project.put("settings/fish/config.fish", "");
    fs::create_dir_all(project.path("linked")).unwrap();
    project.link("linked/fish", "../settings/fish");
    fs::create_dir(project.path("twins")).unwrap();
    fs::hard_link(project.path("app/.env"), project.path("twins/plain")).unwrap();
    project.link("alias", "app/.env");
    let before = describe(&project.path(""));
    for (from, to, cause) in [
        ("file", "log", "never replaces"),
        ("file", "app", "never replaces"),
        ("file", "new/", "new name"),
        ("file", "", "both `from` and `to`"),
        ("settings", "settings/fish/../inner", "into itself"),
        ("absent", "new/x", "no such file"),
        ("settings", "settings/fish/inner", "into itself"),
        ("settings", "./settings/inner", "into itself"),
        ("file", "../docs/b", "reading only"),
        ("file", "../b", "outside"),
        ("file", "new/.bashrc", "is read-only"),
        ("file", "new/.env", "is hidden"),
        ("app/.env", "new/x", "is hidden"),
        ("alias", "new/x", "is hidden"),
        ("app", "new/x", "has a hidden entry"),
        ("twins", "new/x", "is hidden"),
        ("keys", "new/x", "holds a private key"),
        ("log", "shown", "holds a private key"),
        ("repository", "new/x", "is read-only"),
        ("settings", ".config", "is read-only"),
        ("linked", "new/.config", "is read-only"),
    ] {
        assert_contains!(project.copy(from, to).err(), cause);
        assert_eq!(describe(&project.path("")), before, "{from} to {to}");
    }
    project.copy(&project.home.path("docs").display().to_string(), project.path("docs")).ok();
    assert_eq!(project.bytes("docs/a"), b"a");
    project.copy("docs", "docs/../beside").ok();
}

#[test]
fn a_file_is_copied_whole_within_little_memory() {
    let mut project = Project::with("write = ['~/project']\nmemory = '16MiB'");
    let bytes: Vec<_> = (0..5_000_000u64).flat_map(u64::to_le_bytes).collect();
    project.put("a", &bytes);
    project.copy("a", "b").ok();
    assert!(project.bytes("b") == bytes);
}

#[test]
fn a_draft_folder_goes_once_nobody_holds_it() {
    let mut project = Project::new();
    let draft = "d/.toolcrib-draft-0123456789abcdef";
    project.put(format!("{draft}/copy/a"), "half");
    let lock = File::open(project.put(format!("{draft}/lock"), "\n")).unwrap();
    lock.lock().unwrap();
    assert_contains!(project.delete("d").err(), "Another call is saving");
    assert_contains!(project.copy("d", "e").ok(), "0 files in 1 folder");
    lock.unlock().unwrap();
    project.copy("e", "d/e").ok();
    assert_eq!(project.names("d"), ["e"]);
}

#[test]
fn copy_and_delete_are_as_guarded_as_the_older_tools_unless_they_are_set() {
    for (tools, copy, delete) in [
        ("cat = 'off'", "on", "on"),
        ("write = 'ask'", "ask", "ask"),
        ("fs__edit = 'off'", "off", "off"),
        ("write = 'ask', move = 'off'", "off", "off"),
        ("'*' = 'on', edit = 'ask'", "ask", "ask"),
        ("'*' = 'off', write = 'on', edit = 'on', move = 'on'", "off", "off"),
        ("wirte = 'ask'", "not", "not"),
        ("wirte = 'ask', copy = 'on'", "on", "not"),
        ("write = 'off', copy = 'on', fs__delete = 'ask'", "on", "ask"),
    ] {
        let home = Home::new();
        home.write("project/a", "a");
        home.config(format!("[plugins.fs]\nwrite = ['~/project']\ntools = {{ {tools} }}"));
        let report = home.run(&["check"]).stdout;
        let mode = |tool| report.split(tool).nth(1).unwrap().split_whitespace().next().unwrap();
        assert_eq!([mode("tool fs__copy"), mode("tool fs__delete")], [copy, delete], "{tools}");
        home.run(&["call", "fs__copy", "from=a", "to=b"]);
        home.run(&["call", "fs__delete", "path=a"]);
        let exist = ["project/a", "project/b"].map(|path| home.path(path).exists());
        assert_eq!(exist, [delete != "on", copy == "on"], "{tools}");
    }
}

#[test]
fn of_two_servers_that_copy_to_one_path_one_is_refused() {
    let mut project = Project::new();
    ["0", "1"].iter().for_each(|name| drop(project.put(format!("{name}/a"), name)));
    let copy =
        |server: usize, call| json!({ "from": server.to_string(), "to": format!("to/{call}") });
    fs::create_dir(project.path("to")).unwrap();
    for (call, results) in project.race(40, "fs__copy", copy).iter().enumerate() {
        let winner = usize::from(project.bytes(&format!("to/{call}/a")) == b"1");
        results[winner].ok();
        assert_contains!(results[1 - winner].err(), "already exists");
    }
}
