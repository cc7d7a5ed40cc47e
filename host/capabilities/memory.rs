//! Memory limits: one for each instance, counted over its memories and tables, and one for all calls.
//!
//! A call that would pass the shared limit waits where it grows. Since it keeps what it has, all could
//! end up waiting, so one call at a time may overdraw.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use tokio::sync::Notify;
use wasmtime::{ResourceLimiterAsync, Result};

/// Each instance may take this much without its counting in the total, so small calls never wait.
const UNCOUNTED_BYTES: u64 = 4 << 20;

static TOTAL: Mutex<Total> = Mutex::new(Total {
    limit: u64::MAX,
    used: 0,
    overdrawn_by: None,
    last_taken_on: None,
    waiting: BTreeSet::new(),
});
static TOTAL_CHANGED: Notify = Notify::const_new();

struct Total {
    limit: u64,
    used: u64,
    overdrawn_by: Option<u64>,
    last_taken_on: Option<ThreadId>,
    waiting: BTreeSet<Place>,
}

/// The order in which calls get memory: those that have started, oldest first. Spread over all that
/// wait, freed memory would let none of them finish.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_starting: bool,
    number: u64,
}

impl Total {
    fn try_take(&mut self, place: Place, bytes: u64) -> bool {
        let is_its_turn = match self.overdrawn_by {
            Some(number) => number == place.number,
            None => self.waiting.first().is_none_or(|first| place <= *first),
        };
        // The overdraft is kept for a call that has started, which others may be waiting for.
        let must_fit = place.is_starting && self.used > 0;
        if !is_its_turn || must_fit && self.used + bytes > self.limit {
            return false;
        }
        self.used += bytes;
        self.last_taken_on = Some(thread::current().id());
        self.overdrawn_by = (self.used > self.limit).then_some(place.number);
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

/// For a call that blocks its own thread until another call ends. If it has the overdraft, it hands
/// that on, since the other may be waiting for memory.
pub fn step_aside() {
    let mut total = TOTAL.lock().unwrap();
    if total.last_taken_on == Some(thread::current().id()) && total.overdrawn_by.take().is_some() {
        TOTAL_CHANGED.notify_waiters();
    }
}

pub fn total_limit() -> u64 {
    TOTAL.lock().unwrap().limit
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

    async fn grow(&mut self, bytes: u64, is_new: bool, has_waited: &AtomicBool) {
        let place = Place { is_starting: is_new && self.bytes == 0, number: self.number };
        let mut waiting = None;
        loop {
            let changed = TOTAL_CHANGED.notified();
            if TOTAL.lock().unwrap().try_take(place, bytes) {
                self.bytes += bytes;
                return;
            }
            has_waited.store(true, Relaxed);
            waiting.get_or_insert_with(|| Waiting::begin(place));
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
struct Waiting(Place);

impl Waiting {
    fn begin(place: Place) -> Self {
        tracing::debug!("a call waits for memory, because the calls under way hold `total_memory`");
        TOTAL.lock().unwrap().waiting.insert(place);
        Self(place)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        Total::change(|total| _ = total.waiting.remove(&self.0));
    }
}

pub struct Allowance {
    pub limit: u64,
    bytes_left: u64,
    uncounted_left: u64,
    share: Option<Share>,
    has_waited: Arc<AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
#[error("out of memory")]
pub struct OutOfMemory;

impl Allowance {
    pub fn new(bytes: u64) -> Self {
        Self {
            limit: bytes,
            bytes_left: bytes,
            uncounted_left: UNCOUNTED_BYTES,
            share: None,
            has_waited: Arc::default(),
        }
    }

    /// For a listing, so that a busy server can still load a plugin.
    pub fn outside_the_total(bytes: u64) -> Self {
        Self { uncounted_left: u64::MAX, ..Self::new(bytes) }
    }

    /// Becomes true once the instance has waited for memory.
    pub fn has_waited(&self) -> Arc<AtomicBool> {
        self.has_waited.clone()
    }

    /// Traps rather than refuses, so that the error says what happened in every language.
    async fn spend(&mut self, bytes: usize, is_new: bool) -> Result<bool> {
        let bytes = bytes as u64;
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(OutOfMemory)?;
        match self.uncounted_left.checked_sub(bytes) {
            Some(left) => self.uncounted_left = left,
            None => {
                self.share
                    .get_or_insert_with(Share::new)
                    .grow(bytes, is_new, &self.has_waited)
                    .await
            }
        }
        Ok(true)
    }
}

#[async_trait::async_trait]
impl ResourceLimiterAsync for Allowance {
    async fn memory_growing(&mut self, from: usize, to: usize, _: Option<usize>) -> Result<bool> {
        self.spend(to - from, from == 0).await
    }

    async fn table_growing(&mut self, from: usize, to: usize, _: Option<usize>) -> Result<bool> {
        self.spend((to - from).saturating_mul(size_of::<usize>()), from == 0).await
    }
}
