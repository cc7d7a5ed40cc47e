//! Why a call was stopped, in words for a model.

use bytesize::ByteSize;
use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

use super::Limits;
use crate::capabilities::State;
use crate::capabilities::memory::{self, OutOfMemory};
use crate::text::shorten;

pub struct Stopped {
    pub cause: String,
    /// The config line that would raise the limit that it met.
    pub higher_limit: Option<String>,
}

impl From<String> for Stopped {
    fn from(cause: String) -> Self {
        Self { cause, higher_limit: None }
    }
}

impl Stopped {
    /// The config key of the limit that it met.
    pub fn limit(&self) -> Option<&str> {
        self.higher_limit.as_ref()?.split(' ').next()
    }
}

/// For a call that timed out, and had waited for memory.
pub fn short_of_memory(mut stopped: Stopped) -> Stopped {
    stopped.cause += &format!(
        " It had to wait for memory that other calls held, since all calls together may use {}. \
         Try again, with fewer calls at once. The operator can raise `total_memory` at the top of \
         toolcrib's config.",
        ByteSize(memory::total_limit())
    );
    stopped
}

pub fn timed_out(limits: Limits) -> Stopped {
    let limit = humantime::format_duration(limits.timeout);
    Stopped {
        cause: format!("The plugin timed out: it was stopped at its time limit of {limit}."),
        higher_limit: Some(format!(r#"timeout = "{}s""#, limits.timeout.as_secs().max(1) * 2)),
    }
}

pub fn busy(limits: Limits) -> Stopped {
    let waited = humantime::format_duration(limits.timeout);
    format!("The server is busy: this call waited {waited} for others to end, and didn't run. Try again.").into()
}

pub fn crashed(error: &anyhow::Error, state: &State, limits: Limits) -> Stopped {
    if error.chain().any(|cause| cause.is::<OutOfMemory>()) {
        let limit = ByteSize(limits.memory_bytes);
        let doubled_mib = (limits.memory_bytes >> 19).clamp(2, 4096);
        return Stopped {
            cause: format!("The plugin ran out of memory: its memory limit is {limit}."),
            higher_limit: Some(format!(r#"memory = "{doubled_mib}MiB""#)),
        };
    }
    describe_crash(error, &state.stderr.tail()).into()
}

fn describe_crash(error: &anyhow::Error, stderr: &str) -> String {
    let trap = error.chain().find_map(|cause| cause.downcast_ref::<Trap>());
    if trap == Some(&Trap::StackOverflow) {
        return "The plugin had a stack overflow: it recursed too deeply.".to_owned();
    }
    if error.chain().any(|cause| cause.to_string().contains("fuel")) {
        return "The plugin handed over more data at once than the limit of 64 MiB.".to_owned();
    }
    if error.chain().any(|cause| matches!(cause.downcast_ref(), Some(ResourceTableError::Full))) {
        return "The plugin held more handles at once than the limit of 10,000.".to_owned();
    }
    if let Some((_, panic)) = stderr.rsplit_once("panicked at ") {
        let panic = panic.split("\nnote: run with").next().unwrap_or(panic);
        return format!("The plugin panicked at {}", panic.trim_end().replacen('\n', " ", 1));
    }
    let what = match (trap, error.chain().find_map(|cause| cause.downcast_ref::<I32Exit>())) {
        // Large frames overflow the stack that a guest keeps in its own memory, and that looks the same.
        (Some(trap @ Trap::MemoryOutOfBounds), _) => {
            format!("had a stack overflow or a bad pointer ({trap})")
        }
        (Some(trap), _) => format!("crashed with a {trap}"),
        (_, Some(I32Exit(status))) => format!("exited with status {status} instead of replying"),
        _ => format!("crashed: {}", shorten(&format!("{error:#}"), 500)),
    };
    match stderr.trim() {
        "" => format!("The plugin {what}."),
        printed => format!("The plugin {what}. It last printed:\n{printed}"),
    }
}
