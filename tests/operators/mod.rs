//! Installing plugins, checking a config, connecting clients, and seeing what they did.

mod add;
mod audit;
mod check;
mod connect;
mod endings;
mod text;
mod web;

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::harness::{Home, fixture};

const CONFIG: &str = "config/toolcrib/config.toml";

fn digest(name: &str) -> String {
    hex::encode(Sha256::digest(std::fs::read(fixture(name)).unwrap()))
}

/// Where the store keeps this fixture.
fn stored(home: &Home, name: &str) -> PathBuf {
    home.path(format!(".local/share/toolcrib/store/{}.wasm", digest(name)))
}
