//! Logs as programs leave them: bad bytes, NULs, progress bars and lone CRs.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::{Project, utf16le};
use crate::assert_contains;
use crate::harness::json;

impl Project {
    #[track_caller]
    pub fn tail(&mut self, path: &str, lines: i64) -> String {
        self.fs("cat", json!({ "path": path, "offset": -lines })).ok()
    }

    #[track_caller]
    pub fn grep(&mut self, pattern: &str) -> String {
        self.fs("grep", json!({ "pattern": pattern })).ok()
    }
}

/// As tqdm draws it, in over 5 MB.
pub fn progress_bar() -> String {
    let state =
        |step: usize| format!("\r{:3}%|{:<50}| {step}/80000", step / 800, "#".repeat(step / 1600));
    (0..=80_000).map(state).collect()
}

#[test]
fn bad_bytes_and_nuls_are_marked_and_counted() {
    let mut project = Project::new();
    let cases: [(&[u8], &str); 4] = [
        (b"\xff", "1 byte"),
        (b"\0", "1 byte"),
        (b"\xe2\x82", "2 bytes"),
        (&[0; 200_000], "200000 bytes"),
    ];
    for (flaw, count) in cases {
        project.put("log", [b"BM25 start\nbad ", flaw, b" here\nend\n"].concat());
        let note = format!("BM25 start\nbad \u{fffd} here\nend\n\n[{count} didn't decode as UTF-8");
        assert_contains!(project.cat("log").ok(), note, "`encoding`");
        assert_eq!(project.tail("log", 1), "end\n");
        assert_contains!(project.grep("bad.*here|end"), "log:2:bad \u{fffd}", "log:3:end", count);
        project.fs("edit", json!({ "path": "log", "old": "end", "new": "done" })).ok();
        assert!(project.bytes("log") == [b"BM25 start\nbad ", flaw, b" here\ndone\n"].concat());
    }
}

#[test]
fn paging_counts_each_bad_byte_once_and_splits_no_character() {
    let mut project = Project::new();
    project.put("a", ["日本語😀".as_bytes(), b"\xff"].concat().repeat(20_000));
    let pages = project.cat_pages(json!({ "path": "a" }));
    let parts = pages.iter().map(|page| page.split_once("\n[").unwrap());
    let (text, notes): (String, Vec<_>) = parts.unzip();
    assert!(text == "日本語😀\u{fffd}".repeat(20_000));
    let count = |note: &&str| note.split(' ').next().unwrap().parse::<usize>().unwrap();
    assert_eq!(notes.iter().map(count).sum::<usize>(), 20_000);
    assert_contains!(project.grep("x"), "with 20000 bytes");
}

#[test]
fn a_log_that_starts_with_a_hole_is_text_but_zeros_and_archives_are_not() {
    let mut project = Project::new();
    File::create(project.path("log")).unwrap().write_all_at(b"one\ntwo\n", 1 << 20).unwrap();
    assert!(project.cat("log").ok().starts_with("\u{fffd}one\ntwo\n"));
    assert_contains!(project.grep("two"), "log:2:two");

    project.put("zeros", vec![0; 100_000]);
    let fields =
        ["a.txt", "0000644", "0001750", "0001750", "00000200000", "0", "ustar", "ada", "ada"];
    let header = format!("{:\0<512}", fields.join("\0"));
    project.put("tar", header + &"plain text\n".repeat(10_000));
    for path in ["zeros", "tar"] {
        assert_contains!(project.cat(path).ok(), "is a binary file");
    }
    assert_contains!(project.grep("plain"), "No matches", "2 binary (tar, zeros)");
}

#[test]
fn a_progress_bar_shows_its_last_state() {
    let mut project = Project::new();
    let last = format!("100%|{}| 80000/80000", "#".repeat(50));
    for start in ["", "start\n"] {
        let log = format!("{start}{}\nloss 0.1\ndone\n", progress_bar());
        let crlf = log.replace('\n', "\r\n");
        for bytes in [log.clone().into_bytes(), utf16le(&format!("\u{feff}{crlf}"))] {
            project.put("log", bytes);
            let note = "[Left out 80000 earlier states of progress bars, which `grep` can search.]";
            let expected = format!("{start}{last}\nloss 0.1\ndone\n\n{note}");
            assert_eq!(project.tail("log", 5), expected);
            assert_eq!(project.cat("log").ok(), expected);
        }
    }
    assert_eq!(project.grep("%"), format!("log:2:[…]{last}"));
    assert_contains!(project.grep(" 800/"), "log:2:[…]  1%|", "| 800/80000[…]");
    assert_eq!(project.grep("done"), "log:4:done");

    project.put("log", "start\nstep 1\rstep 2\r      \rstep 3\r");
    assert!(project.tail("log", 1).starts_with("step 3\r\n[Left out 2 "));
}

#[test]
fn paging_through_progress_bars_gives_each_line_once() {
    let mut project = Project::new();
    let bar =
        |epoch| (1..=30).map(|step| format!("\rEpoch {epoch}: {step}/30")).collect::<String>();
    project.put("log", (0..5000).map(|epoch| bar(epoch) + "\n").collect::<String>());
    let pages = project.cat_pages(json!({ "path": "log" }));
    let text: String = pages.iter().map(|page| page.split_once("\n[Left").unwrap().0).collect();
    assert!(text == (0..5000).map(|epoch| format!("Epoch {epoch}: 30/30\n")).collect::<String>());
}

#[test]
fn a_lone_cr_hides_no_other_text() {
    let mut project = Project::new();
    for text in ["a\nx = 1\ry = 2\n", "a\n1,2\r3,4\n", "a\nrun()\rrun()\n"] {
        project.put("a", text);
        assert_eq!(project.cat("a").ok(), text);
    }
    project.put("a", format!("start\n{}the end\n", "up\rdown\r".repeat(100_000)));
    assert_eq!(project.tail("a", 3), "up\rdown\rthe end\n");
}

#[test]
fn a_file_with_cr_endings_has_lines() {
    let mut project = Project::new();
    let rows: String = (1..=30_000).map(|row| format!("row {row},{row}%\n")).collect();
    let text = format!("name,share %\n{rows}");
    project.put("a.csv", text.replace('\n', "\r"));
    assert!(project.cat_pages(json!({ "path": "a.csv" })).concat() == text);
    assert_eq!(project.tail("a.csv", 1), "row 30000,30000%\n");
    assert_eq!(project.grep("^row 20000,"), "a.csv:20001:row 20000,20000%");

    project.put("b", "one\rtwo\rthree\r");
    project.fs("edit", json!({ "path": "b", "old": "one\ntwo", "new": "1\n1.5\n2" })).ok();
    project.fs("edit", json!({ "path": "b", "old": "2\rthree", "new": "2\r3" })).ok();
    assert_eq!(project.bytes("b"), b"1\r1.5\r2\r3\r");
}
