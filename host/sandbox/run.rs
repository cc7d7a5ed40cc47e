//! One use of a plugin: a fresh instance, within its limits, on the right thread.
//!
//! Most calls take microseconds, less than handing them to another thread would. So a call starts on
//! the protocol's thread, and moves to one of its own as soon as it waits or outlasts a short slice.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use wasmtime::Store;
use wasmtime::component::Instance;

use super::clock::TICK;
use super::turn::MAX_TURN;
use super::{CLOCK, Code, Stopped, Turn, ready};
use crate::capabilities::memory::Allowance;
use crate::capabilities::{Access, Activity, Grants, Scope, State};

/// After this many slow calls, a plugin's next ones start on their own threads. One alone may only
/// have lost its turn on a busy processor.
const SLOW_STREAK: u32 = 2;
/// A call that has changed a file by its deadline gets this long to say so.
const TIME_TO_REPORT: Duration = Duration::from_secs(1);
/// While the disk is still making a change, that wait is repeated up to this many times.
const MAX_WAITS_FOR_DISK: usize = 10;

/// What one instance may reach and use.
pub struct Job {
    pub grants: Arc<Grants>,
    pub scope: Scope,
    pub timeout: Duration,
    pub memory: Allowance,
    pub turn: Option<Turn>,
}

/// Runs `entry` in a fresh instance. Dropping the future stops the plugin.
pub(super) async fn run<T: Send + 'static>(
    instances: &'static Semaphore,
    code: Arc<Code>,
    Job { grants, scope, timeout: limit, memory, turn }: Job,
    entry: impl for<'a> FnOnce(
        &'a Code,
        &'a mut Store<State>,
        Instance,
    ) -> BoxFuture<'a, anyhow::Result<T>>
    + Send
    + 'static,
) -> Result<T, Stopped> {
    let clock = ready(&CLOCK).map_err(|error| Stopped::Crashed(error.to_string()))?;
    let admission = async {
        let turn = match turn {
            Some(turn) => Some(turn.wait().await),
            None => None,
        };
        (turn, instances.acquire().await)
    };
    let (turn, admitted) =
        timeout(limit, admission).await.map_err(|_| Stopped::Busy { waited: limit })?;

    let (activity, has_waited) = (scope.activity.clone().map(StopOnDrop), memory.has_waited());
    let may_block = grants.allow(|effects| effects.blocks);
    let starts_here = !may_block && code.slow_streak.load(Relaxed) < SLOW_STREAK;
    // Closing files that were only read needn't hold up the reply.
    let may_reply_first = may_block && scope.access == Access::ReadOnly;
    let running = code.clone();
    let mut work = Box::pin(async move {
        let _ticking = clock.keep_ticking();
        let started = Instant::now();
        // Declared before the store, so that its place is given up only once the instance is gone.
        let admitted = admitted;
        let mut store = running.new_store(State::new(&grants, scope, memory));
        let result = async {
            let instance = running.start(&mut store).await?;
            entry(&running, &mut store, instance).await
        };
        let result = result.await;
        if started.elapsed() < TICK {
            running.slow_streak.store(0, Relaxed);
        }
        let State { stderr, memory, .. } = store.data();
        (
            result.map_err(|error| Stopped::by(&error, &stderr.tail(), memory.limit)),
            (store, admitted),
        )
    });
    if starts_here {
        if let Poll::Ready((result, _)) = futures::poll!(&mut work) {
            return result;
        }
        code.slow_streak.fetch_add(1, Relaxed);
    }

    // The deadline is kept here, since that thread may be stuck in a host call.
    let (mut sender, mut result) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        tokio::runtime::Handle::current().block_on(async {
            tokio::select! {
                biased;
                () = sender.closed() => {}
                (result, instance) = work => {
                    let _dropped_last = may_reply_first.then_some(instance);
                    let _ = sender.send(result);
                }
            }
        });
    });
    let pass_turn = async {
        if let Some((_turn, activity)) = turn.zip(activity.as_ref()) {
            let _ = timeout(MAX_TURN, activity.0.queued.notified()).await;
        }
        std::future::pending().await
    };
    let in_time = tokio::select! {
        biased;
        in_time = timeout(limit, &mut result) => in_time.ok(),
        never = pass_turn => never,
    };
    let ended = match (in_time, &activity) {
        (None, Some(activity)) => late_result(&activity.0, &mut result).await,
        (ended, _) => ended,
    };
    match ended {
        Some(Ok(result)) => result,
        Some(Err(_)) => Err(Stopped::Crashed(
            "toolcrib failed while running the plugin. Its log says why.".into(),
        )),
        None => Err(Stopped::TimedOut { limit, waited_for_memory: has_waited.load(Relaxed) }),
    }
}

/// However the wait for a call ends, the call begins no change afterwards.
struct StopOnDrop(Arc<Activity>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// The result of a call that passed its deadline, if it had made all its changes by then. Calling
/// that a timeout would have the model make them again.
async fn late_result<T>(
    activity: &Activity,
    mut result: impl Future<Output = T> + Unpin,
) -> Option<T> {
    activity.stop();
    for _ in 0..MAX_WAITS_FOR_DISK {
        let was_changing = activity.is_changing();
        if !activity.may_be_complete() {
            break;
        }
        match timeout(TIME_TO_REPORT, &mut result).await {
            Ok(result) => return activity.may_be_complete().then_some(result),
            Err(_) if was_changing => {}
            Err(_) => break,
        }
    }
    None
}
