//! The GPU tools, on the real NVML code path with a stand-in library, and on a stand-in `ssh`.

mod driver;
mod find;
mod fleet;
mod status;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::harness::{Client, Home, Ran, ToolResult, Value, json};

static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| build_library("driver"));
static OLD_DRIVER: LazyLock<PathBuf> = LazyLock::new(|| build_library("old_driver"));

/// Gives the folder that holds it.
fn build_library(cfg: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvml").join(cfg);
    fs::create_dir_all(&folder).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition", "2024", "--crate-type", "cdylib", "--cfg", cfg, "-o"]);
    rustc.arg(folder.join("libnvidia-ml.so.1"));
    Ran::of(rustc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/nvml/lib.rs"))).ok();
    folder
}

/// A machine whose driver plays `scenario`, which `tests/fixtures/nvml` describes.
fn machine(scenario: &str) -> Home {
    machine_with(&DRIVER, scenario)
}

fn machine_with(library: &Path, scenario: &str) -> Home {
    let mut home = Home::new();
    let scenario = home.write("scenario", scenario);
    home.env.push(("NVML_SCENARIO".into(), scenario.display().to_string()));
    home.env.push(("LD_LIBRARY_PATH".into(), library.display().to_string()));
    home
}

fn status(client: &mut Client) -> ToolResult {
    client.call("gpu__status", json!({}))
}

/// One field of each item of a list in the structured content.
#[track_caller]
fn column(result: &ToolResult, list: &str, field: &str) -> Value {
    result.structured()[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// The UUID that the stand-in gives a GPU.
fn uuid(index: u32) -> String {
    format!("GPU-{index:08}-0000-4cde-8f01-23456789abcd")
}

/// For what has no event to wait on: files that appear, and processes that aren't ours to reap.
#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let patience = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < patience, "it never happened");
        sleep(Duration::from_millis(50));
    }
}

/// The PIDs of a server's children, zombies included.
fn children(server: &Client) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{}/task", server.child.id())).unwrap().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(str::to_owned).collect()
}

fn has_ended(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/status")).map_or(true, |it| it.contains("(zombie)"))
}
