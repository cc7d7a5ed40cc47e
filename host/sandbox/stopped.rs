//! Why a call was stopped.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

use super::engine_errors;
use crate::capabilities::memory::{self, OutOfMemory};
use crate::text::shorten;

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error(
        "The plugin timed out: it was stopped at its time limit of {}.{}",
        format_duration(*limit),
        if *waited_for_memory { memory_advice() } else { String::new() }
    )]
    TimedOut { limit: Duration, waited_for_memory: bool },
    #[error("The plugin ran out of memory: its memory limit is {}.", ByteSize(*limit))]
    OutOfMemory { limit: u64 },
    #[error(
        "The server is busy: this call waited {} for others to end, and didn't run. Try again.",
        format_duration(*waited)
    )]
    Busy { waited: Duration },
    #[error("{0}")]
    Crashed(String),
}

impl Stopped {
    pub(super) fn by(error: &anyhow::Error, stderr: &str, memory_limit: u64) -> Self {
        match error.chain().any(|cause| cause.is::<OutOfMemory>()) {
            true => Self::OutOfMemory { limit: memory_limit },
            false => Self::Crashed(describe_crash(error, stderr)),
        }
    }

    /// The config key of the limit that it met, and twice its value.
    pub fn higher_limit(&self) -> Option<(&'static str, String)> {
        match self {
            Self::TimedOut { limit, .. } => {
                Some(("timeout", format!("{}s", limit.as_secs().max(1) * 2)))
            }
            Self::OutOfMemory { limit } => {
                Some(("memory", format!("{}MiB", (limit >> 19).clamp(2, 4096))))
            }
            Self::Busy { .. } | Self::Crashed(_) => None,
        }
    }
}

fn memory_advice() -> String {
    format!(
        " It had to wait for memory that other calls held, since all calls together may use {}. \
         Try again, with fewer calls at once. The operator can raise `total_memory` at the top of \
         toolcrib's config.",
        ByteSize(memory::total_limit())
    )
}

fn describe_crash(error: &anyhow::Error, stderr: &str) -> String {
    let trap = error.chain().find_map(|cause| cause.downcast_ref::<Trap>());
    if trap == Some(&Trap::StackOverflow) {
        return "The plugin had a stack overflow: it recursed too deeply.".to_owned();
    }
    if engine_errors::passed_too_much(error) {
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
