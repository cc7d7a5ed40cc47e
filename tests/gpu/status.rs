//! What `gpu__status`, its resource and the tool list say.

use std::fs;
use std::process::Command;

use super::{column, machine, status, uuid};
use crate::assert_contains;
use crate::harness::{Ran, json};

#[test]
fn shows_every_figure_as_text_and_as_structured_content() {
    let home = machine("gpu free=40345 load=87");
    let result = status(&mut home.serve(&[]));
    let host = rustix::system::uname().nodename().to_str().unwrap().to_owned();
    let expected = json!({
        "host": host,
        "index": 0,
        "uuid": uuid(0),
        "name": "NVIDIA A100-SXM4-80GB",
        "memory_total_mib": 81920,
        "memory_used_mib": 41063,
        "memory_free_mib": 40345,
        "utilization_percent": 87,
        "temperature_celsius": 41,
        "power_watts": 67.25,
        "power_limit_watts": 400.0,
        "compute_mode": "default",
        "health": "ok",
        "processes": [],
    });
    assert_eq!(result.structured()["gpus"], json!([expected]));
    assert_eq!(result.structured()["problems"], json!([]));
    assert_eq!(column(&result, "hosts", "cuda_version"), json!(["12.4"]));
    let row = "0 | NVIDIA A100-SXM4-80GB | 39.3 | 80.0 | 87% | 41 C | 67/400 W | ok | none seen";
    assert_contains!(result.ok(), row, uuid(0), "driver 550.90.07, CUDA 12.4");
}

#[test]
fn each_answer_is_fresh() {
    let home = machine("gpu free=100");
    let mut client = home.serve(&[]);
    assert_eq!(column(&status(&mut client), "gpus", "memory_free_mib"), json!([100]));
    home.write("scenario", "gpu free=200");
    assert_eq!(column(&status(&mut client), "gpus", "memory_free_mib"), json!([200]));
}

#[test]
fn picks_a_gpu_by_index_or_uuid() {
    let home = machine("gpu\ngpu\ngpu");
    let mut client = home.serve(&[]);
    for gpu in [json!(1), json!("1"), json!(uuid(1)), json!("gpu-00000001")] {
        let result = client.call("gpu__status", json!({ "gpu": gpu, "host": "localhost" }));
        assert_eq!(column(&result, "gpus", "index"), json!([1]), "{gpu}");
    }
    assert_contains!(client.call("gpu__status", json!({ "gpu": "7" })).err(), "up to 2");
}

#[test]
fn shared_memory_is_labelled_and_unknown_rather_than_zero() {
    let home = machine("gpu memory=3");
    let mut client = home.serve(&[]);
    let result = status(&mut client);
    assert_eq!(column(&result, "gpus", "shared_memory"), json!([true]));
    assert_eq!(result.structured()["gpus"][0].get("memory_free_mib"), None);
    assert_contains!(result.ok(), "| unknown | unknown |", "shares the system's memory");

    let sized = client.call("gpu__find", json!({ "memory_gb": 1 }));
    assert_eq!(column(&sized, "near_misses", "unavailable"), json!(["its free memory is unknown"]));
    assert_contains!(client.call("gpu__find", json!({})).ok(), uuid(0), "free memory unknown");
}

#[test]
fn a_process_has_its_owner_but_not_its_arguments() {
    let (own, gone) = (std::process::id(), u32::MAX - 1);
    let home = machine(&format!(
        "gpu free=100
         process pid={gone}
         process pid={own} mib=38912 draws=1 command=/opt/bin/python+train.py+--token=/a/hunter2"
    ));
    let result = status(&mut home.serve(&[]));
    let mut expected = json!([{ "pid": own, "memory_mib": 38912 }, { "pid": gone }]);
    // In a container the PIDs would be the host's, so nothing is looked up.
    if fs::read_link("/proc/self/ns/pid").unwrap().ends_with("pid:[4026531836]") {
        expected[0]["name"] = json!("python");
        expected[0]["owner"] = json!(Ran::of(Command::new("id").arg("-un")).ok().trim());
    }
    assert_eq!(result.structured()["gpus"][0]["processes"], expected);
    assert_contains!(result.ok(), format!("pid {own} (38.0 GB), pid {gone}"));
    assert!(!result.0.to_string().contains("hunter2"));
}

#[test]
fn slices_are_listed_under_their_parent_with_their_processes() {
    let home = machine(
        "gpu mig=1
         slice index=0 total=19968 free=19955
         slice index=2 total=19968 free=900
         process pid=4294967294 mib=19000",
    );
    let result = status(&mut home.serve(&[]));
    let slices = &result.structured()["gpus"][0]["slices"];
    assert_eq!(slices[0]["processes"], json!([]));
    assert_eq!(slices[1]["slice"], 2);
    assert_eq!(slices[1]["processes"][0]["memory_mib"], 19000);
    assert_contains!(
        result.ok(),
        "80GB | - | 80.0",
        "0 slice 0 | NVIDIA A100-SXM4-80GB MIG 2g.20gb"
    );
}

#[test]
fn eight_gpus_of_seven_slices_fit_in_one_reply() {
    let slices: String = (0..7).map(|index| format!("slice index={index} total=9728\n")).collect();
    let home = machine(&format!("gpu mig=1\n{slices}").repeat(8));
    let result = status(&mut home.serve(&[]));
    assert_eq!(result.structured()["gpus"][7]["slices"][6]["memory_free_mib"], 9728);
}

#[test]
fn the_status_is_a_resource_too() {
    let home = machine("gpu free=2048");
    let mut client = home.serve(&[]);
    let listed = client.result("resources/list", json!({}));
    assert_eq!(listed["resources"][0]["uri"], "gpu://status");
    let read = client.result("resources/read", json!({ "uri": "gpu://status" }));
    assert_eq!(read["contents"][0]["text"], status(&mut client).ok());
}

#[test]
fn the_tools_take_little_of_a_models_context() {
    let mut tools = machine("").serve(&[]).tools();
    tools.retain(|tool| tool["name"].as_str().unwrap().starts_with("gpu__"));
    assert_eq!(tools.len(), 2);
    assert!(tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let length = json!(tools).to_string().len();
    assert!(length < 1400, "{length}");
}
