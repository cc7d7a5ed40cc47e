//! `cat`: lines, pages, encodings and files that aren't text.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::{Project, SHIFT_JIS, assert_fits_every_client, cursor_in, utf16be, utf16le};
use crate::assert_contains;
use crate::harness::{Value, json};

#[test]
fn gives_ranges_and_tails() {
    let mut project = Project::new();
    project.put("a", "one\ntwo\nthree\n");
    let mut lines = |offset: i64, limit: Option<u32>| {
        project.fs("cat", json!({ "path": "a", "offset": offset, "limit": limit }))
    };
    assert_eq!(lines(2, None).ok(), "two\nthree\n");
    assert_eq!(lines(-1, None).ok(), "three\n");
    assert_eq!(lines(-9, Some(3)).ok(), "one\ntwo\nthree\n");
    assert!(lines(2, Some(1)).ok().starts_with("two\n\n[Stopped before line 3,"));
    assert!(lines(-2, Some(1)).ok().starts_with("two\n\n[Stopped before line 1 from the end,"));
    assert_contains!(lines(4, None).err(), "ends at line 3");
}

#[test]
fn says_what_is_wrong_with_a_path() {
    let mut project = Project::new();
    project.put("folder/empty", "");
    assert_eq!(project.cat("folder/empty").ok(), "[The file is empty.]");
    assert_contains!(project.cat("folder").err(), "`ls`");
    assert_contains!(project.cat("absent").err(), project.path("absent").display(), "no such file");
    assert_contains!(project.cat("folder/empty/").err(), "not a folder");
    assert_contains!(project.cat("~/a").err(), "isn't expanded");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let mut project = Project::new();
    // U+0A0A has the byte of a line feed in both its halves.
    let text = "één \u{a0a}\ntwo 😀\nthree\n";
    let crlf = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let cr = crlf.replace('\n', "");
    let forms = |text: &str| [text[3..].into(), text.into(), utf16le(text), utf16be(text)];
    for bytes in [forms(&crlf), forms(&cr)].concat() {
        project.put("a", bytes);
        assert_eq!(project.cat("a").ok(), text);
        for offset in [2, -2] {
            let tail = project.fs("cat", json!({ "path": "a", "offset": offset }));
            assert_eq!(tail.ok(), "two 😀\nthree\n");
        }
    }
}

#[test]
fn other_encodings_must_be_named() {
    let mut project = Project::new();
    for (bytes, encoding, text) in
        [(SHIFT_JIS, "Shift_JIS", "日本語"), (b"\xd6\xd0\xce\xc4", "gbk", "中文")]
    {
        project.put("a", bytes);
        assert_contains!(project.cat("a").ok(), "\u{fffd}", "didn't decode as UTF-8", "`encoding`");
        assert_eq!(project.fs("cat", json!({ "path": "a", "encoding": encoding })).ok(), text);
    }
    let names: [(&[u8], &str, &str); 4] = [
        (b"caf\xe9", "café", "latin-1 latin_1 ISO_8859-1 CP1252 1252 MS-ANSI iso-8859-15//IGNORE"),
        (SHIFT_JIS, "日本語", "cp932 932 ms_kanji SJIS-WIN windows-31j"),
        (b"\xef\xbb\xbfa", "a", "utf-8-sig utf_8 utf8BOM cp65001"),
        (b"\0a\0b", "ab", "utf_16_be BigEndianUnicode UCS-2BE"),
    ];
    for (bytes, text, names) in names {
        project.put("a", bytes);
        for name in names.split(' ') {
            assert_eq!(project.fs("cat", json!({ "path": "a", "encoding": name })).ok(), text);
        }
    }
    assert_contains!(project.fs("cat", json!({ "path": "a", "encoding": "ANSI" })).err(), "cp1252");
    project.fs("write", json!({ "path": "b", "content": "é", "encoding": "utf-8-sig" })).ok();
    assert_eq!(project.bytes("b"), "\u{feff}é".as_bytes());
    let unknown = project.fs("cat", json!({ "path": "a", "encoding": "klingon" }));
    assert_contains!(unknown.err(), "klingon", "shift_jis");
}

#[test]
fn paging_returns_the_whole_text_once() {
    let mut project = Project::new();
    let one_line = "abcdefghi😀é".repeat(350_000);
    let lines: String = (0..30_000).map(|number| format!("line {number}\n")).collect();
    let mixed = format!("short\n{}\nend", "😀x".repeat(40_000));
    // The CR is the last byte of a full page.
    let split = format!("{}\nend", "x".repeat(35_999));
    for (bytes, encoding, text) in [
        (one_line.clone().into_bytes(), None, one_line),
        (lines.replace('\n', "\r\n").into_bytes(), None, lines),
        (split.replace('\n', "\r\n").into_bytes(), None, split),
        (utf16be(&format!("\u{feff}{mixed}")), None, mixed),
        ([SHIFT_JIS, b"x"].concat().repeat(20_000), Some("sjis"), "日本語x".repeat(20_000)),
    ] {
        project.put("a", bytes);
        let pages = project.cat_pages(json!({ "path": "a", "encoding": encoding }));
        assert!(pages.len() > 1 && pages.concat() == text, "{encoding:?}, {} bytes", text.len());
    }
}

