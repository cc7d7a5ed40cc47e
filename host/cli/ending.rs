//! How a command that makes calls ends: each call that is still under way gets its audit line.

use anyhow::Result;

use crate::call::AuditLine;
use crate::logging;
use crate::signals::{self, Signals};

/// Runs `work`, unless a signal ends the process first. `work` must not block its thread.
pub async fn unless_signalled(work: impl Future<Output = Result<()>>) -> Result<()> {
    let (mut signals, mut work) = (Signals::listen()?, Box::pin(work));
    let signal = tokio::select! {
        biased;
        signal = signals.next() => signal,
        result = &mut work => {
            AuditLine::cancel_all();
            return result;
        }
    };
    AuditLine::cancel_all();
    // This puts stdin and stdout back as they were.
    drop(work);
    logging::flush();
    signals::die_of(signal)
}
