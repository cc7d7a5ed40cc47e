//! The first suite: the real binary, over real pipes and sockets. It needs only stable Rust.

#![cfg(unix)]

mod harness;

mod approvals;
mod arguments;
mod authors;
mod cache;
mod calc;
mod cli;
mod config;
mod faults;
mod features;
mod files;
#[cfg(target_os = "linux")]
mod gpu;
mod http;
mod inspect;
mod layout;
mod network;
mod operators;
mod plain;
mod released;
mod reload;
mod sandbox;
mod schemas;
mod stdio;
