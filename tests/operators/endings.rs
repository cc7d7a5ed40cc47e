//! However the process ends, short of SIGKILL, each call that started has its audit line.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::assert_contains;
use crate::harness::*;
use crate::http::server::{CONFIG, Server};

const SIGNALS: [Signal; 3] = [Signal::TERM, Signal::INT, Signal::HUP];

fn audited() -> Home {
    let tools = "timeout = '1h'\ntools.count = 'ask'";
    Home::with("probe", &format!("audit = '~/audit'\n{CONFIG}[plugins.probe]\n{tools}"))
}

fn send(process: &Child, signal: Signal) {
    kill_process(Pid::from_child(process), signal).unwrap();
}

fn outcomes(home: &Home) -> Vec<String> {
    let outcome = |line| {
        let line: Value = serde_json::from_str(line).unwrap();
        line["outcome"].as_str().unwrap().to_owned()
    };
    home.read("audit").lines().map(outcome).collect()
}

#[test]
fn a_signal_over_stdio() {
    for signal in SIGNALS.into_iter().chain([Signal::USR1]) {
        let home = audited();
        let mut client =
            Client::spawn(home.command(&[])).open(Era::Old, json!({ "elicitation": {} }));
        client.start_call("probe__count", json!({}));
        client.next("elicitation/create");
        // Calls that come together are spread over other threads.
        let sleep = json!({ "name": "probe__sleep", "arguments": { "milliseconds": 1e9 } });
        let call =
            |id| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": sleep });
        client.send_line(Vec::from_iter((100..110).map(|id| call(id).to_string())).join("\n"));
        (0..10).for_each(|_| drop(client.wait_for_log("sleeping")));
        send(&client.child, signal);
        assert_eq!(client.child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(outcomes(&home), ["cancelled"; 11]);
    }
}

#[test]
fn a_second_signal_over_http() {
    for signal in SIGNALS {
        let home = audited();
        let mut server = Server::start(&home);
        let _calls = ERAS.map(|era| {
            let call =
                server.caller(era).call("probe__sleep", json!({ "milliseconds": 1e9 })).start();
            server.process.wait_for_log("sleeping");
            call
        });
        send(&server.process.child, signal);
        server.process.wait_for_log("stopping");
        send(&server.process.child, signal);
        assert!(server.process.close().success());
        assert_eq!(outcomes(&home), ["cancelled"; 2]);
    }
}

#[test]
fn a_signal_to_the_command_line() {
    for signal in SIGNALS {
        let home = audited();
        let mut call = Client::spawn(home.command(&["call", "probe__spin"]));
        call.wait_for_log("spinning");
        send(&call.child, signal);
        assert_eq!(call.close().signal(), Some(signal.as_raw()));
        assert_eq!(outcomes(&home), ["cancelled"]);
    }
}

#[test]
fn ctrl_c_at_a_question() {
    let (home, (person, screen)) = (audited(), terminal());
    let mut command = home.command(&["call", "probe__count"]);
    let mut call = command.stdin(screen.try_clone().unwrap()).stderr(screen).spawn().unwrap();
    assert!(BufReader::new(&person).lines().any(|line| line.unwrap().contains("probe__count")));
    send(&call, Signal::INT);
    assert_eq!(call.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_eq!(outcomes(&home), ["cancelled"]);
}

#[test]
fn a_hang_up_is_still_ignored_under_nohup() {
    let home = audited();
    let mut command = home.program("sh");
    command.args(["-c", r#"trap '' HUP; exec "$0""#, env!("CARGO_BIN_EXE_toolcrib")]);
    let mut client = Client::spawn(command).open(Era::Old, json!({}));
    send(&client.child, Signal::HUP);
    assert_eq!(client.call("probe__sleep", json!({ "milliseconds": 1 })).ok(), "awake");
    assert!(client.close().success());
}

#[test]
fn a_closed_stdin() {
    let home = audited();
    let mut client = home.serve(&[]);
    let id = client.start_call("probe__sleep", json!({ "milliseconds": 1e9 }));
    assert!(client.close().success());
    assert_contains!(client.finish_call(id).err(), "shutting down");
    assert_eq!(outcomes(&home), ["cancelled"]);
}

#[test]
fn a_closed_stdout() {
    let home = audited();
    let mut command = home.command(&[]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let mut request = |id: u32, method, params| {
        let line = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        writeln!(stdin, "{line}").unwrap();
    };
    let client = json!({ "name": "tests", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    request(0, "initialize", hello);
    for id in 1..=3 {
        let sleep = json!({ "name": "probe__sleep", "arguments": { "milliseconds": 1e9 } });
        request(id, "tools/call", sleep);
    }
    let log = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(log.filter(|line| line.contains("sleeping")).take(3).count(), 3);
    drop(server.stdout.take());
    request(4, "ping", json!({}));
    assert!(server.wait().unwrap().success());
    assert_eq!(outcomes(&home), ["cancelled"; 3]);
}
