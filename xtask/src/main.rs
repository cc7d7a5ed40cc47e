//! Development tasks: `cargo xtask TASK`.

mod bench;
mod lists;
mod plugins;
mod sdk;

use std::path::Path;

const USAGE: &str = "usage:
  cargo xtask bench [SUITE]...    time the `dist` build beside its peers
  cargo xtask plugins [NAME]...   rebuild the prebuilt plugins, test fixtures and packed `sdk`
  cargo xtask plugins --check     fail if any is older than its sources";

fn main() -> anyhow::Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["bench", suites @ ..] => bench::run(suites),
        ["plugins", "--check"] => plugins::check(),
        ["plugins", names @ ..] => plugins::build(names),
        _ => anyhow::bail!(USAGE),
    }
}
