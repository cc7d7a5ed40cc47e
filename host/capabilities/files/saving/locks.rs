//! One call's locks. Calls in this process queue for a file in order, and the first of them then
//! takes the system's lock, which keeps other processes out.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use cap_std::fs::Dir;

use super::system::NameLock;
use crate::capabilities::files::activity::Activity;
use crate::capabilities::files::entry::Entry;
use crate::capabilities::files::error::Result;
use crate::capabilities::files::os::{self, Identity, identity};
use crate::capabilities::files::pattern::fold;
use crate::capabilities::memory;

/// Each lock takes a descriptor. A call keeps its first few and its latest few. A file whose lock
/// was given up is still checked before it is changed, so the worst outcome is a refusal.
const MAX_HELD: usize = 16;
/// A call that has waited this long gives up its other locks, in case two wait for each other.
const HOLD_WHILE_WAITING: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);

/// A folder, and a hash of a name in it.
type Key = (Identity, u32);

/// For each name, the tickets of the calls in this process that want it. The first holds it.
static QUEUES: Mutex<BTreeMap<Key, VecDeque<u64>>> = Mutex::new(BTreeMap::new());
static QUEUE_MOVED: Condvar = Condvar::new();

pub struct Locks {
    activity: Arc<Activity>,
    held: Vec<Held>,
}

struct Held {
    // Dropped first, so that the next in the queue finds it free.
    _lock: Option<NameLock>,
    ticket: Ticket,
}

struct Ticket {
    key: Key,
    number: u64,
}

impl Locks {
    pub fn new(activity: Arc<Activity>) -> Self {
        Self { activity, held: Vec::new() }
    }

    pub fn lock_name(&mut self, entry: &Entry) -> Result<()> {
        self.lock(&entry.dir, &entry.name, &entry.path)
    }

    /// For a file with several names, which must be one lock by all of them.
    pub fn lock_file(&mut self, entry: &Entry, file: Identity) -> Result<()> {
        // Without that folder, the check before each change still catches a clash.
        let Ok(top) = os::open_without_links(std::path::MAIN_SEPARATOR_STR.as_ref()) else {
            return Ok(());
        };
        self.lock(&top, &format!("{file:?}"), &entry.path)
    }

    pub fn holds_name(&self, entry: &Entry) -> bool {
        key(&entry.dir, &entry.name).is_ok_and(|key| self.holds(key))
    }

    fn holds(&self, key: Key) -> bool {
        self.held.iter().any(|held| held.ticket.key == key)
    }

    pub fn unlock_name(&mut self, entry: &Entry) {
        if let Ok(key) = key(&entry.dir, &entry.name) {
            self.held.retain(|held| held.ticket.key != key);
        }
    }

    fn lock(&mut self, dir: &Dir, name: &str, path: &str) -> Result<()> {
        let key = key(dir, name)?;
        if self.holds(key) {
            return Ok(());
        }
        if self.held.len() == MAX_HELD {
            self.held.remove(MAX_HELD / 2);
        }
        let (ticket, patience) = (Ticket::take(key), Instant::now() + jittered(HOLD_WHILE_WAITING));
        let mut keep_waiting = || {
            if Instant::now() > patience {
                self.held.clear();
            }
            memory::step_aside();
            self.activity.wait_for(Some(path))
        };
        while !ticket.is_first() {
            keep_waiting()?;
            self.activity.queued.notify_one();
            ticket.wait();
        }
        // Some file systems have no locks, and the check before each change has to do there.
        let lock = NameLock::new(dir, key).ok();
        if let Some(lock) = &lock {
            // Without this pause, a busy process would take the lock back before any other woke.
            if lock.is_wanted() {
                std::thread::sleep(2 * POLL);
            }
            while !lock.try_lock().unwrap_or(true) {
                keep_waiting()?;
                std::thread::sleep(jittered(POLL));
            }
        }
        self.held.push(Held { _lock: lock, ticket });
        Ok(self.activity.wait_for(None)?)
    }
}

impl Ticket {
    fn take(key: Key) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Relaxed);
        QUEUES.lock().unwrap().entry(key).or_default().push_back(number);
        Self { key, number }
    }

    fn is_first(&self) -> bool {
        QUEUES.lock().unwrap()[&self.key][0] == self.number
    }

    /// Returns when it is first, or soon enough to notice that the call was stopped.
    fn wait(&self) {
        let is_behind =
            |queues: &mut BTreeMap<Key, VecDeque<u64>>| queues[&self.key][0] != self.number;
        drop(QUEUE_MOVED.wait_timeout_while(QUEUES.lock().unwrap(), 50 * POLL, is_behind));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut queues = QUEUES.lock().unwrap();
        let mut queue = queues.remove(&self.key).unwrap_or_default();
        queue.retain(|&number| number != self.number);
        if !queue.is_empty() {
            queues.insert(self.key, queue);
            QUEUE_MOVED.notify_all();
        }
    }
}

/// Every process must work out the same key, for every spelling of the name.
fn key(dir: &Dir, name: &str) -> Result<Key> {
    Ok((identity(&dir.dir_metadata()?), crc32fast::hash(fold(name).as_bytes())))
}

/// Between half of `time` and all of it, so that two who wait don't keep step.
fn jittered(time: Duration) -> Duration {
    time * (512 + RandomState::new().hash_one(()) as u32 % 512) / 1024
}
