//! `write` with `append`.

use std::fs::File;
use std::io::Write;

use super::{Project, SHIFT_JIS, utf16be, utf16le};
use crate::assert_contains;
use crate::harness::{ToolResult, json};

fn append(project: &mut Project, content: &str, encoding: &str) -> ToolResult {
    project.fs(
        "write",
        json!({ "path": "a", "content": content, "append": true, "encoding": encoding }),
    )
}

#[test]
fn it_keeps_the_encoding_and_the_line_endings_and_adds_no_second_mark() {
    let mut project = Project::new();
    let cases: [(Vec<u8>, _, _, Vec<u8>); 10] = [
        (b"a\n".into(), "é\n", "", "é\n".into()),
        (b"a\r\n".into(), "x\ny\r\n", "", "x\r\ny\r\n".into()),
        ("\u{feff}a\n".into(), "\u{feff}é\n", "", "é\n".into()),
        (utf16le("\u{feff}a\r\n"), "é\n", "", utf16le("é\r\n")),
        (utf16be("\u{feff}a\n"), "é\n", "", utf16be("é\n")),
        ([SHIFT_JIS, b"\n"].concat(), "日本語", "shift_jis", SHIFT_JIS.into()),
        (b"a\rb\r".into(), "x\n", "", b"x\r".into()),
        (b"\r 1%|\r 2%|".into(), "\nx\n", "", b"\nx\n".into()),
        (b"\xff\r\n".into(), "x\n", "", b"x\r\n".into()),
        (b"\xff\n".into(), "é", "utf-8", "é".into()),
    ];
    for (before, content, encoding, added) in cases {
        project.put("a", &before);
        assert!(!append(&mut project, content, encoding).ok().contains("line break"));
        assert_eq!(project.bytes("a"), [before, added].concat());
    }
}

#[test]
fn it_creates_a_missing_file_and_says_when_it_continues_a_line() {
    let mut project = Project::new();
    assert_contains!(append(&mut project, "one", "").ok(), "Created");
    assert_contains!(append(&mut project, "two", "").ok(), "continues that line");
    let long = "x".repeat(3 << 20);
    append(&mut project, &long, "").ok();
    assert!(project.bytes("a") == format!("onetwo{long}").as_bytes());
}

#[test]
fn a_doubtful_one_is_refused() {
    let mut project = Project::new();
    for (before, content, encoding, cause) in [
        (SHIFT_JIS.to_vec(), "日本語", "", "`encoding`"),
        (SHIFT_JIS.to_vec(), "😀", "shift_jis", "can't store"),
        (utf16le("no mark\r\n"), "x", "", "utf-16le"),
    ] {
        project.put("a", &before);
        assert_contains!(append(&mut project, content, encoding).err(), cause);
        assert_eq!(project.bytes("a"), before);
    }
    let both = json!({ "path": "a", "content": "", "append": true, "overwrite": true });
    assert_contains!(project.fs("write", both).err(), "not both");
    project.put(".bashrc", "");
    let protected = json!({ "path": ".bashrc", "content": "x", "append": true });
    assert_contains!(project.fs("write", protected).err(), "is read-only");
}

#[test]
fn it_lands_between_the_lines_of_a_program_that_logs() {
    let mut project = Project::new();
    let mut log = File::options().append(true).open(project.put("a", "1\n")).unwrap();
    append(&mut project, "2\n", "").ok();
    log.write_all(b"3\n").unwrap();
    assert_eq!(project.bytes("a"), b"1\n2\n3\n");
}

#[test]
fn it_is_undone_and_redone_on_a_file_too_large_to_keep() {
    let mut project = Project::new();
    let path = project.put("a", "x\n".repeat(1 << 20));
    File::options().write(true).open(&path).unwrap().set_len(5 << 30).unwrap();
    append(&mut project, "more\n", "").ok();
    assert_contains!(project.undo(&["--list"]).ok(), "appended", " 0 B");
    for length in [5 << 30, (5 << 30) + 5, 5 << 30] {
        project.undo(&["a"]).ok();
        assert_eq!(path.metadata().unwrap().len(), length);
    }
}

#[test]
fn undo_goes_back_through_appends_and_never_cuts_other_text() {
    let mut project = Project::new();
    project.put("a", "1\n");
    ["2\n", "3\n"].iter().for_each(|line| drop(append(&mut project, line, "").ok()));
    project.undo(&["a", "--back", "2"]).ok();
    assert_eq!(project.bytes("a"), b"1\n");
    project.undo(&["a"]).ok();
    assert_eq!(project.bytes("a"), b"1\n2\n3\n");
    project.put("a", "all new text");
    assert_contains!(project.undo(&["a"]).err(), "rewritten");
    assert_eq!(project.bytes("a"), b"all new text");
}

#[test]
fn a_gzipped_file_is_refused_as_such_by_each_way_of_changing_text() {
    let mut project = Project::new();
    let empty = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0";
    project.put("a", empty);
    for reply in [
        append(&mut project, "x", "utf-16le"),
        project.fs("write", json!({ "path": "a", "content": "x", "overwrite": true })),
        project.fs("edit", json!({ "path": "a", "old": "x", "new": "y" })),
    ] {
        assert_contains!(reply.err(), "is gzipped");
    }
    assert_eq!(project.bytes("a"), empty);
}
