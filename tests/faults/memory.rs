//! All calls together stay within `total_memory`.

use std::fs;

use crate::assert_contains;
use crate::harness::{Client, Home, fixture, json};

const WAITS: &str = "waits for memory";

/// The probe, changed to start with 8 MiB of memory, which it then holds while it sleeps.
fn large_probe() -> Vec<u8> {
    // A section of one memory with no maximum. Its pages follow.
    const MEMORY: [u8; 4] = [5, 3, 1, 0];
    let mut wasm = fs::read(fixture("probe")).unwrap();
    let at = wasm.windows(MEMORY.len()).position(|bytes| bytes == MEMORY).unwrap();
    wasm[at + MEMORY.len()] = 127;
    wasm
}

fn config(total: &str) -> String {
    format!(
        "total_memory = '{total}'\n[plugins.large]\ntimeout = '1h'\n[plugins.probe]\ntimeout = '1h'\n"
    )
}

/// A server in which one call, whose id is given, holds all the memory until it is cancelled.
fn exhausted() -> (Home, Client, u64) {
    let mut home = Home::with("probe", &config("1MiB"));
    home.env.push(("TOOLCRIB_LOG".into(), "toolcrib=debug".into()));
    home.write("config/toolcrib/plugins/large.wasm", large_probe());
    let mut client = home.serve(&[]);
    let holder = client.start_call("large__sleep", json!({ "milliseconds": 1e9 }));
    client.wait_for_log("sleeping");
    (home, client, holder)
}

#[test]
fn calls_wait_for_memory_and_then_all_finish() {
    let (_home, mut client, holder) = exhausted();
    let waiting = [(); 8].map(|()| {
        let id = client.start_call("probe__allocate", json!({ "mib": 16 }));
        client.wait_for_log(WAITS);
        id
    });
    // The oldest would be next, so its place must go with it.
    for id in [waiting[0], holder] {
        client.notify("notifications/cancelled", json!({ "requestId": id }));
    }
    for id in &waiting[1..] {
        assert_eq!(client.finish_call(*id).ok(), "16");
    }
}

#[test]
fn a_call_that_waits_to_start_holds_up_none_that_has() {
    let (home, mut client, _) = exhausted();
    // Room for one of the large probe.
    home.config(config("12MiB"));
    client.start_call("large__sleep", json!({ "milliseconds": 1e9 }));
    client.wait_for_log(WAITS);
    assert_eq!(client.call("probe__allocate", json!({ "mib": 16 })).ok(), "16");
}

#[test]
fn small_calls_never_wait() {
    let (_home, mut client, _) = exhausted();
    client.start_call("probe__allocate", json!({ "mib": 16 }));
    client.wait_for_log(WAITS);
    assert_eq!(client.call("probe__count", json!({})).ok(), "1");
    for _ in 2..64 {
        client.start_call("probe__sleep", json!({ "milliseconds": 1e9 }));
        client.wait_for_log("[probe] sleeping");
    }
    assert_eq!(client.log.matches(WAITS).count(), 1);
}

#[test]
fn a_plugin_still_loads_and_a_call_that_timed_out_waiting_says_so() {
    let (home, mut client, _) = exhausted();
    // Another digest, so that it has to be listed. This is an empty custom section.
    let unlisted = [large_probe(), vec![0, 2, 1, b'x']].concat();
    home.write("unlisted.wasm", unlisted);
    home.install("probe", "hasty");
    home.config(
        config("1MiB")
            + "[plugins.hasty]\ntimeout = '2s'\n[plugins.new]\nsource = '~/unlisted.wasm'\ntimeout = '2s'",
    );
    let growing = client.start_call("hasty__allocate", json!({ "mib": 16 }));
    let starting = client.start_call("new__count", json!({}));
    let slow = client.start_call("hasty__sleep", json!({ "milliseconds": 1e9 }));
    for id in [growing, starting] {
        let error = client.finish_call(id).err();
        assert_contains!(error, "timed out", "wait for memory", "1.0 MiB", "`total_memory`");
    }
    let error = client.finish_call(slow).err();
    assert!(error.contains("timed out") && !error.contains("memory"), "{error}");
}

#[test]
fn raising_the_limit_frees_the_calls_that_wait() {
    let (home, mut client, _) = exhausted();
    let waiting = client.start_call("probe__allocate", json!({ "mib": 16 }));
    client.wait_for_log(WAITS);
    home.config(config("8GiB"));
    assert_eq!(client.finish_call(waiting).ok(), "16");
}

#[cfg(target_os = "linux")]
#[test]
fn the_process_really_stays_within_it() {
    const CALLS: u64 = 24;
    let home = Home::with("probe", "total_memory = '64MiB'\n[plugins.probe]\ntimeout = '1h'");
    let mut client = home.serve(&[]);
    let peak_mib = |client: &Client| {
        let status = fs::read_to_string(format!("/proc/{}/status", client.child.id())).unwrap();
        let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kib.parse::<u64>().unwrap() >> 10
    };
    // Compiling takes memory too.
    home.run(&["check"]).ok();
    client.call("probe__count", json!({})).ok();
    let before = peak_mib(&client);
    let calls: Vec<_> =
        (0..CALLS).map(|_| client.start_call("probe__allocate", json!({ "mib": 100 }))).collect();
    for id in calls {
        assert_eq!(client.finish_call(id).ok(), "100");
    }
    // The total, a call that overdraws, the last one while it is freed, and each one's small part.
    let (growth, bound) = (peak_mib(&client) - before, 64 + 2 * 100 + CALLS * 5);
    assert!(growth < bound, "it grew by {growth} MiB");
}
