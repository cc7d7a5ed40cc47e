//! The process that holds NVML. It answers each line of JSON on stdin with one on stdout.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use nvml_wrapper::Nvml;
use serde::{Deserialize, Serialize};

use super::{nvml, os};

/// Tells an answer from whatever the driver prints.
pub const ANSWER_MARK: &str = "toolcrib-answer ";

#[derive(Serialize, Deserialize)]
pub enum Request {
    Driver,
    Gpu(u32),
}

pub fn run() -> Result<()> {
    let (sender, requests) = mpsc::channel();
    // A thread of its own sees the server go even while the driver hangs.
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        os::exit_at_once();
    });
    let library = Nvml::init().map_err(nvml::Unavailable::from);
    for request in requests {
        let library = library.as_ref().map_err(Clone::clone);
        let answer = match serde_json::from_str(&request)? {
            Request::Driver => serde_json::to_string(&library.and_then(nvml::driver)),
            Request::Gpu(index) => {
                let library = library.map_err(|unavailable| unavailable.into_message());
                serde_json::to_string(&library.and_then(|library| nvml::gpu(library, index)))
            }
        };
        io::stdout().write_all(format!("\n{ANSWER_MARK}{}\n", answer?).as_bytes())?;
    }
    Ok(())
}
