//! Memory limits: one for each instance, counted over its memories and tables, and one for all calls.
//!
//! A call that would pass the shared limit waits where it grows. Since it keeps what it has, all could
//! end up waiting, so one call at a time may overdraw.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::sync::Notify;
use wasmtime::{ResourceLimiterAsync, Result};

/// This much of each instance isn't counted in the total, so small calls never wait for large ones.
const UNCOUNTED_BYTES: u64 = 4 << 20;

static TOTAL: Mutex<Total> = Mutex::new(Total {
    limit: u64::MAX,
    used: 0,
    overdrawn_by: None,
    waiting: BTreeSet::new(),
    last_wait_ended: None,
});
static TOTAL_CHANGED: Notify = Notify::const_new();

struct Total {
    limit: u64,
    used: u64,
    overdrawn_by: Option<u64>,
    /// By `Share::number`, so the oldest is first.
    waiting: BTreeSet<u64>,
    last_wait_ended: Option<Instant>,
}

impl Total {
    fn try_take(&mut self, number: u64, bytes: u64) -> bool {
        if self.used + bytes > self.limit {
            let oldest = self.waiting.first().map_or(number, |&first| first.min(number));
            if self.overdrawn_by.unwrap_or(oldest) != number {
                return false;
            }
            self.overdrawn_by = Some(number);
        }
        self.used += bytes;
        true
    }

    /// Makes a change that may let a waiting call go on.
    fn change(change: impl FnOnce(&mut Self)) {
        let mut total = TOTAL.lock().unwrap();
        change(&mut total);
        if total.used <= total.limit {
            total.overdrawn_by = None;
        }
        TOTAL_CHANGED.notify_waiters();
    }
}

/// It holds for the calls under way too.
pub fn set_total_limit(bytes: u64) {
    Total::change(|total| total.limit = bytes);
}

pub fn total_limit() -> u64 {
    TOTAL.lock().unwrap().limit
}

/// Whether any call has waited for memory since `start`.
pub fn was_short_since(start: Instant) -> bool {
    let total = TOTAL.lock().unwrap();
    !total.waiting.is_empty() || total.last_wait_ended.is_some_and(|ended| ended > start)
}

/// One instance's part of the total.
struct Share {
    number: u64,
    bytes: u64,
}

impl Share {
    fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { number: COUNT.fetch_add(1, Relaxed), bytes: 0 }
    }

    async fn grow_to(&mut self, bytes: u64, has_waited: &AtomicBool) {
        let mut waiting = None;
        loop {
            let changed = TOTAL_CHANGED.notified();
            if TOTAL.lock().unwrap().try_take(self.number, bytes - self.bytes) {
                self.bytes = bytes;
                return;
            }
            has_waited.store(true, Relaxed);
            waiting.get_or_insert_with(|| Waiting::begin(self.number));
            changed.await;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        Total::change(|total| {
            total.used -= self.bytes;
            total.overdrawn_by.take_if(|number| *number == self.number);
        });
    }
}

/// A place among the waiting calls, which a cancelled one gives up too.
struct Waiting(u64);

impl Waiting {
    fn begin(number: u64) -> Self {
        tracing::debug!("a call waits for memory, because the calls under way hold `total_memory`");
        TOTAL.lock().unwrap().waiting.insert(number);
        Self(number)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        Total::change(|total| {
            total.waiting.remove(&self.0);
            total.last_wait_ended = Some(Instant::now());
        });
    }
}

pub struct Allowance {
    limit: u64,
    used: u64,
    is_counted: bool,
    share: Option<Share>,
    has_waited: Arc<AtomicBool>,
}

#[derive(Debug)]
pub struct OutOfMemory;

impl std::fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("out of memory")
    }
}

impl std::error::Error for OutOfMemory {}

impl Allowance {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0, is_counted: true, share: None, has_waited: Arc::default() }
    }

    pub fn leave_out_of_total(&mut self) {
        self.is_counted = false;
    }

    /// Becomes true once the instance has waited for memory.
    pub fn has_waited(&self) -> Arc<AtomicBool> {
        self.has_waited.clone()
    }

    /// Traps rather than refuses, so that the error says what happened in every language.
    async fn spend(&mut self, bytes: usize) -> Result<bool> {
        let used = self.used.saturating_add(bytes as u64);
        if used > self.limit {
            return Err(OutOfMemory.into());
        }
        if self.is_counted && used > UNCOUNTED_BYTES {
            let share = self.share.get_or_insert_with(Share::new);
            share.grow_to(used - UNCOUNTED_BYTES, &self.has_waited).await;
        }
        self.used = used;
        Ok(true)
    }
}

#[async_trait::async_trait]
impl ResourceLimiterAsync for Allowance {
    async fn memory_growing(&mut self, from: usize, to: usize, _: Option<usize>) -> Result<bool> {
        self.spend(to - from).await
    }

    async fn table_growing(&mut self, from: usize, to: usize, _: Option<usize>) -> Result<bool> {
        self.spend((to - from).saturating_mul(size_of::<usize>())).await
    }
}
