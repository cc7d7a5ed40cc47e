//! Counts what is in use. Unlike a semaphore's, its limit may change with every reload.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Gauge(Arc<AtomicUsize>);

/// Given back when it is dropped.
pub struct Share {
    used: Arc<AtomicUsize>,
    amount: usize,
}

impl Gauge {
    /// An empty share, to be grown.
    pub fn share(&self) -> Share {
        Share { used: self.0.clone(), amount: 0 }
    }

    pub fn take_one(&self, limit: usize) -> Option<Share> {
        let mut share = self.share();
        share.grow(1, limit).then_some(share)
    }
}

impl Share {
    /// False if all shares together would pass `limit`.
    pub fn grow(&mut self, amount: usize, limit: usize) -> bool {
        let within = |used| Some(used + amount).filter(|total| *total <= limit);
        let fits = self.used.fetch_update(Relaxed, Relaxed, within).is_ok();
        self.amount += if fits { amount } else { 0 };
        fits
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.used.fetch_sub(self.amount, Relaxed);
    }
}
