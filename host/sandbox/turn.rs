//! A place in the queue of calls that run one at a time.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::unconstrained;

pub struct Turn(BoxFuture<'static, OwnedMutexGuard<()>>);

impl Turn {
    /// A future joins the queue only when it is first polled, and not even then if its task has
    /// used up tokio's budget.
    pub fn queue(queue: &Arc<Mutex<()>>) -> Self {
        let mut waiting = unconstrained(queue.clone().lock_owned()).boxed();
        Self((&mut waiting).now_or_never().map_or(waiting, |held| ready(held).boxed()))
    }

    pub(super) async fn wait(self) -> OwnedMutexGuard<()> {
        self.0.await
    }
}
