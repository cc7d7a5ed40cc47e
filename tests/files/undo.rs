//! `toolcrib undo`, and what is kept for it.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::Project;
use crate::assert_contains;
use crate::harness::{Ran, json};

const STORE: &str = ".local/state/toolcrib/undo";

impl Project {
    pub(super) fn undo(&self, args: &[&str]) -> Ran {
        Ran::of(self.home.command(&[&["undo"], args].concat()).current_dir(self.path("")))
    }

    fn overwrite(&mut self, path: &str, content: &str) -> crate::harness::ToolResult {
        self.fs("write", json!({ "path": path, "content": content, "overwrite": true }))
    }

    /// The tool, the change and the file's name, for each row of the list.
    fn kept(&self, args: &[&str]) -> Vec<String> {
        let row = |line: &str| {
            let cells: Vec<_> = line.split("  ").filter(|cell| !cell.is_empty()).collect();
            format!("{} {} {}", cells[1], cells[2].trim(), line.rsplit('/').next().unwrap())
        };
        self.undo(&[&["--list"], args].concat()).ok().lines().skip(1).map(row).collect()
    }

    pub(super) fn with_undo(settings: &str) -> Self {
        let project = Self::new();
        let config = project.home.read("config/toolcrib/config.toml");
        project.home.config(format!("{config}[undo]\n{settings}"));
        project
    }
}

#[test]
fn an_overwrite_can_be_undone_and_so_can_the_undo() {
    let mut project = Project::new();
    project.put("a", "mine");
    project.overwrite("a", "the model's").ok();
    assert_eq!(project.kept(&[]), ["fs__write replaced a"]);
    assert_contains!(project.undo(&["a"]).ok(), "Restored", "fs__write");
    assert_eq!(project.bytes("a"), b"mine");
    project.undo(&["a"]).ok();
    assert_eq!((project.bytes("a"), project.names(".")), (b"the model's".into(), vec!["a".into()]));
    assert_eq!(project.kept(&["a"])[..2], ["toolcrib undo replaced a"; 2]);
}

#[test]
fn every_way_to_destroy_a_file_keeps_it_once_for_the_call() {
    let mut project = Project::new();
    let scripts = [
        "write a x; write a y",
        "write-at a 1",
        "resize a 2",
        "truncate a",
        "unlink a",
        "unlink a; write a x",
        "write b x; rename b a; write c y; rename c a",
        "rename other a",
        "rename a a.bak; write a x; unlink a.bak",
        "symlink other link; rename link a",
    ];
    for (count, script) in scripts.into_iter().enumerate() {
        project.put("other", "other");
        let file = project.put("a", script);
        fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
        let before = project.kept(&[]).len();
        assert!(!project.raw(script).ok().contains("something else"), "{script}");
        assert_eq!(project.kept(&[]).len(), before + 1, "{count}: {script}");
        project.undo(&["a"]).ok();
        assert_eq!(project.bytes("a"), script.as_bytes());
        assert_eq!(file.symlink_metadata().unwrap().mode() & 0o777, 0o640, "{script}");
    }
}

#[test]
fn a_deleted_file_comes_back_with_its_folder_and_can_go_again() {
    let mut project = Project::new();
    project.put("folder/a", "a");
    project.link("link", "folder/a");
    project.raw("unlink link; unlink folder/a; rmdir folder").ok();
    assert_eq!(project.kept(&["folder"]), ["raw__run deleted a"]);
    project.undo(&["folder/a"]).ok();
    project.undo(&["link"]).ok();
    assert!(project.path("link").is_symlink() && project.bytes("link") == b"a");
    assert_contains!(project.undo(&["folder/a"]).ok(), "Removed");
    assert!(!project.path("folder/a").exists());
    project.undo(&["folder/a"]).ok();
    assert_eq!(project.bytes("folder/a"), b"a");
}

#[test]
fn a_deleted_folders_files_come_back_together() {
    let mut project = Project::new();
    ["d/a", "d/e/b", "d/c", "other"].iter().for_each(|path| drop(project.put(path, path)));
    project.raw("unlink d/a; unlink d/e/b; rmdir d/e; unlink d/c; unlink other").ok();
    project.put("d/c", "newer");
    assert_eq!(project.undo(&["d"]).ok().lines().count(), 2);
    assert_eq!(
        ["d/a", "d/e/b", "d/c"].map(|it| project.bytes(it)),
        [&b"d/a"[..], b"d/e/b", b"newer"]
    );
    assert_eq!(project.names("."), ["d"]);
}

#[test]
fn undo_takes_the_last_change_by_any_spelling_and_keeps_a_newer_mode() {
    let mut project = Project::new();
    let file = project.put("e\u{301}", "old");
    project.link("link", "e\u{301}");
    project.raw("unlink link").ok();
    project.undo(&["link"]).ok();
    project.overwrite("link", "new").ok();
    fs::set_permissions(&file, Permissions::from_mode(0o700)).unwrap();
    project.undo(&["link"]).ok();
    assert_eq!(
        (project.bytes("link"), file.metadata().unwrap().mode() & 0o777),
        (b"old".into(), 0o700)
    );
    project.undo(&["\u{e9}"]).ok();
    assert_eq!(project.bytes("link"), b"new");
}

