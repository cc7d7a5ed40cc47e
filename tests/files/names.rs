//! Globs and names as people and models type them.

use super::Project;
use crate::assert_contains;
use crate::harness::json;

#[track_caller]
fn assert_finds(files: &str, cases: &[(&str, &str)]) {
    let mut project = Project::new();
    files.split('|').for_each(|path| drop(project.put(path, "needle")));
    for (glob, expected) in cases {
        assert_eq!(
            project.all_pages("find", json!({ "glob": glob })).join("|"),
            *expected,
            "{glob}"
        );
        let search = json!({ "pattern": "needle", "glob": glob, "output": "files" });
        assert_eq!(project.all_pages("grep", search).join("|"), *expected, "{glob}");
    }
}

#[test]
fn brackets_and_braces_may_be_part_of_a_name() {
    assert_finds(
        "app/[id]/page.tsx|app/i/page.tsx|app/[[...all]]/a.ts|app/[post-id]/b.js|{{name}}/c.h",
        &[
            ("app/[id]/page.tsx", "app/[id]/page.tsx"),
            ("app/[id]/*.{ts,tsx}", "app/[id]/page.tsx"),
            (r"app/\[id\]/*", "app/[id]/page.tsx"),
            ("app/[h-j]/*", "app/i/page.tsx"),
            ("**/[[...all]]/*", "app/[[...all]]/a.ts"),
            ("**/[post-id]/*.[jt]s", "app/[post-id]/b.js"),
            ("{{name}}/*.[ch]", "{{name}}/c.h"),
        ],
    );
}

#[test]
fn a_glob_may_be_a_list() {
    let both = "a.test.ts|a.ts|src/b.tsx";
    assert_finds(
        "a.ts|a.test.ts|src/b.tsx|c.js|Doe, Jane.txt|s",
        &[
            ("*.ts,*.tsx", both),
            ("*.ts, src/*.tsx", both),
            ("*.ts *.tsx", both),
            ("*.ts;*.tsx", both),
            ("*.{ts, tsx}", both),
            (r#"["*.ts", "*.tsx"]"#, both),
            ("*.{ts,js},!*.test.*", "a.ts|c.js"),
            ("'*.js'", "c.js"),
            (r"src\*.tsx", "src/b.tsx"),
            ("Doe, Jane.txt", "Doe, Jane.txt"),
            ("*,*", "Doe, Jane.txt"),
        ],
    );
    let long = Project::new().fs("find", json!({ "glob": "a,".repeat(1001) }));
    assert_contains!(long.err(), "1000 globs");
}

#[test]
fn a_glob_matches_letters_in_any_form() {
    let (composed, decomposed) = ("a/café.md", "b/cafe\u{301}.md");
    let both = format!("{composed}|{decomposed}");
    let files = format!("{both}|日本.txt|Ада.txt|9.41\u{202f}AM.png");
    assert_finds(
        &files,
        &[
            ("café.*", &both),
            ("cafe\u{301}.*", &both),
            ("caf?.md", &both),
            ("caf[éè].md", &both),
            ("??.txt", "日本.txt"),
            ("[А-Я]*", "Ада.txt"),
            ("*41 AM*", "9.41\u{202f}AM.png"),
        ],
    );
    let mut project = Project::new();
    project.put(decomposed, "");
    assert_eq!(
        project.fs("find", json!({ "glob": "CAFÉ*", "ignore_case": true })).ok(),
        decomposed
    );
}

#[test]
fn a_name_is_found_by_its_look_if_only_one_has_it() {
    let mut project = Project::new();
    let shot = "Ada\u{2019}s files/Shot at 9.41\u{202f}AM.txt";
    project.put(shot, "needle");
    project.put("Ada\u{2019}s files/.env", "");
    let typed = "Ada's files/Shot at 9.41 AM.txt";
    for path in [typed.into(), project.path(typed), typed.replace(' ', "\\ ").into()] {
        assert_eq!(project.cat(path).0["content"], json!([{ "type": "text", "text": "needle" }]));
    }
    let found = project.fs("grep", json!({ "pattern": "needle", "path": typed })).ok();
    assert_eq!(found, format!("{shot}:1:needle"));
    assert_contains!(project.fs("ls", json!({ "path": "Ada's files/" })).ok(), "9.41\u{202f}AM");
    assert_contains!(project.cat("Ada's files/absent").err(), "no such file");
    project.cat("Ada's files/.env").err();

    project.put(shot.replace('\u{202f}', "\u{a0}"), "other");
    assert_contains!(project.cat(typed).err(), r"9.41\u{a0}AM", r"9.41\u{202f}AM");
    project.put(shot.replace('\u{202f}', " "), "exact");
    assert_eq!(project.cat(typed).ok(), "exact");
}

#[test]
fn the_writing_tools_find_a_name_by_its_look_too() {
    let mut project = Project::new();
    project.put("1\u{202f}AM", "one");
    project.put("2\u{202f}AM", "two");
    project.fs("edit", json!({ "path": "1 AM", "old": "one", "new": "1" })).ok();
    project.fs("copy", json!({ "from": "1 AM", "to": "copy" })).ok();
    project.fs("move", json!({ "from": "1 AM", "to": "1 AM" })).ok();
    project.fs("delete", json!({ "path": "2 AM" })).ok();
    assert_eq!(
        (project.names(""), project.bytes("copy")),
        (vec!["1 AM".into(), "copy".into()], "1".into())
    );
}

#[test]
fn writing_makes_no_twin_of_a_file_or_a_folder() {
    let mut project = Project::new();
    let (stored, typed) = ("Ada\u{2019}s/1\u{202f}AM", "Ada's/1 AM");
    project.put(stored, "old");
    project.fs("write", json!({ "path": typed, "content": "a", "overwrite": true })).ok();
    project.fs("write", json!({ "path": typed, "content": "b", "append": true })).ok();
    assert_eq!(project.bytes(stored), b"ab");
    project.fs("write", json!({ "path": "Ada's/new/file", "content": "" })).ok();
    project.fs("write", json!({ "path": "Ada's/log", "content": "", "append": true })).ok();
    project.fs("copy", json!({ "from": typed, "to": "Ada's/copy" })).ok();
    project.fs("move", json!({ "from": "Ada's/new", "to": "Ada's/moved/" })).ok();
    assert_eq!(project.names(""), ["Ada\u{2019}s"]);
    assert_eq!(project.names("Ada\u{2019}s"), ["1\u{202f}AM", "copy", "log", "moved"]);
}

#[test]
fn a_windows_path_is_not_taken_for_an_escaped_name() {
    let mut project = Project::new();
    project.put("run1", "");
    assert_contains!(project.fs("delete", json!({ "path": r"run\1" })).err(), "no such file");
    assert_eq!(project.names(""), ["run1"]);
}

#[test]
fn grep_says_when_its_glob_left_nothing_to_search() {
    let mut project = Project::new();
    project.put("src/a.py", "needle");
    for (glob, is_at_fault) in [(".py", true), ("src/", true), ("src/**", false)] {
        let reply = project.fs("grep", json!({ "pattern": "absent", "glob": glob })).ok();
        assert_eq!(reply.contains("none fits `glob`"), is_at_fault, "{reply}");
    }
}
