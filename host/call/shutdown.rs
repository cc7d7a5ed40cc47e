//! The last moments of the server, once its input has ended or it was told to stop.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// Set once a call has run out of grace.
static OVERRUN: AtomicBool = AtomicBool::new(false);

pub struct Shutdown {
    grace: Duration,
    begun: CancellationToken,
}

impl Shutdown {
    pub fn with_grace(grace: Duration) -> Self {
        Self { grace, begun: CancellationToken::new() }
    }

    pub fn begin(&self) {
        self.begun.cancel();
    }

    pub async fn begun(&self) {
        self.begun.cancelled().await;
    }

    /// Ends when a call that arrives now has had its time, which counts from when this is first
    /// polled. Once one call has overrun, new ones get none, or a long queue would put off the exit.
    pub fn grace_over(&self) -> impl Future<Output = ()> {
        let grace = if OVERRUN.load(Relaxed) { Duration::ZERO } else { self.grace };
        async move {
            self.begun().await;
            tokio::time::sleep(grace).await;
            OVERRUN.store(true, Relaxed);
        }
    }
}
