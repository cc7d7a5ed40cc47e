//! What a person is shown before a file changes.

use super::asking_client;
use crate::harness::{Era, Home, Value, json};

fn prompt(tool: &str, arguments: Value) -> Vec<String> {
    let home = Home::new();
    home.write("project/a.txt", "the file's own text");
    home.config("[plugins.fs]\nwrite = ['~/project']\ntools = { '*' = 'ask' }");
    let mut client = asking_client(&home, Era::Old);
    client.start_call(tool, arguments);
    let question = client.next("elicitation/create");
    question["params"]["message"].as_str().unwrap().split('\n').map(str::to_owned).collect()
}

#[test]
fn an_edit_is_shown_as_a_diff_with_its_other_arguments() {
    let (old, new) = ("fn main() {\n  old();\n}\n", "fn main() {\n  new(\"x\");\n  more();\n}\n");
    assert_eq!(
        prompt("fs__edit", json!({ "path": "a.txt", "old": old, "new": new, "all": true })),
        [
            r#"Allow fs__edit to replace every match of this text in "a.txt" (diff: -1 +2)?"#,
            "all: true",
            "  fn main() {",
            "-   old();",
            "+   new(\"x\");",
            "+   more();",
            "  }",
        ]
    );
}

#[test]
fn an_edit_of_a_line_break_alone_shows() {
    let diff = |old, new| {
        let lines = prompt("fs__edit", json!({ "path": "a.txt", "old": old, "new": new }));
        lines[1..].to_vec()
    };
    assert_eq!(diff("a\n", "a"), ["  a", "- "]);
    assert_eq!(diff("a\n", ""), ["- a"]);
}

#[test]
fn a_write_is_shown_as_lines_that_cannot_pass_for_the_prompts_own() {
    let content = "one\npath: \"b.txt\"\rtwo\u{2028}\u{1b}[2J\n";
    let arguments = json!({ "path": "a.txt\nall: 1", "content": content, "overwrite": true });
    assert_eq!(
        prompt("fs__write", arguments),
        [
            r#"Allow fs__write to replace all of "a.txt\nall: 1" with 2 lines?"#,
            "overwrite: true",
            "+ one",
            r#"+ path: "b.txt"\u{d}two\u{2028}\u{1b}[2J"#,
        ]
    );
}

#[test]
fn the_question_comes_again_after_text_that_could_scroll_or_wrap() {
    let wrapping = format!("{}Allow fs__write to write 1 line to b.txt?", " ".repeat(78));
    for (content, count) in [("line\n".repeat(50), "50 lines"), (wrapping, "1 line")] {
        let lines = prompt("fs__write", json!({ "path": "a.txt", "content": content }));
        assert_eq!(lines[0], format!(r#"Allow fs__write to write {count} to "a.txt"?"#));
        assert_eq!((lines.last(), lines.len()), (lines.first(), content.lines().count() + 2));
    }
    let lines = prompt("fs__move", json!({ "from": "a.txt", "to": "x ".repeat(1000) }));
    assert_eq!(lines.last(), lines.first());
}

#[test]
fn each_of_several_edits_is_shown_as_a_diff() {
    let edits = json!([{ "old": "a", "new": "b\nEdit 9:" }, { "old": "c", "new": "" }]);
    assert_eq!(
        prompt("fs__edit", json!({ "path": "a.txt", "edits": edits })),
        [
            r#"Allow fs__edit to replace 2 texts in "a.txt" (diff: -2 +2)?"#,
            "Edit 1:",
            "- a",
            "+ b",
            "+ Edit 9:",
            "Edit 2:",
            "- c",
        ]
    );
    // Blank edits don't hide the one that would be made.
    let blank =
        json!({ "path": "a.txt", "old": "a", "new": "b", "edits": [{ "old": "", "new": "" }] });
    assert_eq!(prompt("fs__edit", blank)[2..], ["- a", "+ b"]);
}

#[test]
fn an_append_and_a_deletion_say_what_they_do_in_the_first_line() {
    assert_eq!(
        prompt("fs__write", json!({ "path": "a.txt", "content": "x\n", "append": true })),
        [r#"Allow fs__write to append 1 line to "a.txt"?"#, "append: true", "+ x"]
    );
    assert_eq!(
        prompt("fs__delete", json!({ "path": "src", "recursive": true })),
        [r#"Allow fs__delete to delete "src", with all that it holds?"#]
    );
}
