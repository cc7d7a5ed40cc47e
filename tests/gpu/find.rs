//! What `gpu__find` offers, and what it never does.

use super::{column, machine, uuid};
use crate::assert_contains;
use crate::harness::{ToolResult, Value, json};

fn find(scenario: &str, arguments: Value) -> ToolResult {
    machine(scenario).serve(&[]).call("gpu__find", arguments)
}

const FOUR: &str = "gpu free=50000 load=90\ngpu free=100\ngpu free=50000 load=10\ngpu free=45000";

#[test]
fn names_the_most_free_and_then_the_least_loaded() {
    let result = find(FOUR, json!({}));
    assert_eq!(column(&result, "gpus", "index"), json!([2, 0, 3, 1]));
    assert_eq!(result.structured()["cuda_visible_devices"], uuid(2));
    let line = format!("\nCUDA_VISIBLE_DEVICES={}\n", uuid(2));
    assert_contains!(result.ok(), "The most free GPU is GPU 2 (48.8 GB free)", line);
}

#[test]
fn lists_all_that_fit() {
    assert_eq!(column(&find(FOUR, json!({ "memory_gb": 40 })), "gpus", "index"), json!([2, 0, 3]));
}

#[test]
fn never_rounds_in_the_jobs_favour() {
    let home = machine("gpu free=40959\ngpu free=40960");
    let mut client = home.serve(&[]);
    for (memory_gb, fits) in [(40.0, json!([1])), (40.0001, json!([])), (39.999, json!([1, 0]))] {
        let result = client.call("gpu__find", json!({ "memory_gb": memory_gb }));
        assert_eq!(column(&result, "gpus", "index"), fits, "{memory_gb}");
    }
}

#[test]
fn a_near_miss_shows_who_holds_the_memory() {
    let scenario = "gpu total=24576\ngpu free=40346\nprocess pid=4294967294 mib=40960";
    let result = find(scenario, json!({ "memory_gb": 40 }));
    assert_eq!(result.structured()["gpus"], json!([]));
    assert_eq!(column(&result, "near_misses", "index"), json!([1, 0]));
    assert_contains!(result.ok(), "Nothing fits", "39.4", "614 MiB short", "4294967294 (40.0 GB)");
    assert!(!result.0.to_string().contains("CUDA_VISIBLE_DEVICES"));
}

#[test]
fn finds_as_many_as_asked_for_or_says_how_many_there_are() {
    let two = find(FOUR, json!({ "memory_gb": 40, "count": 2 }));
    assert_eq!(column(&two, "gpus", "index"), json!([2, 0]));
    assert_contains!(two.ok(), format!("CUDA_VISIBLE_DEVICES={},{}\n", uuid(2), uuid(0)));
    let four = find(FOUR, json!({ "memory_gb": 40, "count": 4 }));
    assert_eq!(column(&four, "near_misses", "index"), json!([1]));
    assert_contains!(four.ok(), "Nothing fits", "3 such GPUs");
}

#[test]
fn offers_slices_one_at_a_time_and_never_their_parent() {
    let home = machine(
        "gpu mig=1 free=80999
         slice index=0 total=19968 free=19000
         slice index=3 total=19968 free=19955
         gpu mig=1",
    );
    let mut client = home.serve(&[]);
    let one = client.call("gpu__find", json!({}));
    assert_eq!(column(&one, "gpus", "slice"), json!([3, 0]));
    assert_contains!(one.ok(), "CUDA_VISIBLE_DEVICES=MIG-00000000-0003-");
    assert!(!one.0.to_string().contains("GPU-0"));
    for (job, reason) in [(json!({ "memory_gb": 30 }), "short"), (json!({ "count": 2 }), "combine")]
    {
        let result = client.call("gpu__find", job);
        assert_eq!(result.structured()["gpus"], json!([]));
        assert_contains!(result.ok(), reason, "MIG is on, with no slices");
    }
}

#[test]
fn passes_over_gpus_that_cannot_take_a_job() {
    let home = machine(
        "gpu mode=3
         process pid=4294967294
         gpu mode=3 free=70000
         gpu mode=2
         gpu ecc=2
         gpu remap_failed=1
         gpu mode=3",
    );
    let mut client = home.serve(&[]);
    assert_eq!(column(&client.call("gpu__find", json!({})), "gpus", "index"), json!([5]));
    let in_use = "exclusive mode, and already in use";
    let faults = ["uncorrectable memory errors", "memory repair failed"];
    assert_eq!(
        column(&client.call("gpu__find", json!({ "count": 2 })), "near_misses", "unavailable"),
        json!([in_use, "compute mode is prohibited", faults[0], faults[1], in_use])
    );
}

#[test]
fn refuses_a_job_that_makes_no_sense() {
    let home = machine("gpu");
    let mut client = home.serve(&[]);
    for (key, value) in [("count", -1), ("count", 65), ("memory_gb", -1)] {
        assert_contains!(client.call("gpu__find", json!({ key: value })).err(), key);
    }
}

#[test]
fn takes_the_fillers_and_units_that_small_models_write() {
    let home = machine(FOUR);
    let mut client = home.serve(&[]);
    let mut find = |job| client.call("gpu__find", job);
    assert_eq!(find(json!({ "memory_gb": "", "count": 0, "host": "" })).0, find(json!({})).0);
    let plain = find(json!({ "memory_gb": 40, "count": 2 })).ok();
    for memory in ["40GB", "40 gb", "40G", "40 GiB", "40.0 gigabytes"] {
        assert_eq!(find(json!({ "memory_gb": memory, "count": "2 GPUs" })).ok(), plain);
    }
    for memory in ["40MB", "40 TB", "40 MiB", "2x40GB", "40-80GB", "40GB each", "GB"] {
        assert_contains!(find(json!({ "memory_gb": memory })).err(), "`memory_gb`", "number");
    }
}

#[test]
fn the_prompt_places_a_job_on_what_is_free() {
    let arguments = json!({ "memory_gb": "40", "command": "python train.py" });
    let request = json!({ "name": "gpu__place_my_job", "arguments": arguments });
    let prompt = machine(FOUR).serve(&[]).result("prompts/get", request);
    let line = format!("CUDA_VISIBLE_DEVICES={}", uuid(2));
    assert_contains!(prompt["messages"][0]["content"]["text"], "40 GB", "python train.py", line);
}
