//! Installing plugins, checking a config, connecting clients, and seeing what they did.

mod audit;

use sha2::{Digest, Sha256};

fn digest(fixture: &str) -> String {
    hex::encode(Sha256::digest(std::fs::read(crate::harness::fixture(fixture)).unwrap()))
}
