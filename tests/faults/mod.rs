//! Kills, long runs, unruly plugins, and both sides of each limit.
//!
//! Full and read-only disks need mounts, so they are in the second suite.

mod kills;
mod limits;
mod memory;
mod sharing;
#[cfg(target_os = "linux")]
mod soak;
mod tool_limits;
mod unruly;

use std::fs;
use std::path::Path;

/// What is really in a folder.
fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}
