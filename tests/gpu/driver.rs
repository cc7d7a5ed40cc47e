//! Drivers that are old, absent or broken, and the life of the helper process.

use std::fs;

use super::{OLD_DRIVER, children, column, eventually, has_ended, machine, machine_with, status};
use crate::assert_contains;
use crate::harness::{Client, Era, Home, json};

#[test]
fn with_no_driver_both_tools_say_so() {
    let unloadable = Home::new();
    unloadable.write("libnvidia-ml.so.1", "");
    for home in [machine_with(&unloadable.path(""), ""), machine("driver init=9")] {
        let mut client = home.serve(&[]);
        for tool in ["gpu__status", "gpu__find"] {
            let result = client.call(tool, json!({}));
            assert_eq!(result.structured()["gpus"], json!([]));
            assert_contains!(result.ok(), "No NVIDIA driver");
            assert_contains!(result.structured()["problems"], "No NVIDIA driver");
        }
    }
}

#[test]
fn a_version_mismatch_is_named_until_it_is_mended() {
    let home = machine("driver init=18\ngpu");
    let mut client = home.serve(&[]);
    let text = status(&mut client).ok();
    assert_contains!(text, "driver and library versions differ", "Reboot");
    assert!(!text.to_lowercase().contains("no gpu"), "{text}");
    home.write("scenario", "gpu");
    assert_eq!(column(&status(&mut client), "gpus", "index"), json!([0]));
}

#[test]
fn one_bad_gpu_leaves_the_other_three() {
    let home = machine("");
    let mut client = home.serve(&[]);
    let failures = [
        ("handle=15", "lost"),
        ("memory=15", "lost"),
        ("handle=4", "permission"),
        ("memory=crash", "crashed"),
    ];
    for (failure, cause) in failures {
        home.write("scenario", format!("gpu\ngpu {failure}\ngpu\ngpu"));
        let result = status(&mut client);
        assert_eq!(column(&result, "gpus", "index"), json!([0, 2, 3]));
        assert_contains!(column(&result, "problems", "message"), "GPU 1: ", cause);
        assert_contains!(result.ok(), "GPU 1: ", cause);
    }
}

#[test]
fn a_gpu_that_hangs_leaves_the_others_and_holds_up_no_call() {
    let home = machine("gpu\ngpu memory=hang\ngpu");
    let mut client = home.serve(&[]);
    let call = client.start_call("gpu__status", json!({}));
    eventually(|| home.path("scenario.hung").exists());
    assert_eq!(client.call("calc__add", json!({ "a": 25, "b": 37 })).ok(), "62");
    assert!(client.unread.is_empty());
    let result = client.finish_call(call);
    assert_eq!(column(&result, "gpus", "index"), json!([0, 2]));
    assert_contains!(result.ok(), "GPU 1: The NVIDIA driver did not answer");
}

#[test]
fn a_driver_that_crashes_or_hangs_at_its_start_is_a_problem() {
    let home = machine("driver init=crash");
    assert_contains!(status(&mut home.serve(&[])).ok(), "driver crashed");
    home.write("scenario", "driver init=hang");
    home.config("[gpu]\ntimeout = '200ms'");
    assert_contains!(status(&mut home.serve(&[])).ok(), "did not answer");
}

#[test]
fn what_the_driver_prints_goes_nowhere() {
    let home = machine("driver init=print\ngpu memory=print");
    let mut client = home.serve(&[]);
    assert_eq!(column(&status(&mut client), "gpus", "memory_total_mib"), json!([81920]));
    client.close();
    assert!(client.unread.is_empty());
}

#[test]
fn old_and_odd_drivers_give_the_same_figures() {
    let gpu = "gpu free=300\nprocess pid=4294967290 mib=20\nprocess pid=4294967291 mib=10";
    let old = machine_with(&OLD_DRIVER, &format!("driver version=440.95.01\n{gpu}"));
    for home in [old, machine(&format!("driver version=535.54.03\n{gpu}"))] {
        let result = status(&mut home.serve(&[]));
        assert_eq!(column(&result, "gpus", "memory_free_mib"), json!([300]));
        let processes = [(4294967290u32, 20), (4294967291, 10)];
        let processes = processes.map(|(pid, mib)| json!({ "pid": pid, "memory_mib": mib }));
        assert_eq!(column(&result, "gpus", "processes"), json!([processes]));
    }
}

#[test]
fn the_helper_starts_on_demand_is_reused_and_leaves_when_idle() {
    let home = machine("gpu");
    let mut client = home.serve(&[]);
    client.tools();
    assert!(children(&client).is_empty());
    status(&mut client).ok();
    let helper = children(&client);
    assert_eq!(helper.len(), 1);
    status(&mut client).ok();
    assert_eq!(children(&client), helper);
    let maps = fs::read_to_string(format!("/proc/{}/maps", client.child.id())).unwrap();
    assert!(!maps.contains("libnvidia-ml"));

    eventually(|| children(&client).is_empty());
    assert_eq!(column(&status(&mut client), "gpus", "index"), json!([0]));
}

#[test]
fn a_hung_helper_does_not_outlive_the_server() {
    for is_killed in [false, true] {
        let home = machine("driver init=hang");
        let mut client = home.serve(&[]);
        client.start_call("gpu__status", json!({}));
        eventually(|| home.path("scenario.hung").exists());
        let helper = children(&client).remove(0);
        if is_killed {
            client.child.kill().unwrap();
        }
        client.close();
        eventually(|| has_ended(&helper));
    }
}

#[test]
fn the_helper_starts_after_the_binary_has_been_replaced() {
    let home = machine("gpu");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = folder.path().join("toolcrib");
    fs::hard_link(env!("CARGO_BIN_EXE_toolcrib"), &binary).unwrap();
    let mut client = Client::spawn(home.program(&binary)).open(Era::Old, json!({}));
    fs::remove_file(binary).unwrap();
    assert_eq!(column(&status(&mut client), "gpus", "index"), json!([0]));
}
