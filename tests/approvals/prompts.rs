//! What a person is shown before a file changes.

use super::asking_client;
use crate::harness::{Era, Home, Value, json};

/// The lines after the first.
fn prompt(tool: &str, arguments: Value) -> Vec<String> {
    let home = Home::new();
    home.write("project/a.txt", "the file's own text");
    home.config("[plugins.fs]\nwrite = ['~/project']\ntools = { '*' = 'ask' }");
    let mut client = asking_client(&home, Era::Old);
    client.start_call(tool, arguments);
    let question = client.next("elicitation/create");
    let mut lines = question["params"]["message"].as_str().unwrap().split('\n').map(str::to_owned);
    assert_eq!(
        lines.next().unwrap(),
        format!("Allow the tool {tool} to run with these arguments?")
    );
    lines.collect()
}

#[test]
fn an_edit_is_shown_as_a_diff_with_its_other_arguments() {
    let (old, new) = ("fn main() {\n\told();\n}\n", "fn main() {\n\tnew(\"x\");\n\tmore();\n}\n");
    assert_eq!(
        prompt("fs__edit", json!({ "path": "a.txt", "old": old, "new": new, "all": true })),
        [
            r#"path: "a.txt""#,
            "all: true",
            "old (-) and new (+):",
            "  fn main() {",
            "- \told();",
            "+ \tnew(\"x\");",
            "+ \tmore();",
            "  }",
            r#"That removes 1 line and adds 2 lines at every match in "a.txt"."#,
        ]
    );
}

#[test]
fn an_edit_of_a_line_break_alone_shows() {
    let diff = |old, new| {
        let lines = prompt("fs__edit", json!({ "path": "a.txt", "old": old, "new": new }));
        lines[2..lines.len() - 1].to_vec()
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
            r#"path: "a.txt\nall: 1""#,
            "overwrite: true",
            "content:",
            "+ one",
            r#"+ path: "b.txt"\u{d}two\u{2028}\u{1b}[2J"#,
            r#"That replaces all of "a.txt\nall: 1" with 2 lines."#,
        ]
    );
}
