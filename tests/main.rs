//! The first suite: the real binary, over real pipes and sockets. It needs only stable Rust.

#![cfg(unix)]

mod harness;

mod calc;
mod files;
#[cfg(target_os = "linux")]
mod gpu;
mod inspect;
mod network;
mod operators;
mod plain;
mod sandbox;
