//! `edit`.

use super::{Project, SHIFT_JIS, utf16le};
use crate::assert_contains;
use crate::harness::{ERAS, Home, json};

/// The diff, without the line above it.
fn diff(project: &mut Project, text: &str, old: &str, new: &str) -> String {
    project.put("a", text);
    let reply =
        project.fs("edit", json!({ "path": "a", "old": old, "new": new, "all": true })).ok();
    assert_eq!(project.bytes("a"), text.replace(old, new).as_bytes());
    reply.split_once('\n').unwrap().1.to_owned()
}

#[test]
fn returns_a_diff() {
    let project = &mut Project::new();
    assert_eq!(
        diff(project, "1\n2\n3\nx y x\n5\n6\n7\n8\n9\nx\n", "x", "a\nb"),
        "@@ -2,5 +2,7 @@\n 2\n 3\n-x y x\n+a\n+b y a\n+b\n 5\n 6\n@@ -8,3 +10,4 @@\n 8\n 9\n-x\n+a\n+b"
    );
    assert_eq!(diff(project, "1\n2\n3\n", "2\n", ""), "@@ -1,3 +1,2 @@\n 1\n-2\n 3");
    assert_eq!(diff(project, "1\n2\n", "1\n", "1\nnew\n"), "@@ -1,2 +1,3 @@\n 1\n+new\n 2");
    assert_eq!(diff(project, "1\n2\n", "1\n", "1"), "@@ -1,2 +1,1 @@\n-1\n-2\n+12");
    assert_eq!(
        diff(project, "1", "1", "1\n"),
        "@@ -1,1 +1,1 @@\n-1\n\\ No newline at end of file\n+1"
    );
    let long = diff(project, &"same old line\n".repeat(20_000), "old", "new");
    assert!(long.len() < 51_000 && long.ends_with("with `cat`.]"));
}

#[test]
fn a_dry_run_changes_nothing() {
    let mut project = Project::new();
    project.put("a", "old\n");
    let reply =
        project.fs("edit", json!({ "path": "a", "old": "old", "new": "new", "dry_run": true }));
    assert_contains!(reply.ok(), "Dry run", "-old\n+new");
    assert_eq!(project.bytes("a"), b"old\n");
}

#[test]
fn every_other_byte_is_unchanged() {
    let mut project = Project::new();
    // Both spell ≒, and only the second is what an encoder writes.
    let around = |middle: &[u8]| [b"\x87\x90\r\n", SHIFT_JIS, middle, b"\x81\xe0\n"].concat();
    let cases: [(Vec<u8>, _, _, Vec<u8>, _); 6] = [
        ("a\r\nb\r\nc".into(), "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc".into(), ""),
        ("a\r\nb".into(), "b", "b\r\nc", "a\r\nb\r\nc".into(), ""),
        ("a\nb\r\nc\nd\r\n".into(), "a\nb\nc\n", "A\nb\nC\n", "A\nb\r\nC\nd\r\n".into(), ""),
        ("\u{feff}a\r\n".into(), "a", "é", "\u{feff}é\r\n".into(), ""),
        (utf16le("\u{feff}😀a\r\nb"), "a\n", "😀\n\n", utf16le("\u{feff}😀😀\r\n\r\nb"), ""),
        (around(b"old"), "語old", "語日本語", around(SHIFT_JIS), "shift_jis"),
    ];
    for (before, old, new, after, encoding) in cases {
        project.put("a", before);
        project
            .fs("edit", json!({ "path": "a", "old": old, "new": new, "encoding": encoding }))
            .ok();
        assert_eq!(project.bytes("a"), after, "{old:?}");
    }
}

#[test]
fn a_doubtful_edit_is_refused_and_changes_nothing() {
    let mut project = Project::new();
    let code = b"fn one() {\n    let total = 1;\n}\nfn two() {\n\tlet count = 222;\n}\n";
    let cases: [(&[u8], &str, &str, &str, &str); 8] = [
        (code, "let", "x", "", "2 times, at lines 2, 5"),
        (code, "22", "x", "", "2 times, at lines 5, 5"),
        (
            code,
            "fn two() {\n    let count = 22;",
            "x",
            "",
            "line 4:\nfn two() {\n\tlet count = 222;",
        ),
        (code, "", "x", "", "`old` is empty"),
        (code, "one", "one", "", "the same"),
        (SHIFT_JIS, "本", "x", "", "`encoding`"),
        (SHIFT_JIS, "本", "😀", "shift_jis", "Shift_JIS can't hold"),
        (b"a\0", "a", "b", "", "binary"),
    ];
    for (bytes, old, new, encoding, cause) in cases {
        project.put("a", bytes);
        let arguments = json!({ "path": "a", "old": old, "new": new, "encoding": encoding });
        assert_contains!(project.fs("edit", arguments).err(), cause);
        assert_eq!(project.bytes("a"), bytes);
    }
}

#[test]
fn edits_sent_together_all_land() {
    let mut project = Project::new();
    let lines = |word| (0..30).map(|number| format!("<{word} {number}>\n")).collect::<String>();
    let (old, new) = (lines("old"), lines("new"));
    project.put("a", &old);
    let send = |(old, new)| {
        project.client.start_call("fs__edit", json!({ "path": "a", "old": old, "new": new }))
    };
    for id in old.lines().zip(new.lines()).map(send).collect::<Vec<_>>() {
        project.client.finish_call(id).ok();
    }
    assert_eq!(project.bytes("a"), new.as_bytes());
}

#[test]
fn the_largest_file_fits_in_the_default_memory() {
    let mut project = Project::new();
    let line = format!("{}\r\n", "x".repeat(1022));
    let text = line.repeat(32 * 1024 - 1) + "old";
    project.put("a", &text);
    let arguments = json!({ "path": "a", "old": "old", "new": "new" });
    project.fs("edit", arguments.clone()).ok();
    assert!(project.bytes("a").ends_with(b"x\r\nnew"));
    project.put("a", text + &line);
    assert_contains!(project.fs("edit", arguments).err(), "32 MiB");
}

#[test]
fn a_miss_by_white_space_alone_says_so() {
    let mut project = Project::new();
    project.put("a", "start\n\talpha = 1  \n\tbeta = 2\nend\n");
    let mut miss = |old| project.fs("edit", json!({ "path": "a", "old": old, "new": "" })).err();
    assert_contains!(miss("    alpha = 1\n    beta = 2"), "Only white space differs", "line 2");
    assert!(!miss("alpha = 3").contains("white space"));
}

#[test]
fn edits_that_are_sent_together_at_the_start_land_in_order() {
    for era in ERAS {
        let home = Home::new();
        home.write("out/n.txt", "v0.");
        home.run(&["list", "--write", "out"]).ok();
        let mut client = home.serve_in(era, &["--write", "out"]);
        let edit =
            |n| json!({ "path": "n.txt", "old": format!("v{n}."), "new": format!("v{}.", n + 1) });
        let calls: Vec<_> = (0..200).map(|n| client.start_call("fs__edit", edit(n))).collect();
        calls.into_iter().for_each(|id| drop(client.finish_call(id).ok()));
        assert_eq!(home.read("out/n.txt"), "v200.");
    }
}
