//! The ticks that interrupt running plugins. They stop when nothing runs, so an idle server sleeps.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

pub const TICK: Duration = Duration::from_millis(1);
/// How long a plugin runs before it first yields. The first tick may come at once, so two give it at
/// least one whole tick.
pub const FIRST_SLICE_TICKS: u64 = 2;
pub const LATER_SLICE_TICKS: u64 = 5;
/// Ticking on for a while spares a stream of short calls from waking the thread each time.
const LINGER_TICKS: u32 = 50;

pub struct Clock {
    activity: Arc<Activity>,
    ticker: Thread,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    started_since_last_tick: AtomicBool,
}

/// Keeps the clock ticking until it is dropped.
pub struct Ticking(Arc<Activity>);

impl Clock {
    pub fn new(engine: Engine) -> std::io::Result<Self> {
        let activity = Arc::new(Activity::default());
        let watched = activity.clone();
        let ticker =
            thread::Builder::new().name("clock".into()).spawn(move || tick(&engine, &watched))?;
        Ok(Self { activity, ticker: ticker.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking {
        self.activity.running.fetch_add(1, SeqCst);
        self.activity.started_since_last_tick.store(true, SeqCst);
        self.ticker.unpark();
        Ticking(self.activity.clone())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

fn tick(engine: &Engine, activity: &Activity) {
    loop {
        thread::park();
        let mut idle_ticks = 0;
        while idle_ticks < LINGER_TICKS {
            thread::sleep(TICK);
            engine.increment_epoch();
            let started = activity.started_since_last_tick.swap(false, SeqCst);
            let busy = started || activity.running.load(SeqCst) > 0;
            idle_ticks = if busy { 0 } else { idle_ticks + 1 };
        }
    }
}
