//! Tells the operator of wrong tokens, at a rate that can't fill a disk.

use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct WrongTokens(Mutex<Option<LastLine>>);

struct LastLine {
    time: Instant,
    unlogged_since: u64,
}

impl WrongTokens {
    /// The token itself is never logged: it may be a real one for another server, or one slip away.
    pub fn note(&self, sender: Option<IpAddr>) {
        let mut last = self.0.lock().unwrap();
        if let Some(last) = last.as_mut().filter(|last| last.time.elapsed() < QUIET_TIME) {
            last.unlogged_since += 1;
            return;
        }
        let before = last.replace(LastLine { time: Instant::now(), unlogged_since: 0 });
        let others = match before.map_or(0, |before| before.unlogged_since) {
            0 => String::new(),
            count => format!(", and {count} more since the last such line"),
        };
        let sender = sender.map(|address| format!(" from {address}")).unwrap_or_default();
        tracing::warn!(
            "refused a request with a wrong token{sender}{others}. This is logged once a minute at most"
        );
    }
}
