//! Pages of `ls`, `find` and `grep`, while the files change.

use std::fs;

use super::{Project, cursor_in, utf16be};
use crate::assert_contains;
use crate::harness::{Value, json};

impl Project {
    /// The arguments for the second page.
    fn second_page(&mut self, tool: &str, mut arguments: Value) -> Value {
        arguments["cursor"] = cursor_in(&self.fs(tool, arguments.clone()).ok()).unwrap().into();
        arguments
    }
}

#[test]
fn a_listing_goes_on_where_it_stopped_though_entries_come_and_go() {
    let path = |number: usize| format!("d \"{}\" 100%/é@{number:04}", number / 300);
    for (tool, arguments, shown) in [
        ("ls", json!({ "depth": 2 }), 497),
        ("find", json!({ "glob": "*@*" }), 1000),
        ("grep", json!({ "pattern": "needle" }), 200),
        ("grep", json!({ "pattern": "needle", "output": "files" }), 1000),
    ] {
        let mut project = Project::new();
        (0..1300).for_each(|number| drop(project.put(path(number), "needle")));
        let arguments = project.second_page(tool, arguments);
        let number = |line: &str| line.split_once('@')?.1[..4].parse::<usize>().ok();
        let rest = |project: &mut Project| {
            let lines = project.all_pages(tool, arguments.clone());
            lines.iter().filter_map(|line| number(line)).collect::<Vec<_>>()
        };
        let first = rest(&mut project)[0];
        assert!(first.abs_diff(shown) <= 1, "{tool} stopped at {first}");
        // The entry that the cursor names goes too.
        (0..=first).for_each(|number| fs::remove_file(project.path(path(number))).unwrap());
        project.put("a/new@9999", "needle");
        assert_eq!(rest(&mut project), Vec::from_iter(first + 1..1300), "{tool}");
        fs::remove_dir_all(project.path(path(first)).parent().unwrap()).unwrap();
        assert_eq!(rest(&mut project), Vec::from_iter((first / 300 + 1) * 300..1300), "{tool}");
    }
}

#[test]
fn grep_goes_on_where_it_stopped_in_a_file_that_was_edited() {
    let lines = |word: &str, numbers: std::ops::Range<usize>| {
        numbers.map(|number| format!("{word} {number}\n")).collect::<String>()
    };
    let (read, unread) = (lines("TODO", 0..200), lines("TODO", 200..500));
    let edits = [
        (unread.clone(), 1),
        (lines("DONE", 0..200) + &unread, 201),
        (lines("finished", 0..250) + &unread, 251),
        (format!("{read}{unread}more\n"), 201),
        (format!("more\n{read}{unread}more\n"), 202),
    ];
    for store in [|text: &str| text.into(), |text: &str| utf16be(&format!("\u{feff}{text}"))] {
        let mut project = Project::new();
        project.put("a", store(&format!("{read}{unread}")));
        let arguments = project.second_page("grep", json!({ "pattern": "TODO" }));
        for (edited, first_line) in &edits {
            project.put("a", store(edited));
            let expected =
                (200..500).zip(*first_line..).map(|(it, line)| format!("a:{line}:TODO {it}"));
            assert_eq!(project.all_pages("grep", arguments.clone()), expected.collect::<Vec<_>>());
        }
        project.put("a", store("TODO anew\n"));
        let anew = "[a has changed, so it is searched from its start.]\na:1:TODO anew";
        assert_eq!(project.fs("grep", arguments.clone()).ok(), anew);
        fs::remove_file(project.path("a")).unwrap();
        assert_eq!(project.fs("grep", arguments).ok(), "[No more matches.]");
    }
}

#[test]
fn deleting_lines_that_are_all_alike_skips_none_of_the_rest() {
    let mut project = Project::new();
    project.put("a", "TODO\n".repeat(500));
    let arguments = project.second_page("grep", json!({ "pattern": "TODO", "path": "a" }));
    project.put("a", "TODO\n".repeat(300));
    assert_eq!(project.all_pages("grep", arguments).len(), 300);
}

#[test]
fn each_match_keeps_its_context_across_pages() {
    let mut project = Project::new();
    let line = |number: usize| format!("{} {number}\n", if number % 7 < 2 { "hit" } else { "-" });
    project.put("a", (1..=7000).map(line).collect::<String>());
    let lines = project.all_pages("grep", json!({ "pattern": "hit", "context": 2 }));
    let numbers = |mark| lines.iter().filter_map(move |line| line.split(mark).nth(1)?.parse().ok());
    let hits: Vec<usize> = numbers(':').collect();
    assert_eq!(hits, Vec::from_iter((1..=7000).filter(|number| number % 7 < 2)));
    let mut context: Vec<usize> = numbers('-').collect();
    context.dedup();
    assert_eq!(context, Vec::from_iter((1..=7000).filter(|it| matches!(it % 7, 2 | 3 | 5 | 6))));
}

#[test]
fn an_offset_still_skips_and_a_cursor_overrides_it() {
    let mut project = Project::new();
    project.put("a", "x\n".repeat(450));
    let arguments = project.second_page("grep", json!({ "pattern": "x", "offset": 100 }));
    assert!(project.fs("grep", arguments).ok().starts_with("a:301:x\n"));
    for cursor in ["200", "1:2@a", "0:-1:0:0@a"] {
        let wrong = project.fs("grep", json!({ "pattern": "x", "cursor": cursor }));
        assert_contains!(wrong.err(), "`cursor`");
    }
}
