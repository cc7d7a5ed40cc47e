//! Builds toolcrib with the `dist` profile and the benchmark, and runs that.

use std::process::Command;

use anyhow::{Result, ensure};

pub fn run(suites: &[&str]) -> Result<()> {
    // One at a time: built together, the benchmark's features would end up in toolcrib.
    cargo(&["build", "--profile=dist", "--package", "toolcrib"])?;
    cargo(&["build", "--profile=dist", "--example", "plain-compile"])?;
    cargo(&["build", "--profile=dist", "--package", "bench"])?;
    cargo(&[&["run", "--quiet", "--profile=dist", "--package", "bench", "--"], suites].concat())
}

fn cargo(args: &[&str]) -> Result<()> {
    let status = Command::new(env!("CARGO")).args(args).status()?;
    ensure!(status.success(), "`cargo {}` failed", args.join(" "));
    Ok(())
}
