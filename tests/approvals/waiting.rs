//! `toolcrib approve`, for clients that can't ask.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use super::ASK;
use crate::assert_contains;
use crate::harness::{Client, ERAS, Home, Ran, ToolResult, Value, json, terminal};
use crate::reload::greeting;

const FOLDER: &str = ".local/state/toolcrib/approvals";
const WAITS: &str = "run `toolcrib approve`";

/// What a person sees who answers each question with a line of this, and then ends the input.
pub fn approve(home: &Home, typed: &str) -> String {
    approve_after(home, "", typed)
}

fn approve_after(home: &Home, typed_ahead: &str, typed: &str) -> String {
    let (mut person, keyboard) = terminal();
    write!(person, "{typed_ahead}").unwrap();
    if !typed_ahead.is_empty() {
        // The echo shows that the terminal has taken it in.
        BufReader::new(&person).read_line(&mut String::new()).unwrap();
    }
    let mut command = home.command(&["approve"]);
    let mut process = command.stdin(keyboard).stderr(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut shown) = (BufReader::new(process.stderr.take().unwrap()), Vec::new());
    let mut answers = typed.split_inclusive('\n');
    while screen.read_until(b']', &mut shown).unwrap() > 0 {
        if shown.ends_with(b"[y/N]") {
            write!(person, "{}", answers.next().unwrap_or("\u{4}")).unwrap();
        }
    }
    let shown = String::from_utf8(shown).unwrap();
    assert!(process.wait().unwrap().success(), "{shown}");
    shown
}

fn greet(client: &mut Client, name: &str) -> ToolResult {
    client.call("hello__greet", json!({ "name": name }))
}

fn waiting_files(home: &Home) -> Vec<PathBuf> {
    let paths = fs::read_dir(home.path(FOLDER)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.ends_with("lock")).collect()
}

