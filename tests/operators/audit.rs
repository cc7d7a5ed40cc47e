//! The audit log.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::assert_contains;
use crate::harness::*;

const LOG: &str = "logs/audit.jsonl";

fn audited(rest: &str) -> Home {
    Home::with("probe", &format!("audit = '~/{LOG}'\n{rest}"))
}

fn lines(home: &Home, file: &str) -> Vec<Value> {
    home.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// These fields of each line about this event.
fn column(home: &Home, event: &str, fields: &[&str]) -> Value {
    let lines = lines(home, LOG).into_iter().filter(|line| line["event"] == event);
    lines.map(|line| fields.iter().map(|field| line[field].clone()).collect::<Value>()).collect()
}

fn mode(home: &Home, file: &str) -> u32 {
    fs::metadata(home.path(file)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_call_gets_one_private_line_without_its_arguments() {
    for era in ERAS {
        let home = audited("");
        let mut client = home.serve_in(era, &[]);
        client.call("probe__repeat", json!({ "text": "diary", "times": 2 })).ok();
        let [mut line] = lines(&home, LOG).try_into().unwrap();
        humantime::parse_rfc3339(line["time"].take().as_str().unwrap()).unwrap();
        assert!(line["duration_ms"].take().as_f64().unwrap() > 0.0);
        let expected = json!({
            "time": null, "pid": client.child.id(), "event": "call", "principal": "local", "client": "tests 1",
            "tool": "probe__repeat", "plugin": "probe", "digest": super::digest("probe"),
            "outcome": "ok", "duration_ms": null, "approval": "not_needed", "denied": [],
        });
        assert_eq!(line, expected);
        assert_eq!((mode(&home, LOG), mode(&home, "logs")), (0o600, 0o700));
    }
}

#[test]
fn every_way_of_failing_gets_its_line() {
    let home = audited("[plugins.probe]\nmemory = '8MiB'\ntools = { count = 'ask' }");
    let mut client = home.serve(&[]);
    client.not_served("nothing");
    client.call("probe__allocate", json!({ "mib": "diary" })).err();
    client.call("probe__count", json!({})).err();
    client.call("probe__allocate", json!({ "mib": 64 })).err();
    client.call("probe__trap", json!({})).err();
    client.call("probe__gpus", json!({})).err();
    let spinning = client.start_call("probe__spin", json!({}));
    client.wait_for_log("spinning");
    client.notify("notifications/cancelled", json!({ "requestId": spinning }));
    client.close();
    let expected = json!([
        ["nothing", "not_served", null],
        ["probe__allocate", "bad_arguments", null],
        ["probe__count", "refused", null],
        ["probe__allocate", "stopped", "memory"],
        ["probe__trap", "stopped", null],
        ["probe__gpus", "error", null],
        ["probe__spin", "cancelled", null],
    ]);
    assert_eq!(column(&home, "call", &["tool", "outcome", "limit"]), expected);
    assert_eq!(lines(&home, LOG)[5]["denied"], json!(["gpu"]));
    assert!(!home.read(LOG).contains("diary"));
}

#[test]
fn a_denial_is_recorded_without_the_argument_that_caused_it() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let home = audited(&format!(
        "plugins.probe.read = ['~/logs']\nplugins.fetch.http = ['http://{closed}']"
    ));
    home.install("fetch", "fetch");
    let inside = home.write("logs/diary", "");
    let mut client = home.serve(&[]);
    client.call("probe__write", json!({ "path": inside, "text": "" })).err();
    client.call("probe__read", json!({ "path": home.path("logs/../diary") })).err();
    client.call("fetch__send", json!({ "url": format!("https://{closed}") })).err();
    client.call("fetch__send", json!({ "url": format!("http://{closed}") })).err();
    let expected = json!([[["write"]], [["path"]], [["origin"]], [[]]]);
    assert_eq!(column(&home, "call", &["denied"]), expected);
    assert!(!["diary", "127.0.0.1"].iter().any(|argument| home.read(LOG).contains(argument)));
}

#[test]
fn a_secret_that_an_error_cuts_short_is_masked_too() {
    let (long, alike) = ("hush".repeat(20), "hush".repeat(5) + "tail");
    let home = audited(&format!(
        "audit_arguments = true\nplugins.calc.env = {{ A = '{long}', B = '{alike}' }}"
    ));
    let error = home.run(&["call", "calc__eval", &format!("expression={long}")]).err();
    assert!(error.contains("hush") && !error.contains(&long), "{error}");
    home.run(&["call", "calc__eval", &format!("expression={alike}")]).err();
    assert!(!["hush", "tail"].iter().any(|piece| home.read(LOG).contains(piece)));
}

#[test]
fn approvals_are_recorded() {
    let home = audited("[plugins.probe]\ntools = { count = 'ask' }");
    let mut client = Client::spawn(home.command(&[])).open(Era::Old, json!({ "elicitation": {} }));
    let allow = json!({ "action": "accept", "content": { "decision": "allow_15_minutes" } });
    for answer in [json!({ "action": "decline" }), allow] {
        let call = client.start_call("probe__count", json!({}));
        let question = client.next("elicitation/create");
        client.answer(&question, answer);
        client.finish_call(call);
    }
    client.call("probe__count", json!({})).ok();
    let mut client = Client::spawn(home.command(&[])).open(Era::New, json!({ "elicitation": {} }));
    client.call("probe__count", json!({}));
    let expected = json!([
        ["refused", "declined"],
        ["ok", "approved"],
        ["ok", "standing"],
        ["input_required", "unanswered"],
    ]);
    assert_eq!(column(&home, "call", &["outcome", "approval"]), expected);
}

#[test]
fn arguments_are_logged_on_request_and_secrets_never() {
    let mut home = audited(
        "audit_arguments = true\n[plugins.probe]\nenv = { A = 'key=${KEY}', B = 'hun\"ter2', C = '90210' }",
    );
    home.env.push(("KEY".into(), "s3cret-key".into()));
    home.write("config/toolcrib/token", "s3cret-token\n");
    let mut client = home.serve(&[]);
    client.call("probe__repeat", json!({ "text": "a s3cret-key\nb", "times": 90210 }));
    client.call("probe__repeat", json!({ "text": "", "times": "hun\"ter2", "s3cret-key": 1 }));
    client.call("probe__allocate", json!({ "mib": "hun\"ter2" })).err();
    client.not_served("s3cret-key s3cret-token");
    client.call("probe__repeat", json!({ "text": "s3cret-key".repeat(100_000), "times": 0 }));
    let log = home.read(LOG);
    assert!(!["s3cret", "ter2"].iter().any(|secret| log.contains(secret)), "{log}");
    assert!(log.len() < 30_000);
    let lines = lines(&home, LOG);
    assert_eq!(lines[0]["arguments"], json!({ "text": "a [secret]\nb", "times": "[secret]" }));
    assert_contains!(lines[2]["error"], "Bad arguments");
}

#[test]
fn reloads_are_recorded_down_to_the_one_that_ends_the_log() {
    let home = audited("");
    let mut client = home.serve(&[]);
    client.call("probe__count", json!({})).ok();
    let replace = |path: &str, contents: &[u8]| {
        fs::rename(home.write("new", contents), home.path("config/toolcrib").join(path)).unwrap();
    };
    replace("plugins/probe.wasm", &fs::read(fixture("hello")).unwrap());
    client.wait_for_log("reloaded plugin probe");
    replace("plugins/probe.wasm", b"broken");
    client.wait_for_log("didn't reload");
    replace("config.toml", b"audit =");
    client.wait_for_log("last good config");
    replace("config.toml", b"# no log");
    client.wait_for_log("reloaded the config");
    client.call("calc__add", json!({ "a": 1, "b": 2 })).ok();
    let expected = json!([
        ["probe", super::digest("hello"), "reloaded"],
        ["probe", null, "failed"],
        [null, null, "failed"],
        [null, null, "reloaded"],
    ]);
    assert_eq!(column(&home, "reload", &["plugin", "digest", "outcome"]), expected);
    assert_eq!(column(&home, "call", &["tool"]), json!([["probe__count"]]));
}

#[test]
fn it_survives_rotation_and_stays_private() {
    let home = audited("");
    let mut client = home.serve(&[]);
    let mut count = || client.call("probe__count", json!({})).ok();
    count();
    fs::rename(home.path(LOG), home.path("logs/audit.jsonl.1")).unwrap();
    fs::set_permissions(home.write(LOG, ""), fs::Permissions::from_mode(0o644)).unwrap();
    count();
    assert_eq!((lines(&home, "logs/audit.jsonl.1").len(), lines(&home, LOG).len()), (1, 1));
    assert_eq!(mode(&home, LOG), 0o600);
    home.write(LOG, "");
    count();
    assert_eq!(lines(&home, LOG).len(), 1);
    fs::remove_dir_all(home.path("logs")).unwrap();
    count();
    assert_eq!(lines(&home, LOG).len(), 1);
}

#[test]
fn several_servers_share_it() {
    let home = audited("audit_arguments = true");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut client = home.serve(&[]);
                for _ in 0..40 {
                    client.call("probe__repeat", json!({ "text": "x".repeat(9000), "times": 0 }));
                }
            });
        }
    });
    assert_eq!(lines(&home, LOG).len(), 120);
}

