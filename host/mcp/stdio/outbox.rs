//! Messages on their way to stdout. Those that are ready together leave in one write.

use std::io;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

use super::streams::Output;

/// With this much unread, no new request is started.
const FULL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Outbox {
    queue: Mutex<Queue>,
    filled: Notify,
    drained: Notify,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    being_written: usize,
    closed: bool,
}

impl Outbox {
    pub fn push(&self, message: &impl Serialize) {
        let bytes = &mut self.queue.lock().unwrap().bytes;
        serde_json::to_writer(&mut *bytes, message).expect("messages are JSON");
        bytes.push(b'\n');
        self.filled.notify_one();
    }

    pub fn is_full(&self) -> bool {
        let queue = self.queue.lock().unwrap();
        queue.bytes.len() + queue.being_written >= FULL_BYTES
    }

    pub async fn has_room(&self) {
        loop {
            let drained = self.drained.notified();
            if !self.is_full() {
                return;
            }
            drained.await;
        }
    }

    pub fn close(&self) {
        self.queue.lock().unwrap().closed = true;
        self.filled.notify_one();
    }

    /// Returns once it is closed and empty, or the output is gone.
    pub async fn write_to(self: Arc<Self>, mut output: Output) -> io::Result<()> {
        let mut writing = Vec::new();
        loop {
            self.filled.notified().await;
            let closed = {
                let mut queue = self.queue.lock().unwrap();
                std::mem::swap(&mut queue.bytes, &mut writing);
                queue.being_written = writing.len();
                queue.closed
            };
            output.write_all(&writing).await?;
            output.flush().await?;
            if closed {
                return Ok(());
            }
            writing.clear();
            writing.shrink_to(FULL_BYTES);
            self.queue.lock().unwrap().being_written = 0;
            self.drained.notify_waiters();
        }
    }
}
