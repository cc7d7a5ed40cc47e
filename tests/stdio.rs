//! The protocol over stdin and stdout.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::assert_contains;
use crate::harness::{Client, ERAS, Era, Home, Ran, Value, json, terminal};

const HELLO: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","#,
    r#""capabilities":{},"clientInfo":{"name":"tests","version":"1"}}}"#,
);

fn call(id: usize, tool: &str, arguments: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": tool, "arguments": arguments } })
}

fn add(id: usize) -> Value {
    call(id, "calc__add", json!({ "a": id, "b": 37 }))
}

fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {reply}"))
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

/// A server whose output nobody reads until the test does.
fn spawn_unread(home: &Home) -> std::process::Child {
    let mut command = home.command(&[]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn the_main_job_works_in_both_eras() {
    let home = Home::new();
    home.write("project/notes.txt", "Bring the torque wrench.\n");
    for era in ERAS {
        let mut client = home.serve_in(era, &["--read", "project"]);
        let names = client.tool_names();
        assert!(
            ["calc__add", "fs__cat", "fs__ls", "gpu__find"]
                .iter()
                .all(|name| names.contains(&name.to_string()))
        );
        assert_eq!(client.call("calc__add", json!({ "a": 25, "b": 37 })).ok(), "62");
        assert_contains!(client.call("fs__ls", json!({ "path": "." })).ok(), "notes.txt");
        assert_contains!(
            client.call("fs__cat", json!({ "path": "notes.txt" })).ok(),
            "torque wrench"
        );
        assert!(client.close().success());
    }
}

#[test]
fn every_revision_is_spoken() {
    let home = Home::new();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(home.command(&["serve"]));
        let server = client.initialize(version, json!({}));
        assert_eq!(server["protocolVersion"], version);
        assert_eq!(server["capabilities"]["tools"]["listChanged"], true);
        assert_eq!(client.call("calc__add", json!({ "a": 1, "b": 2 })).ok(), "3");
    }
    let discovered = home.serve_in(Era::New, &[]).result("server/discover", json!({}));
    assert_contains!(discovered["supportedVersions"], "2024-11-05", "2026-07-28");
}

#[test]
fn it_serves_over_a_socket_pair() {
    let home = Home::new();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let stream = || Stdio::from(OwnedFd::from(theirs.try_clone().unwrap()));
    let mut server =
        home.command(&[]).stdin(stream()).stdout(stream()).stderr(Stdio::null()).spawn().unwrap();
    writeln!(ours, "{HELLO}\n{}", add(25)).unwrap();
    let reply = BufReader::new(&ours).lines().nth(1).unwrap().unwrap();
    assert_eq!(text(&parse(&reply)), "62");
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(server.wait().unwrap().success());
    let flags = rustix::fs::fcntl_getfl(&theirs).unwrap();
    assert!(!flags.contains(rustix::fs::OFlags::NONBLOCK), "the stream was left non-blocking");
}

#[test]
fn it_serves_from_a_file_saved_on_windows_to_a_file() {
    let home = Home::new();
    let requests: String = (1..=500).map(|id| format!("\r\n\r\n{}", add(id))).collect();
    let input = File::open(home.write("in.jsonl", format!("\u{feff}{HELLO}{requests}"))).unwrap();
    Ran::of(home.command(&[]).stdin(input).stdout(File::create(home.path("out.jsonl")).unwrap()))
        .ok();
    let replies: Vec<_> = home.read("out.jsonl").lines().skip(1).map(parse).collect();
    assert_eq!(replies.len(), 500);
    for reply in replies {
        assert_eq!(text(&reply), (reply["id"].as_u64().unwrap() + 37).to_string());
    }
}

#[test]
fn slow_calls_from_a_file_are_all_answered() {
    let home = Home::with("probe", "[plugins.probe]\ntools.count = 'ask'");
    let hello = HELLO.replace(r#""capabilities":{}"#, r#""capabilities":{"elicitation":{}}"#);
    let sleep = |id| call(id, "probe__sleep", json!({ "milliseconds": 2500 }));
    let unanswerable = call(3, "probe__count", json!({}));
    let input =
        home.write("in.jsonl", format!("{hello}\n{}\n{}\n{unanswerable}", sleep(1), sleep(2)));
    let output = Ran::of(home.command(&[]).stdin(File::open(input).unwrap())).ok();
    let replies: Vec<_> = output.lines().map(parse).filter(|it| it["method"].is_null()).collect();
    let answer = |id: usize| text(replies.iter().find(|reply| reply["id"] == id).unwrap());
    assert_eq!([answer(1), answer(2)], ["awake"; 2]);
    assert_contains!(answer(3), "before the user answered");
}

#[test]
fn it_serves_on_a_terminal() {
    let home = Home::new();
    let (mut keyboard, screen) = terminal();
    let mut command = home.command(&[]);
    let mut server = command
        .stdin(screen.try_clone().unwrap())
        .stdout(screen)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    writeln!(keyboard, "{HELLO}\n{}", add(25)).unwrap();
    let mut shown = BufReader::new(&keyboard).lines().map(Result::unwrap);
    assert!(shown.any(|line| line.contains(r#""text":"62""#)));
    write!(keyboard, "\u{4}").unwrap();
    assert!(server.wait().unwrap().success());
}

#[test]
fn what_is_not_a_message_gets_an_error_and_the_server_goes_on() {
    let home = Home::new();
    let mut client = Client::spawn(home.command(&[]));
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(10_000), "]".repeat(10_000));
    let too_long = format!(r#"{{"a":"{}"}}"#, "x".repeat(32 << 20));
    for initialized in [false, true] {
        client.send_line(r#"{"jsonrpc":"2.0","id":99,"result":{}}"#);
        for (line, code, id) in [
            (&b"{not json"[..], -32700, Value::Null),
            (b"\xff\xfe", -32700, Value::Null),
            (deep.as_bytes(), -32700, Value::Null),
            (too_long.as_bytes(), -32600, Value::Null),
            (
                br#"{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":"\ud83d"}}"#,
                -32700,
                json!(7),
            ),
            (b"42", -32600, Value::Null),
            (b"[]", -32600, Value::Null),
            (br#"{"id":"a","method":"ping"}"#, -32600, json!("a")),
        ] {
            client.send_line(line);
            let reply = client.wait_for(|_| true);
            assert_eq!(
                (&reply["error"]["code"], reply.get("id")),
                (&json!(code), Some(&id).filter(|id| !id.is_null())),
                "{reply}"
            );
        }
        if !initialized {
            client.initialize("2025-11-25", json!({}));
        }
    }
    assert_eq!(client.error("no/such", json!({}))["code"], -32601);
    assert_eq!(client.error("tools/call", json!({ "name": 5 }))["code"], -32602);
    assert_eq!(client.call("calc__add", json!({ "a": 25, "b": 37 })).ok(), "62");
}

#[test]
fn a_batch_gets_one_array_of_replies() {
    let home = Home::new();
    let mut client = Client::spawn(home.command(&[]));
    client.initialize("2025-03-26", json!({}));
    client.send_line(
        json!([add(10), { "jsonrpc": "2.0", "method": "notifications/x" }, 7, add(20)]).to_string(),
    );
    let replies = client.wait_for(Value::is_array);
    assert_eq!(replies.as_array().unwrap().len(), 3);
    assert_contains!(replies, r#""47""#, r#""57""#, "-32600");
}

#[test]
fn batches_and_unreadable_ids_follow_the_revision() {
    let home = Home::new();
    for (revision, has_batches, id) in [
        ("2024-11-05", true, Some(&Value::Null)),
        ("2025-03-26", true, Some(&Value::Null)),
        ("2025-06-18", false, Some(&Value::Null)),
        ("2025-11-25", false, None),
    ] {
        let mut client = Client::spawn(home.command(&[]));
        client.initialize(revision, json!({}));
        client.send_line("{not json");
        assert_eq!(client.wait_for(|_| true).get("id"), id, "{revision}");
        client.send_line(json!([add(10)]).to_string());
        let reply = client.wait_for(|_| true);
        assert_eq!(reply.is_array(), has_batches, "{revision}: {reply}");
        assert_contains!(reply, if has_batches { "47" } else { "one message at a time" });
    }
}

#[test]
fn requests_that_share_an_id_are_all_answered() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    client.send_line(format!("{0}\n{0}\n{0}", add(25)));
    for _ in 0..3 {
        assert_eq!(text(&client.reply(25)), "62");
    }
}

#[test]
fn a_cancelled_call_stops_and_gets_no_reply() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'\nwrite = ['~/out']");
    home.write("out/file", "");
    for era in ERAS {
        let mut client = home.serve_in(era, &[]);
        let spinning = client.start_call("probe__spin", json!({}));
        client.wait_for_log("spinning");
        client.notify("notifications/cancelled", json!({ "requestId": spinning }));
        // A plugin with a write grant runs one call at a time, so this shows that the loop ended.
        assert_eq!(client.call("probe__count", json!({})).ok(), "1");
        assert!(client.close().success());
        assert_eq!(client.unread, [] as [Value; 0]);
    }
}

#[test]
fn a_cancelled_calls_id_can_be_used_again() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'");
    let mut client = home.serve_in(Era::Old, &[]);
    let id = client.start_call("probe__spin", json!({}));
    client.wait_for_log("spinning");
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    client.send_line(format!("{cancel}\n{}", call(id as usize, "probe__count", json!({}))));
    assert_eq!(client.finish_call(id).ok(), "1");
}

#[test]
fn at_the_end_of_input_quick_calls_finish_and_the_rest_get_an_error() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'");
    let mut client = home.serve_in(Era::New, &[]);
    let listening = client
        .start("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let quick = client.start_call("probe__sleep", json!({ "milliseconds": 100 }));
    let spinning = client.start_call("probe__spin", json!({}));
    let endless: Vec<_> = (0..300)
        .map(|_| client.start_call("probe__sleep", json!({ "milliseconds": 1e9 })))
        .collect();
    assert!(client.close().success());
    assert_eq!(client.finish_call(quick).ok(), "awake");
    for id in endless.into_iter().chain([spinning]) {
        assert_contains!(client.finish_call(id).err(), "shutting down");
    }
    client.result_of(listening);
}

#[test]
fn a_call_at_the_end_of_input_waits_for_its_plugin_to_compile() {
    let mut home = Home::new();
    home.cache = home.path("empty-cache");
    let mut client = home.serve(&[]);
    let id = client.start_call("calc__add", json!({ "a": 25, "b": 37 }));
    assert!(client.close().success());
    assert_eq!(client.finish_call(id).ok(), "62");
}

#[test]
fn a_client_that_writes_everything_before_it_reads_is_served_and_can_cancel() {
    let home = Home::with("probe", "[plugins.probe]\ntimeout = '1h'");
    let mut server = spawn_unread(&home);
    let mut stdin = server.stdin.take().unwrap();
    writeln!(stdin, "{HELLO}\n{}", call(1, "probe__spin", json!({}))).unwrap();
    for id in 2..=10_000 {
        writeln!(
            stdin,
            "{}",
            call(id, "probe__repeat", json!({ "text": id.to_string(), "times": 200 }))
        )
        .unwrap();
    }
    for id in [1, 10_000] {
        writeln!(stdin, "{}", json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })).unwrap();
    }
    let mut replies = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .skip(1)
        .map(|line| parse(&line.unwrap()));
    let mut unanswered: std::collections::BTreeSet<_> = (2..10_000).collect();
    for reply in replies.by_ref().take(unanswered.len()) {
        assert_eq!(text(&reply), reply["id"].to_string().repeat(200));
        assert!(unanswered.remove(&reply["id"].as_u64().unwrap()), "{}", reply["id"]);
    }
    drop(stdin);
    assert_eq!(replies.next(), None);
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_client_that_never_reads_stderr_does_not_stall_the_server() {
    let home = Home::with("probe", "");
    let print =
        |id| format!("{}\n", call(id, "probe__print", json!({ "text": "noise", "times": 5000 })));
    let input =
        home.write("in.jsonl", format!("{HELLO}\n{}", (1..=5).map(print).collect::<String>()));
    let mut command = home.command(&[]);
    let mut server = command
        .stdin(File::open(input).unwrap())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut replies = String::new();
    server.stdout.take().unwrap().read_to_string(&mut replies).unwrap();
    assert_eq!(replies.lines().count(), 6);
    assert!(server.wait().unwrap().success());
}

#[test]
fn it_exits_when_nobody_reads_its_output() {
    let home = Home::new();
    let mut server = spawn_unread(&home);
    drop(server.stdout.take());
    let mut stdin = server.stdin.take().unwrap();
    writeln!(stdin, "{HELLO}").unwrap();
    assert!(server.wait().unwrap().success());
}
