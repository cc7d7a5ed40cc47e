//! Logs, written to stderr by a thread of their own: a client that never reads stderr must not be
//! able to stall the server.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::time::Duration;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::text::indented;

/// Lines beyond these are dropped while stderr is full.
const QUEUED_LINES: usize = 2048;
const FLUSH_WAIT: Duration = Duration::from_millis(200);

enum Entry {
    Line(Vec<u8>),
    Flush(Sender<()>),
}

static QUEUE: OnceLock<SyncSender<Entry>> = OnceLock::new();

/// `TOOLCRIB_LOG` takes a level, or `TARGET=LEVEL` pairs.
pub fn start() {
    let chosen = std::env::var("TOOLCRIB_LOG").ok().and_then(|filter| filter.parse().ok());
    let default = || Targets::new().with_target("toolcrib", Level::INFO).with_default(Level::ERROR);
    let format = tracing_subscriber::fmt::layer().without_time().with_target(false);
    tracing_subscriber::registry()
        .with(format.with_writer(|| Queued))
        .with(chosen.unwrap_or_else(default))
        .init();
}

/// Gives the queued lines a moment to reach stderr.
pub fn flush() {
    let (done, flushed) = mpsc::channel();
    if QUEUE.get().is_some_and(|queue| queue.try_send(Entry::Flush(done)).is_ok()) {
        let _ = flushed.recv_timeout(FLUSH_WAIT);
    }
}

struct Queued;

impl Write for Queued {
    /// Each event comes whole. It may quote a plugin, a client or another host.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = indented(&String::from_utf8_lossy(event)) + "\n";
        let _ = QUEUE.get_or_init(spawn_writer).try_send(Entry::Line(line.into_bytes()));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn spawn_writer() -> SyncSender<Entry> {
    let (queue, entries) = mpsc::sync_channel(QUEUED_LINES);
    std::thread::spawn(move || {
        for entry in entries {
            match entry {
                Entry::Line(line) => drop(io::stderr().write_all(&line)),
                Entry::Flush(done) => drop(done),
            }
        }
    });
    queue
}
