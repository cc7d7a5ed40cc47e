//! Work that a quick call leaves for after its reply, while the client is busy with that: resetting
//! its instance, and starting a fresh one for the next call. Each is a fifth of a small call.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;
use wasmtime::Store;
use wasmtime::component::Instance;

use super::clock::Clock;
use super::{Code, Job};
use crate::capabilities::{Access, Grants, State};

/// A plugin may read the clock as it starts, so a spare is only for calls that follow this closely.
const MAX_AGE: Duration = Duration::from_millis(5);

/// An instance that no call has used. It serves one, like any other.
struct Spare {
    started: Instant,
    code: Arc<Code>,
    memory_bytes: u64,
    store: Store<State>,
    instance: Instance,
}

static SPARE: Mutex<Option<Spare>> = Mutex::new(None);
static LAST_CALLED: Mutex<Option<(Weak<Code>, Instant)>> = Mutex::new(None);

pub fn take(code: &Arc<Code>, job: &Job) -> Option<(Store<State>, Instance)> {
    let suits = |spare: &mut Spare| {
        Arc::ptr_eq(&spare.code, code)
            && Arc::ptr_eq(&spare.store.data().grants, &job.grants)
            && spare.memory_bytes == job.limits.memory_bytes
            && spare.started.elapsed() < MAX_AGE
    };
    let Spare { mut store, instance, .. } = SPARE.lock().unwrap().take_if(suits)?;
    store.data_mut().report_to(job.denials.clone(), job.progress.clone());
    Some((store, instance))
}

/// Drops `store` and then `place`. That is done at once where other calls are under way, since it is
/// quicker for them to reuse the same warm memory.
pub fn after_reply(
    (store, place): (Store<State>, impl Send + 'static),
    code: Arc<Code>,
    memory_bytes: u64,
    clock: &'static Clock,
) {
    static WAITING: Semaphore = Semaphore::const_new(1);
    let is_alone = Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread;
    let Some(Ok(turn)) = is_alone.then(|| WAITING.try_acquire()) else {
        return drop((store, place));
    };
    tokio::spawn(async move {
        tokio::task::yield_now().await;
        let grants = store.data().grants.clone();
        drop((store, place));
        let last = LAST_CALLED.lock().unwrap().replace((Arc::downgrade(&code), Instant::now()));
        let is_in_a_run = last.is_some_and(|(last, when)| {
            last.as_ptr() == Arc::as_ptr(&code) && when.elapsed() < MAX_AGE
        });
        // Starting runs the plugin's own code, which must have no effect if no call comes.
        if is_in_a_run && grants.is_empty() {
            let _ticking = clock.keep_ticking();
            // The pool has room for one.
            drop(SPARE.lock().unwrap().take());
            let spare = start(code, grants, memory_bytes);
            *SPARE.lock().unwrap() = spare;
        }
        drop(turn);
    });
}

/// `None` if starting waits, fails or is refused something, all of which a call should see for itself.
fn start(code: Arc<Code>, grants: Arc<Grants>, memory_bytes: u64) -> Option<Spare> {
    let state = State::new(grants, Access::ReadOnly, memory_bytes, Default::default(), None, None);
    let (started, mut store) = (Instant::now(), code.new_store(state));
    let instance = code.start(&mut store).now_or_never()?.ok()?;
    let is_clean = store.data().denials.list().is_empty();
    is_clean.then_some(Spare { started, code, memory_bytes, store, instance })
}
