//! Progress reports, on their way to the client.

use tokio::sync::mpsc;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};

use super::State;
use super::bindings::toolcrib::plugin::progress;
use crate::text::shorten;

pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    progress::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

pub type Listener = mpsc::Sender<Progress>;

impl progress::Host for State {
    fn report(&mut self, done: f64, total: Option<f64>, message: Option<String>) {
        if let Some(listener) = self.scope.progress.as_ref().filter(|_| done.is_finite()) {
            let total = total.filter(|total| total.is_finite());
            let message = message.map(|message| shorten(&message, 1000).into_owned());
            // A client that has fallen behind misses reports; it doesn't slow the call.
            let _ = listener.try_send(Progress { done, total, message });
        }
    }
}