#[test]
fn a_yes_runs_that_call_once_and_a_no_is_passed_on() {
    for era in ERAS {
        for capabilities in [json!({}), json!({ "elicitation": { "url": {} } })] {
            let home = Home::with("hello", &format!("audit = 'audit.log'\n{ASK}"));
            let mut client = Client::spawn(home.command(&[])).open(era, capabilities);
            for name in ["Ada", "Ada", "Bo\u{202e}"] {
                assert_contains!(greet(&mut client, name).err(), WAITS, "again");
            }
            let shown = approve(&home, "y\nn\n");
            assert_contains!(shown, "Call 2 of 2", r#""name": "Ada""#, r#""name": "Bo\u{202e}""#);
            assert_contains!(approve(&home, ""), "No calls are waiting");

            assert_contains!(greet(&mut client, "Eve").err(), WAITS);
            assert_contains!(greet(&mut client, "Bo\u{202e}").err(), "didn't approve");
            assert_eq!(greet(&mut client, "Ada").ok(), "Hello, Ada!");
            assert_contains!(greet(&mut client, "Ada").err(), WAITS);

            let log = home.read("config/toolcrib/audit.log");
            let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let logged: Value =
                lines.skip(3).map(|it| json!([it["outcome"], it["approval"]])).collect();
            let waits = ["refused", "unanswered"];
            assert_eq!(logged, json!([waits, ["refused", "declined"], ["ok", "approved"], waits]));
        }
    }
}

#[test]
fn only_a_terminal_can_answer_and_the_end_of_input_is_no_answer() {
    let home = Home::with("hello", ASK);
    let call = || home.run(&["call", "hello__greet", "name=Ada"]);
    assert_contains!(call().err(), WAITS);
    let yes = fs::File::open(home.write("yes", "y\n")).unwrap();
    assert_contains!(Ran::of(home.command(&["approve"]).stdin(yes)).err(), "in a terminal");
    approve(&home, "");
    assert_contains!(call().err(), WAITS);
    approve_after(&home, "y\n", "");
    assert_contains!(call().err(), WAITS);
    approve(&home, "y\n");
    assert_eq!(call().ok(), "Hello, Ada!\n");
}

#[test]
fn one_yes_is_used_once_among_servers() {
    let home = Home::with("hello", ASK);
    let mut clients = [(); 4].map(|()| home.serve(&[]));
    clients.iter_mut().for_each(|client| drop(greet(client, "Ada").err()));
    for _ in 0..5 {
        assert_contains!(approve(&home, "y\n"), "Call 1 of 1");
        let start =
            |client: &mut Client| client.start_call("hello__greet", json!({ "name": "Ada" }));
        let ids = clients.each_mut().map(|client| [start(client), start(client)]);
        let results = clients
            .iter_mut()
            .zip(ids)
            .flat_map(|(client, ids)| ids.map(|id| client.finish_call(id)));
        assert_eq!(results.filter(|result| result.0["isError"] == false).count(), 1);
    }
}

#[test]
fn a_yes_holds_only_for_that_build_and_those_settings() {
    let config = format!("{ASK}\nenv.KEY = '${{KEY}}'");
    let mut home = Home::with("hello", &config);
    home.env.push(("KEY".into(), "one".into()));
    let call = |home: &Home| home.run(&["call", "hello__greet", "name=Ada"]);
    call(&home).err();
    approve(&home, "y\n");

    home.env[0].1 = "other".into();
    assert_contains!(call(&home).err(), WAITS);
    home.env[0].1 = "one".into();
    home.config(format!("{config}\ngpu = true"));
    assert_contains!(call(&home).err(), WAITS);
    home.config(&config);
    home.write("config/toolcrib/plugins/hello.wasm", greeting("Howdy"));
    assert_contains!(call(&home).err(), WAITS);
    home.install("hello", "hello");
    assert_eq!(call(&home).ok(), "Hello, Ada!\n");
}

#[test]
fn a_yes_for_one_project_writes_in_no_other() {
    let home = Home::new();
    home.config("[plugins.fs]\ntools.write = 'ask'");
    let write = |project: &str| {
        fs::create_dir_all(home.path(project)).unwrap();
        home.run(&["call", "fs__write", "--write", project, "path=a.txt", "content=text"])
    };
    write("one").err();
    assert_contains!(approve(&home, "y\n"), "\n+ text\n", home.path("one").display().to_string());
    assert_contains!(write("other").err(), WAITS);
    write("one").ok();
    assert_eq!(home.read("one/a.txt"), "text");
}

#[test]
fn waiting_calls_are_private_and_bounded_and_a_flood_loses_no_yes() {
    let home = Home::with("hello", ASK);
    let mut client = home.serve(&[]);
    greet(&mut client, "Ada").err();
    approve(&home, "y\n");
    (0..110).for_each(|number| drop(greet(&mut client, &format!("guest {number}")).err()));
    assert_contains!(greet(&mut client, &"x".repeat(1 << 20)).err(), "1 MiB", "smaller");

    let files = waiting_files(&home);
    assert_eq!(files.len(), 100);
    for path in files.iter().chain([&home.path(FOLDER)]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_contains!(approve(&home, ""), "Call 1 of 99", "guest 11");
    assert_eq!(greet(&mut client, "Ada").ok(), "Hello, Ada!");
}

#[test]
fn a_yes_in_another_format_or_in_a_folder_that_others_can_write_runs_nothing() {
    let home = Home::with("hello", ASK);
    let mut client = home.serve(&[]);
    greet(&mut client, "Ada").err();
    approve(&home, "y\n");
    let file = &waiting_files(&home)[0];
    home.write(file, home.read(file).replace(r#""format":1"#, r#""format":2"#));
    assert_contains!(greet(&mut client, "Ada").err(), WAITS);

    approve(&home, "y\n");
    fs::set_permissions(home.path(FOLDER), fs::Permissions::from_mode(0o777)).unwrap();
    assert_contains!(greet(&mut client, "Ada").err(), "other users can write");
}

#[test]
fn calls_are_found_though_the_client_dropped_the_shells_state_folder() {
    let mut home = Home::with("hello", ASK);
    let mut client = home.serve(&[]);
    greet(&mut client, "Ada").err();
    home.env.push(("XDG_STATE_HOME".into(), home.path("state").display().to_string()));
    approve(&home, "y\n");
    assert_eq!(greet(&mut client, "Ada").ok(), "Hello, Ada!");
}

#[test]
fn a_client_that_cancels_every_form_is_approved_from_the_terminal() {
    for era in ERAS {
        let home = Home::with("hello", ASK);
        let mut client = super::asking_client(&home, era);
        let mut call = |answer| super::call_and_answer(&mut client, era, "Ada", answer).1;
        let cancel = || json!({ "action": "cancel" });
        assert_contains!(call(cancel()).err(), WAITS);
        approve(&home, "y\n");
        assert_eq!(call(cancel()).ok(), "Hello, Ada!");
        assert_contains!(call(cancel()).err(), WAITS);
        approve(&home, "y\n");
        // A later no in the form takes that yes back.
        assert!(!call(super::decide("deny")).err().contains(WAITS));
        assert_contains!(call(cancel()).err(), WAITS);
    }
}

#[test]
fn the_question_reaches_the_terminal_when_stderr_does_not() {
    let home = Home::with("hello", ASK);
    home.run(&["call", "hello__greet", "name=Ada"]).err();
    let (mut person, keyboard) = terminal();
    let mut command = home.command(&["approve"]);
    let mut process = command.stdin(keyboard).stderr(Stdio::null()).spawn().unwrap();
    assert!(BufReader::new(&person).lines().any(|line| line.unwrap().contains("Ada")));
    writeln!(person, "n").unwrap();
    assert!(process.wait().unwrap().success());
}
