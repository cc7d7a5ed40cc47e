//! The benchmark. `cargo xtask bench [SUITE]...` builds everything and runs it.
//!
//! Servers take turns within one run, so that they meet the same noise, and every reply is checked.

mod calls;
mod chart;
mod documents;
mod files;
mod gpu;
mod http;
mod lab;
mod load;
mod measure;
mod reading;
mod reload;
mod session;
mod soak;
mod tools;

use anyhow::{Result, ensure};

use crate::lab::Lab;

type Suite = fn(&Lab) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("calls", calls::run),
    ("load", load::run),
    ("tools", tools::run),
    ("soak", soak::run),
    ("files", files::run),
    ("reading", reading::run),
    ("documents", documents::run),
    ("gpu", gpu::run),
    ("http", http::run),
    ("reload", reload::run),
];

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let names: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    for name in &chosen {
        ensure!(names.contains(&name.as_str()), "the suites are: {}", names.join(", "));
    }
    for (name, suite) in SUITES {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n## {name}");
            suite(&Lab::new()?)?;
        }
    }
    Ok(())
}
