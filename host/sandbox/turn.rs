//! A place in the queue of a plugin's writing calls.
//!
//! Writes that are sent together often build on each other, so each starts when the last has ended.
//! One that is slow gives up its turn, and from then on holds up only the files that it has locked.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::unconstrained;

pub(super) const MAX_TURN: Duration = Duration::from_millis(250);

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