#[test]
fn every_kind_of_text_comes_in_pages_that_no_client_cuts() {
    let mut project = Project::new();
    for line in [
        "x\n",
        "\"\\\"\t\"\"\"\"\"\"\"\"\"\"\"\"\n",
        "\u{1b}[1m\u{1b}[0m\u{1b}[K\n",
        "日本語の文章です。日本語の文章です。\n",
    ] {
        let text = line.repeat(8000);
        project.put("a", &text);
        assert_eq!(project.cat_pages(json!({ "path": "a", "limit": 100_000 })).concat(), text);
        project.all_pages("grep", json!({ "pattern": ".", "context": 20, "offset": 7000 }));
    }
}

#[test]
fn zero_or_nothing_for_an_optional_argument_leaves_it_out() {
    let mut project = Project::new();
    project.put("a", "one\ntwo\n");
    let filled = json!({ "path": "a", "offset": 0, "limit": 0, "encoding": "", "cursor": "" });
    assert_eq!(project.fs("cat", filled).ok(), "one\ntwo\n");
    assert_contains!(project.fs("ls", json!({ "path": "", "depth": 0, "offset": 0 })).ok(), "Z a");
    let filled = json!({ "pattern": "two", "path": "", "glob": "", "context": 0, "encoding": "" });
    assert_eq!(project.fs("grep", filled).ok(), "a:2:two");
    assert_eq!(project.fs("grep", json!({ "pattern": "two", "glob": 0 })).ok(), "a:2:two");
    let filled = json!({ "path": "a", "limit": "1 line", "encoding": false, "cursor": 0 });
    assert!(project.fs("cat", filled).ok().starts_with("one\n\n[Stopped"));
}

#[test]
fn a_cursor_follows_its_text_and_is_refused_if_that_is_gone() {
    let mut project = Project::new();
    project.put("log", "one\ntwo\n");
    let page = project.fs("cat", json!({ "path": "log", "limit": 1 })).ok();
    let resume = json!({ "path": "log", "cursor": page.split('"').nth(1), "numbers": true });
    for (changed, rest) in [
        ("one\ntwo\nthree\n", "2\ttwo\n3\tthree\n"),
        ("zero\none\ntwo\n", "3\ttwo\n"),
        ("two\n", "1\ttwo\n"),
        ("zero\n1\ntwo\nthree\n", "3\ttwo\n4\tthree\n"),
        ("one\n2\n", "2\t2\n"),
        ("one\n", "[No more text.]"),
    ] {
        project.put("log", changed);
        assert_eq!(project.fs("cat", resume.clone()).ok(), rest);
    }
    for changed in ["1\n2\n", "two\ntwo\nthree\n", ""] {
        project.put("log", changed);
        assert_contains!(project.fs("cat", resume.clone()).err(), "has changed", "offset=2");
    }
    assert_contains!(project.fs("cat", json!({ "path": "log", "cursor": "x" })).err(), "`cursor`");
}

#[test]
fn lines_are_numbered_from_the_start_of_the_file() {
    let mut project = Project::new();
    project.put("a", "x\r\n".repeat(50_000) + "end");
    let mut numbered = |mut arguments: Value| {
        (arguments["path"], arguments["numbers"]) = ("a".into(), true.into());
        project.fs("cat", arguments).ok()
    };
    assert_eq!(numbered(json!({ "offset": -2 })), "50000\tx\n50001\tend");
    let page = numbered(json!({ "offset": 7 }));
    assert_fits_every_client(&page);
    assert!(page.starts_with("7\tx\n8\tx\n") && page.contains("1906\tx\n\n[Stopped"));
    assert!(numbered(json!({ "cursor": cursor_in(&page) })).starts_with("1907\tx\n"));
}

#[test]
fn both_ends_of_a_huge_log_are_in_reach() {
    let mut project = Project::with("read = ['~/project']\nmemory = '16MiB'");
    let log = File::create(project.path("log")).unwrap();
    log.write_all_at("first\n".repeat(20_000).as_bytes(), 0).unwrap();
    log.write_all_at(b"\nlast but one\nlast\n", 5 << 30).unwrap();
    assert_contains!(project.cat("log").ok(), "first\n\n[Stopped before line", "cursor=");
    let tail = project.fs("cat", json!({ "path": "log", "offset": -2 }));
    assert_eq!(tail.ok(), "last but one\nlast\n");
}

#[test]
fn audio_is_returned_and_other_binaries_are_described() {
    let mut project = Project::new();
    project.put("sound", b"RIFF\x24\0\0\0WAVEfmt ");
    let sound = &project.cat("sound").0["content"][0];
    assert_eq!((&sound["type"], &sound["mimeType"]), (&json!("audio"), &json!("audio/wav")));
    project.put("scan", b"II*\0\x08\0\0\0\0\0\0\0");
    assert_eq!(project.cat("scan").ok(), "[scan is a binary file of 12 bytes (image/tiff).]");
    project.put("blob", [1, 0, 2]);
    assert_contains!(project.cat("blob").ok(), "binary file of 3 bytes");
}

#[test]
fn utf32_does_not_pass_for_utf16() {
    let mut project = Project::new();
    let text = "\u{feff}hi\n".chars().flat_map(|letter| u32::from(letter).to_le_bytes());
    project.put("a", text.collect::<Vec<_>>());
    assert_contains!(project.cat("a").ok(), "binary", "UTF-32");
    let edit = project.fs("edit", json!({ "path": "a", "old": "h", "new": "oh" }));
    assert_contains!(edit.err(), "UTF-32");
}
