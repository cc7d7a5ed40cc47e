//! Builds the release binary and the benchmark, and runs that.

use std::process::Command;

use anyhow::{Result, ensure};

pub fn run(suites: &[&str]) -> Result<()> {
    // One at a time: built together, the benchmark's features would end up in toolcrib.
    cargo(&["build", "--release", "--package", "toolcrib"])?;
    cargo(&["build", "--release", "--example", "plain-compile"])?;
    cargo(&["build", "--release", "--package", "bench"])?;
    cargo(&[&["run", "--quiet", "--release", "--package", "bench", "--"], suites].concat())
}

fn cargo(args: &[&str]) -> Result<()> {
    let status = Command::new(env!("CARGO")).args(args).status()?;
    ensure!(status.success(), "`cargo {}` failed", args.join(" "));
    Ok(())
}
