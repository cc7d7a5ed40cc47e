//! Many hosts. Here `ssh` is a script that runs its command on this machine; the second suite has a
//! real one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{column, eventually, has_ended, machine, status, uuid};
use crate::assert_contains;
use crate::harness::{Home, json};

const SSH: &str = r#"#!/bin/sh
echo "$@" >> ssh.log
while [ "$1" != -- ]; do shift; done
export SERVER="${2#*@}"
case $SERVER in
down) echo 'ssh: connect to host down port 22: No route to host' >&2; exit 255 ;;
stuck) sleep 600 & echo $$ $! > stuck.new; mv stuck.new stuck; wait ;;
esac
printf 'Welcome to <%s>' "$SERVER"
exec "$3"
"#;

/// Prints the file that is named after the server and the arguments, and fails unless it is XML.
const NVIDIA_SMI: &str = r#"#!/bin/sh
file="servers/$SERVER $*"
[ -f "$file" ] && cat "$file" && grep -q '<gpu' "$file"
"#;

/// A machine with no GPU of its own, and these SSH hosts.
fn fleet(hosts: &[&str]) -> Home {
    let mut home = machine("driver init=9");
    for (name, script) in [("bin/ssh", SSH), ("bin/nvidia-smi", NVIDIA_SMI)] {
        fs::set_permissions(home.write(name, script), Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap());
    home.env.push(("PATH".into(), path));
    home.config(format!("[gpu]\nssh = {hosts:?}"));
    home
}

fn gpu(uuid: &str, free: usize, more: &str) -> String {
    format!(
        "<gpu><product_name>NVIDIA H100 80GB HBM3</product_name><uuid>{uuid}</uuid>{more}\
         <fb_memory_usage><total>81559 MiB</total><free>{free} MiB</free></fb_memory_usage></gpu>"
    )
}

fn log(gpus: &str) -> String {
    format!("<?xml version=\"1.0\" ?>\n<nvidia_smi_log>{gpus}</nvidia_smi_log>")
}

fn give_gpus(home: &Home, host: &str, free: &[usize]) {
    let gpus = free.iter().zip(0..).map(|(&free, i)| gpu(&format!("GPU-{host}-{i}"), free, ""));
    home.write(format!("servers/{host} -q -x"), log(&gpus.collect::<String>()));
}

#[test]
fn a_job_for_several_gpus_goes_to_one_host() {
    let home = fleet(&["a", "ml@b", "c", "down"]);
    give_gpus(&home, "a", &[80000, 100]);
    give_gpus(&home, "b", &[50000, 100, 60000]);
    give_gpus(&home, "c", &[70000, 45000]);
    let mut client = home.serve(&[]);
    let two = client.call("gpu__find", json!({ "memory_gb": 40, "count": 2 }));
    assert_contains!(two.ok(), "on host b.\nCUDA_VISIBLE_DEVICES=GPU-b-2,GPU-b-0\n", "No route");
    assert_eq!(column(&two, "other_hosts", "cuda_visible_devices"), json!(["GPU-c-0,GPU-c-1"]));
    // This machine's lack of a driver isn't among them.
    assert_eq!(column(&two, "problems", "host"), json!(["down"]));
    let one = client.call("gpu__find", json!({ "memory_gb": 55 }));
    assert_eq!(column(&one, "gpus", "host"), json!(["a", "c", "b"]));
}

#[test]
fn the_host_argument_only_chooses_among_the_operators_hosts() {
    let home = fleet(&["gpu1.example", "gpu2"]);
    give_gpus(&home, "gpu1.example", &[100]);
    let mut client = home.serve(&[]);
    for host in ["gpu3", "-oProxyCommand=true", "gpu1; true"] {
        let error = client.call("gpu__status", json!({ "host": host })).err();
        assert_contains!(error, "No host is named", "gpu1.example, gpu2");
    }
    assert!(!home.path("ssh.log").exists());
    let result = client.call("gpu__status", json!({ "host": "GPU1" }));
    assert_eq!(column(&result, "gpus", "host"), json!(["gpu1.example"]));
    assert_eq!(home.read("ssh.log").lines().count(), 1);
}

#[test]
fn a_gpu_that_two_sources_see_is_listed_once() {
    let home = fleet(&["alias", "ml@alias"]);
    home.write("scenario", "gpu");
    home.write("servers/alias -q -x", log(&(gpu(&uuid(0), 1, "") + &gpu(&uuid(1), 1, ""))));
    let result = status(&mut home.serve(&[]));
    assert_eq!(column(&result, "gpus", "uuid"), json!([uuid(0), uuid(1)]));
    assert_eq!(column(&result, "hosts", "source"), json!(["nvml", "ssh"]));
}

#[test]
fn a_dead_gpu_that_fails_nvidia_smi_leaves_the_others() {
    let home = fleet(&["a", "upgraded"]);
    let dead = "Unable to determine the device handle for GPU1: Unknown Error";
    home.write(
        "servers/a -L",
        format!("GPU 0: H100 (UUID: GPU-0)\n{dead}\nGPU 2: H100 (UUID: GPU-2)"),
    );
    home.write("servers/a -q -x", dead);
    home.write("servers/a -q -x -i 0", log(&gpu("GPU-0", 1, "")));
    home.write("servers/a -q -x -i 1", dead);
    home.write("servers/a -q -x -i 2", log(&gpu("GPU-2", 1, "")));
    let mismatch = "Failed to initialize NVML: Driver/library version mismatch";
    home.write("servers/upgraded -q -x", mismatch);
    let result = status(&mut home.serve(&[]));
    assert_eq!(column(&result, "gpus", "index"), json!([0, 2]));
    assert_eq!(column(&result, "problems", "host"), json!(["a", "upgraded"]));
    assert_contains!(result.ok(), format!("GPU 1: nvidia-smi failed: {dead}"), mismatch);
}

#[test]
fn no_command_line_spoils_a_hosts_answer() {
    let home = fleet(&["a"]);
    let name = "./run&go --key=hunter2 <in \u{1}\n@toolcrib missing\n";
    let process = format!("<process_info><process_name>{name}</process_name></process_info>");
    home.write(
        "servers/a -q -x",
        log(&gpu("GPU-0", 1, &format!("<processes>{process}</processes>"))),
    );
    let result = status(&mut home.serve(&[]));
    assert_eq!(column(&result, "gpus", "processes"), json!([[{ "name": "run" }]]));
    assert!(!result.0.to_string().contains("hunter2"));
}

#[test]
fn a_host_that_never_answers_is_a_problem_and_leaves_no_process() {
    let home = fleet(&["stuck"]);
    let ssh_has_ended = || home.read("stuck").split_whitespace().all(has_ended);
    let mut client = home.serve(&[]);
    client.start_call("gpu__status", json!({}));
    eventually(|| home.path("stuck").exists());
    client.close();
    eventually(ssh_has_ended);

    home.config("[gpu]\nssh = ['stuck']\ntimeout = '1s'");
    let mut client = home.serve(&[]);
    assert_contains!(status(&mut client).ok(), "stuck: No answer within 1s");
    eventually(ssh_has_ended);
}

#[test]
fn replies_about_a_thousand_gpus_are_bounded_and_say_what_is_left_out() {
    let hosts: Vec<_> = (0..175).map(|n| format!("node-{n:03}-0000-4cde-8f01-23456789")).collect();
    let home = fleet(&hosts.iter().map(String::as_str).collect::<Vec<_>>());
    // The others don't answer, and are problems.
    for (n, host) in hosts[..125].iter().enumerate() {
        give_gpus(&home, host, &[50000 + n; 8]);
    }
    let mut client = home.serve(&[]);
    for (tool, arguments, list, total) in [
        ("gpu__status", json!({}), "gpus", 1000),
        ("gpu__find", json!({}), "gpus", 1000),
        ("gpu__find", json!({ "count": 8 }), "other_hosts", 124),
    ] {
        let result = client.call(tool, arguments);
        let (text, structured) = (result.ok(), result.structured());
        assert!(text.len() + structured.to_string().len() < 36_000);
        assert_eq!(structured["gpus"][0]["host"], hosts[124]);
        for (list, total) in [(list, total), ("problems", 50)] {
            let notice = structured[format!("{list}_omitted")].as_str().unwrap();
            let shown = structured[list].as_array().unwrap().len();
            assert!(
                shown > 0 && notice.starts_with(&format!("{} more", total - shown)),
                "{notice}"
            );
            assert_contains!(text, notice);
        }
    }
}

#[test]
fn a_bad_source_is_an_error_with_its_line() {
    let home = Home::new();
    for (setting, advice) in [
        ("ssh = ['-oProxyCommand=true']", "not an SSH destination"),
        ("ssh = ['ml@-v']", "not an SSH destination"),
        ("ssh = ['gpu1, gpu2']", "not an SSH destination"),
        ("ssh = ['gpu1:2222']", "ssh://user@host:port"),
        ("prometheus = 'prometheus:9090'", "http://"),
    ] {
        home.config(format!("[gpu]\n{setting}"));
        assert_contains!(home.run(&["list"]).err(), "config.toml:2", advice);
    }
}

#[test]
fn names_from_a_host_stay_on_their_line() {
    let home = fleet(&["a"]);
    let name = "x\u{202e}\u{3164}";
    let process = format!("<pid>7</pid><process_name>{name}</process_name>");
    let gpu = gpu(
        "GPU-a",
        100,
        &format!("<processes><process_info>{process}</process_info></processes>"),
    );
    home.write("servers/a -q -x", log(&gpu.replace("HBM3", "HBM3\u{9b}\nFORGED")));
    let answer = status(&mut home.serve(&[]));
    assert_contains!(answer.ok(), r"x\u{202e}\u{3164}", r"HBM3\u{9b}\nFORGED");
    assert!(!answer.0.to_string().contains(['\u{9b}', '\u{202e}', '\u{3164}']));
}
