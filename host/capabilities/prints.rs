//! A plugin's stdout and stderr, which go to the log under its name.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::text::visible;

const LOGGED_BYTES: usize = 64 << 10;
const TAIL_BYTES: usize = 1000;

/// One stream of one call.
#[derive(Clone)]
pub struct Prints(Arc<Mutex<Stream>>);

struct Stream {
    plugin: Arc<str>,
    unfinished_line: Vec<u8>,
    tail: Vec<u8>,
    written: usize,
}

impl Prints {
    pub fn new(plugin: Arc<str>) -> Self {
        let stream = Stream { plugin, unfinished_line: Vec::new(), tail: Vec::new(), written: 0 };
        Self(Arc::new(Mutex::new(stream)))
    }

    /// The last things printed, where a panic's message is.
    pub fn tail(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap().tail).into_owned()
    }
}

impl Stream {
    fn append(&mut self, bytes: &[u8]) {
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));

        let room = LOGGED_BYTES.saturating_sub(self.written);
        self.written = self.written.saturating_add(bytes.len());
        for piece in bytes[..bytes.len().min(room)].split_inclusive(|&byte| byte == b'\n') {
            self.unfinished_line.extend(piece);
            if piece.ends_with(b"\n") {
                self.log_line();
            }
        }
    }

    fn log_line(&mut self) {
        let line = String::from_utf8_lossy(self.unfinished_line.trim_ascii_end());
        if !line.is_empty() {
            tracing::info!("[{}] {}", self.plugin, visible(&line));
        }
        self.unfinished_line.clear();
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.log_line();
        if let Some(dropped @ 1..) = self.written.checked_sub(LOGGED_BYTES) {
            tracing::info!("[{}] printed {dropped} more bytes, which were dropped", self.plugin);
        }
    }
}

impl IsTerminal for Prints {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Prints {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        // Only WASI 0.3 asks for this, and it isn't linked.
        Box::new(tokio::io::sink())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Prints {
    async fn ready(&mut self) {}
}

impl OutputStream for Prints {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0.lock().unwrap().append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(LOGGED_BYTES)
    }
}
