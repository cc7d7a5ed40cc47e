//! `ls`, `find` and `grep`.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use super::{Project, SHIFT_JIS, utf16be, utf16le};
use crate::assert_contains;
use crate::harness::json;

#[test]
fn ls_shows_kinds_sizes_times_and_targets() {
    let mut project = Project::new();
    let file = File::open(project.put("a/b/c.txt", "12345")).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();
    project.put("a/two\nlines", "");
    project.put(".git/HEAD", "");
    project.link("link", "a/b");
    let top = project.fs("ls", json!({})).ok();
    assert_contains!(top, "\ndir - ", "Z a/\nlink - ", "Z link -> a/b");
    let tree = project.fs("ls", json!({ "depth": 3 })).ok();
    assert_contains!(tree, "file 5 2001-09-09T01:46:40Z a/b/c.txt", r#""a/two\nlines""#);
    assert_contains!(tree, ".git/ (ignored, so not entered)");
    assert!(!project.fs("ls", json!({ "depth": 2 })).ok().contains("c.txt"));
    let one = project.fs("ls", json!({ "path": "link/c.txt" })).ok();
    assert_eq!(one, "file 5 2001-09-09T01:46:40Z link/c.txt");
}

#[test]
fn ls_pages_a_huge_folder() {
    let mut project = Project::new();
    for number in 0..100_000 {
        // Links are much quicker to make than files, and a file takes only so many.
        let first = project.path(format!("{:06}", number / 1000 * 1000));
        match number % 1000 {
            0 => fs::write(first, "").unwrap(),
            _ => fs::hard_link(first, project.path(format!("{number:06}"))).unwrap(),
        }
    }
    let first = project.fs("ls", json!({})).ok();
    assert!(first.ends_with(" 000499\n[For more entries, pass cursor=\"@000500\".]"), "{first}");
    let last = project.fs("ls", json!({ "offset": 99_999 })).ok();
    assert!(last.lines().count() == 3 && last.ends_with(" 099999"), "{last}");
}

#[test]
fn find_matches_names_or_paths() {
    let mut project = Project::new();
    for path in ["b.rs", "A.RS", "src/a.rs", "src/deep/c.rs", ".hidden/d.rs", "src/a.txt"] {
        project.put(path, "");
    }
    project.link("src/loop", "..");
    let absolute = project.path("src/*.txt");
    for (arguments, expected) in [
        (json!({ "glob": "*.rs" }), ".hidden/d.rs\nb.rs\nsrc/a.rs\nsrc/deep/c.rs"),
        (json!({ "glob": "src/*.rs" }), "src/a.rs"),
        (json!({ "glob": "**/*.rs", "path": "src" }), "src/a.rs\nsrc/deep/c.rs"),
        (json!({ "glob": "a.rs", "ignore_case": true }), "A.RS\nsrc/a.rs"),
        (json!({ "glob": "{deep,loop}" }), "src/deep/\nsrc/loop"),
        (json!({ "glob": absolute }), "src/a.txt"),
    ] {
        assert_eq!(project.fs("find", arguments).ok(), expected);
    }
    assert_contains!(project.fs("find", json!({ "glob": "*.c" })).ok(), "No matches in /");
    assert_contains!(project.fs("find", json!({ "glob": "[" })).err(), "unclosed");
}

#[test]
fn ignore_files_are_honoured_unless_told_not_to() {
    let mut project = Project::new();
    project.put(".gitignore", "\u{feff}*.log\r\n/build/\r\nsrc/made.txt\r\n");
    project.put("src/.gitignore", "!kept.log\n");
    project.put(".git/info/exclude", "local.txt\n");
    project.put("nested/.git/HEAD", "");
    let kept = ["nested/own.log", "src/build/b.txt", "src/kept.log"];
    for path in kept.iter().chain(&["a.log", "build/a.txt", "src/made.txt", "src/local.txt"]) {
        project.put(path, "needle");
    }
    assert_eq!(project.all_pages("find", json!({ "glob": "*.{log,txt}" })), kept);
    let inside = project.fs("grep", json!({ "pattern": "needle", "path": "src" })).ok();
    assert_eq!(inside, "src/build/b.txt:1:needle\nsrc/kept.log:1:needle");
    let all = project.all_pages("grep", json!({ "pattern": "needle", "no_ignore": true }));
    assert_eq!(all.len(), 7);
    assert_contains!(project.fs("find", json!({ "glob": "a.log" })).ok(), "no_ignore=true");
}

#[test]
fn grep_has_context_case_and_filters() {
    let mut project = Project::new();
    project.put("a.txt", "1\nNeedle\n3\n4\n5\nneedle(\n");
    project.put("b.md", "needle\n");
    for (arguments, expected) in [
        (json!({ "pattern": "^needle$" }), "b.md:1:needle"),
        (json!({ "pattern": "e(", "literal": true }), "a.txt:6:needle("),
        (json!({ "pattern": "needle", "glob": "!*.txt" }), "b.md:1:needle"),
        (json!({ "pattern": "N", "path": "a.txt" }), "a.txt:2:Needle"),
        (
            json!({ "pattern": "NEEDLE", "ignore_case": true, "context": 1, "glob": "*.txt" }),
            "a.txt-1-1\na.txt:2:Needle\na.txt-3-3\n--\na.txt-5-5\na.txt:6:needle(",
        ),
    ] {
        assert_eq!(project.fs("grep", arguments).ok(), expected);
    }
    assert_contains!(project.fs("grep", json!({ "pattern": "e(" })).err(), "literal=true");
}

#[test]
fn grep_gives_lines_files_or_counts() {
    let mut project = Project::new();
    project.put("a", "needle needle\nx\nneedle\n");
    project.put("b", "x\n");
    project.put("c", "needle");
    for (output, expected) in [
        ("lines", "a:1:needle needle\na:3:needle\nc:1:needle"),
        ("", "a:1:needle needle\na:3:needle\nc:1:needle"),
        ("files", "a\nc"),
        ("count", "a:2\nc:1\n[3 matching lines in 2 files.]"),
    ] {
        let found = project.fs("grep", json!({ "pattern": "needle", "output": output }));
        assert_eq!(found.ok(), expected);
    }
    let rest = json!({ "pattern": "needle", "output": "files", "offset": 1, "context": 2 });
    assert_eq!(project.fs("grep", rest).ok(), "c");
    let wrong = project.fs("grep", json!({ "pattern": "needle", "output": "names" }));
    assert_contains!(wrong.err(), "`output`", "files");
}

#[test]
fn grep_decodes_and_counts_what_it_could_not_search() {
    let mut project = Project::new();
    project.put("bom", "\u{feff}日本語\r\n");
    project.put("utf16", utf16le("\u{feff}x\r\n日本語\r\n"));
    project.put("sjis", [b"name: ", SHIFT_JIS].concat());
    project.put("blob", "\0\u{1}\0\u{2}\0\u{3}\n日本語\n");
    project.put("unmarked", utf16be("x\n日本語\n"));
    assert_eq!(
        project.fs("grep", json!({ "pattern": "^日本語$" })).ok(),
        "bom:1:日本語\nutf16:2:日本語\n[Couldn't search 3 files in full: 1 binary (blob); \
         1 with 5 bytes not valid as UTF-8 text, so pass `encoding` (sjis); \
         1 likely UTF-16, so pass encoding=\"utf-16be\" (unmarked).]"
    );
    assert_contains!(project.cat("unmarked").ok(), "encoding=\"utf-16be\"");
    let garbled = project.fs("grep", json!({ "pattern": "name" })).ok();
    assert_contains!(garbled, "sjis:1:name: \u{fffd}");
    project.put("valid", "a real \u{fffd}");
    assert_contains!(project.fs("grep", json!({ "pattern": "real" })).ok(), "a real \u{fffd}");
    let named = json!({ "pattern": "本", "path": "sjis", "encoding": "shift_jis" });
    assert_eq!(project.fs("grep", named).ok(), "sjis:1:name: 日本語");
}

#[test]
fn grep_shows_the_match_in_a_long_line() {
    let mut project = Project::new();
    project.put("a", format!("{0}needle{0}", "é".repeat(1_250_000)));
    let found = project.fs("grep", json!({ "pattern": "needle" })).ok();
    assert!(found.len() < 400);
    assert_contains!(found, "a:1:[…]é", "éneedleé", "é[…]");
}

#[test]
fn paging_a_search_gives_each_match_once() {
    let mut project = Project::new();
    let paths: Vec<_> = (0..1100).map(|number| format!("f/{number:04}")).collect();
    for path in &paths {
        project.put(path, format!("{0}\nneedle\n{0}\n", "#".repeat(200)));
    }
    assert_eq!(project.all_pages("find", json!({ "glob": "????" })), paths);
    assert_eq!(project.all_pages("grep", json!({ "pattern": "needle", "output": "files" })), paths);
    let lines = project.all_pages("grep", json!({ "pattern": "needle", "context": 1 }));
    let matched: Vec<_> = lines.iter().filter_map(|line| line.strip_suffix(":2:needle")).collect();
    assert_eq!(matched, paths);
    assert_eq!(lines.iter().filter(|line| line.ends_with('#')).count(), 2 * paths.len());
}

#[test]
fn a_negated_glob_leaves_out_a_folders_contents() {
    let mut project = Project::new();
    project.put("src/a.py", "needle");
    project.put("src/tests/deep/b.py", "needle");
    for glob in ["!tests", "!src/tests/", "!**/tests/**"] {
        let found = project.fs("grep", json!({ "pattern": "needle", "glob": glob })).ok();
        assert_eq!(found, "src/a.py:1:needle", "{glob}");
    }
}

#[test]
fn a_search_with_no_path_names_the_folders_that_it_left_out() {
    let home = crate::harness::Home::new();
    home.write("other/b", "needle");
    home.write("project/out/a", "needle");
    let mut project = Project::in_home(home, "read = ['~/project', '~/project/out', '~/other']");
    let note = format!("Pass `path` to search: {}]", project.home.path("other").display());
    assert_contains!(project.fs("grep", json!({ "pattern": "needle" })).ok(), "out/a:1:", note);
    assert_contains!(project.fs("find", json!({ "glob": "b" })).ok(), note);
    assert_eq!(project.fs("find", json!({ "glob": "a", "path": "out" })).ok(), "out/a");
}

#[test]
fn the_largest_offset_shows_no_stray_context() {
    let mut project = Project::new();
    project.put("a", "needle\nafter\n");
    let arguments = json!({ "pattern": "needle", "context": 1, "offset": u32::MAX });
    assert!(project.fs("grep", arguments).ok().starts_with("[`offset` is past"));
}

#[test]
fn a_wrong_output_is_answered_with_every_right_one() {
    let reply = Project::new().fs("grep", json!({ "pattern": "x", "output": "content" }));
    assert_contains!(reply.err(), r#""content" is not one of "lines", "files", "count"."#);
}