#[test]
fn no_call_runs_while_it_cannot_be_written() {
    let home = audited("");
    fs::create_dir_all(home.path(LOG)).unwrap();
    let mut client = home.serve(&[]);
    let refusal = client.call("probe__print", json!({ "text": "I ran" })).err();
    assert_contains!(refusal, "didn't run", "audit log", LOG, "regular file");
    assert_contains!(home.run(&["call", "calc__add", "a=1", "b=2"]).err(), "audit log");
    fs::remove_dir(home.path(LOG)).unwrap();
    client.call("probe__count", json!({})).ok();
    client.close();
    assert!(!client.log.contains("I ran"));
    assert_eq!(lines(&home, LOG).len(), 1);
}

#[test]
fn a_line_that_fails_after_its_call_is_written_later() {
    let home = audited("");
    let mut client = home.serve(&[]);
    let spinning = client.start_call("probe__spin", json!({}));
    client.wait_for_log("spinning");
    fs::remove_file(home.path(LOG)).unwrap();
    fs::create_dir(home.path(LOG)).unwrap();
    client.notify("notifications/cancelled", json!({ "requestId": spinning }));
    client.wait_for_log("can't be written");
    fs::remove_dir(home.path(LOG)).unwrap();
    client.call("probe__count", json!({})).ok();
    assert_eq!(column(&home, "call", &["outcome"]), json!([["cancelled"], ["ok"]]));
}

#[test]
fn no_grant_reaches_it_or_its_rotated_copies_and_denials_are_recorded() {
    let home = audited("audit_arguments = true\n[plugins.probe]\nwrite = ['~']\nreveal = ['*']");
    let mut client = home.serve(&[]);
    let neighbour = home.write("logs/audit.txt", "mine");
    assert_eq!(client.call("probe__read", json!({ "path": neighbour })).ok(), "mine");
    for file in ["audit.jsonl.1", "audit.jsonl.2.gz", "audit.jsonl-20270101", "audit.jsonl"] {
        let path = home.write(format!("logs/{file}"), "");
        client.call("probe__read", json!({ "path": path })).err();
        client.call("probe__write", json!({ "path": path, "text": "forged" })).err();
        assert!(!home.read(&path).lines().any(|line| line.starts_with("forged")));
        assert_contains!(lines(&home, LOG).pop().unwrap()["details"][0], file);
    }
}