#[test]
fn an_earlier_version_is_reached_by_its_number_and_through_a_link() {
    let mut project = Project::new();
    project.put("a", "one");
    project.link("link", "a");
    ["two", "three"].into_iter().for_each(|text| drop(project.overwrite("link", text).ok()));
    assert_contains!(project.undo(&["link", "--back", "3"]).err(), "at most 2");
    project.undo(&["link", "--back", "2"]).ok();
    assert!(project.bytes("a") == b"one" && project.path("link").is_symlink());
    assert_contains!(project.undo(&["other"]).err(), "no version of", "--list");
}

#[test]
fn a_kept_version_does_not_change_with_the_files_other_names() {
    let mut project = Project::new();
    fs::hard_link(project.put("a", "old"), project.path("twin")).unwrap();
    project.raw("unlink a").ok();
    project.put("twin", "new");
    project.undo(&["a"]).ok();
    assert_eq!(project.bytes("a"), b"old");
}

#[test]
fn the_store_is_private_and_beyond_every_grant() {
    let mut project = Project::with("write = ['~/project', '~']\nreveal = ['*']");
    project.put("a", "old");
    project.overwrite("a", "new").ok();
    assert_eq!(project.home.path(STORE).metadata().unwrap().mode() & 0o777, 0o700);
    project.refuses(&[&format!("list ../{STORE}")], "No grant changes that");
    project.refuses(&["rename ../.local ../moved"], "can't be moved");
}

#[test]
fn a_server_that_lacks_the_shells_state_variable_is_undone_all_the_same() {
    let mut project = Project::with("write = ['~/project', '~']");
    project.put("a", "old");
    project.overwrite("a", "new").ok();
    let elsewhere = project.home.path("elsewhere").display().to_string();
    project.home.env.push(("XDG_STATE_HOME".into(), elsewhere));
    project.undo(&["a"]).ok();
    assert_eq!((project.bytes("a"), project.kept(&[]).len()), (b"old".into(), 2));
    let listing = project.home.run(&["call", "fs__ls", &format!("path=../{STORE}")]);
    assert_contains!(listing.err(), "No grant changes that");
}

#[test]
fn appending_and_moving_copy_nothing_and_too_large_a_change_is_refused() {
    let mut project = Project::new();
    let huge = project.put("logs/huge", "x\n".repeat(1 << 20));
    File::options().write(true).open(huge).unwrap().set_len(2 << 30).unwrap();
    project.raw("append logs/huge more; rename logs old; rename old/huge huge").ok();
    assert_eq!(project.kept(&[]), ["raw__run appended huge"]);
    assert_contains!(project.undo(&["--list"]).ok(), " 0 B");
    project.refuses(&["unlink huge", "write huge x"], "`max_size = \"3GiB\"` under [undo]");
    assert_contains!(project.overwrite("huge", "x").err(), "max_size");
    assert_eq!(project.path("huge").metadata().unwrap().len(), (2 << 30) + 4);
}

#[test]
fn the_oldest_versions_make_room_but_never_those_of_the_same_call() {
    let mut project = Project::with_undo("max_size = '1MB'");
    let names = ["a", "b", "c", "d", "e", "f"];
    names.iter().for_each(|name| drop(project.put(name, "x".repeat(400_000))));
    names[..3].iter().for_each(|name| drop(project.overwrite(name, "").ok()));
    assert_eq!(project.kept(&[]), ["fs__write replaced c", "fs__write replaced b"]);
    project.refuses(&["unlink d; unlink e; unlink f"], "max_size");
    assert_eq!(project.kept(&[]), ["raw__run deleted e", "raw__run deleted d"]);
    assert!(project.path("f").exists());
}

/// Also pins the format: these two files are what version 1 writes.
#[test]
fn a_stored_version_is_read_until_it_expires() {
    let project = Project::new();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (name, days) in [("recent", 6), ("stale", 8)] {
        let stem = format!("{STORE}/{}000000000-1-4099-604800-1073741824", now - days * 86_400);
        let record = json!({ "version": 1, "tool": "t", "path": project.path(name), "action": "deleted", "bytes": 3 });
        project.home.write(format!("{stem}.json"), record.to_string());
        project.home.write(format!("{stem}.data"), "old");
    }
    assert_eq!(project.kept(&[]), ["t deleted recent"]);
    assert_eq!(project.home.path(STORE).read_dir().unwrap().count(), 3);
    project.undo(&["recent"]).ok();
    assert_eq!(project.bytes("recent"), b"old");
}

#[test]
fn nothing_is_destroyed_while_it_cannot_be_kept_unless_undo_is_off() {
    for (settings, expected) in [("", "old"), ("enabled = false", "new")] {
        let mut project = Project::with_undo(settings);
        project.home.write(".local/state", "not a folder");
        project.put("a", "old");
        let result = project.overwrite("a", "new");
        assert_eq!(result.text().contains("`enabled = false` under [undo]"), settings.is_empty());
        assert_eq!(project.bytes("a"), expected.as_bytes());
    }
}

#[test]
fn a_files_name_cannot_forge_a_row() {
    let mut project = Project::new();
    project.put("a\n\u{1b}[2Jb", "old");
    project.overwrite("a\n\u{1b}[2Jb", "new").ok();
    assert_eq!(project.kept(&[]), ["fs__write replaced a\\n\\u{1b}[2Jb"]);
}
