//! What one call has changed, shared between its thread and whoever waits for its result.
//!
//! A call's thread can't be interrupted inside the kernel. So every change passes a gate here, and
//! the waiting side closes the gate before it says what happened.

use std::collections::BTreeMap;
use std::io::{self, Result};
use std::sync::{Mutex, MutexGuard};

use serde_json::Value;
use tokio::sync::Notify;

use crate::drafts;
use crate::principal::Principal;

const MAX_PATHS_SHOWN: usize = 10;
const MAX_ARGUMENTS: usize = 1000;

#[derive(Default)]
pub struct Activity {
    /// The served name of the tool and who called it, for the undo records.
    pub(super) tool: String,
    pub(super) principal: Option<Principal>,
    /// The call's arguments that could be paths.
    pub arguments: Vec<String>,
    /// Signalled when the call has to wait for a file that another call in this process holds.
    pub queued: Notify,
    log: Mutex<Log>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Created,
    Changed,
    Removed,
}

#[derive(Default)]
struct Log {
    is_stopped: bool,
    was_refused: bool,
    under_way: Option<String>,
    awaited: Option<String>,
    changes: BTreeMap<String, Change>,
    notices: Vec<String>,
    hidden: u32,
    has_kept: bool,
}

/// A change that has passed the gate. Dropping it says that the change is over.
pub(super) struct UnderWay<'a>(&'a Activity);

impl Activity {
    pub fn new(tool: &str, principal: Principal, arguments: &Value) -> Self {
        let mut activity =
            Self { tool: tool.to_owned(), principal: Some(principal), ..Self::default() };
        activity.gather(arguments);
        activity
    }

    fn gather(&mut self, value: &Value) {
        match value {
            _ if self.arguments.len() == MAX_ARGUMENTS => {}
            Value::String(text) if text.len() <= 4096 => self.arguments.push(text.clone()),
            Value::Array(items) => items.iter().for_each(|item| self.gather(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.gather(field)),
            _ => {}
        }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    /// Lets no further change begin.
    pub fn stop(&self) {
        self.log().is_stopped = true;
    }

    pub fn is_changing(&self) -> bool {
        self.log().under_way.is_some()
    }

    /// Whether the call has changed something, and nothing was refused because it was stopped.
    pub fn may_be_complete(&self) -> bool {
        let log = self.log();
        !log.was_refused && (log.under_way.is_some() || !log.changes.is_empty())
    }

    /// What the model must know about a call that failed.
    pub fn after_failure(&self) -> Vec<String> {
        let (log, mut lines) = (self.log(), Vec::new());
        lines.extend(log.awaited.iter().map(|path| {
            format!("It was waiting for {path}, which another call is working on. Try again later.")
        }));
        if !log.changes.is_empty() {
            let described =
                log.changes.iter().take(MAX_PATHS_SHOWN).map(|(path, change)| match change {
                    Change::Created => format!("created {path}"),
                    Change::Changed => format!("changed {path}"),
                    Change::Removed => format!("removed {path}"),
                });
            let more = log.changes.len().checked_sub(MAX_PATHS_SHOWN).filter(|&more| more > 0);
            let described: Vec<_> =
                described.chain(more.map(|it| format!("and {it} more"))).collect();
            lines.push(format!("By then the call had {}.", described.join(", ")));
            lines.extend(
                log.has_kept.then(|| "`toolcrib undo --list` shows what was kept.".to_owned()),
            );
        }
        lines.extend(log.under_way.iter().map(|path| {
            format!(
                "The disk hasn't finished a change to {path}. Read it to see whether it landed."
            )
        }));
        lines
    }

    /// What the model must know about a call that succeeded, and the plugin hasn't said.
    pub fn after_success(&self) -> Vec<String> {
        let log = self.log();
        let hidden = match log.hidden {
            0 => None,
            1 => Some("1 entry was hidden from this call, as it may hold secrets.".to_owned()),
            count => Some(format!(
                "{count} entries were hidden from this call, as they may hold secrets."
            )),
        };
        log.notices.iter().cloned().chain(hidden).collect()
    }

    pub(super) fn begin(&self, path: &str) -> Result<UnderWay<'_>> {
        let mut log = self.running()?;
        log.under_way = Some(path.to_owned());
        Ok(UnderWay(self))
    }

    /// Notes which file the call is waiting for, if any. Fails once it should wait no longer.
    pub(super) fn wait_for(&self, path: Option<&str>) -> Result<()> {
        self.running()?.awaited = path.map(str::to_owned);
        Ok(())
    }

    fn running(&self) -> Result<MutexGuard<'_, Log>> {
        let mut log = self.log();
        log.was_refused = log.is_stopped;
        if log.is_stopped { Err(io::ErrorKind::Other.into()) } else { Ok(log) }
    }

    pub(super) fn notice(&self, text: String) {
        let notices = &mut self.log().notices;
        if notices.len() < MAX_PATHS_SHOWN && !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub(super) fn note_kept(&self) {
        self.log().has_kept = true;
    }

    pub(super) fn count_hidden(&self) {
        self.log().hidden += 1;
    }

    /// Whoever takes the count tells the model of it.
    pub(super) fn take_hidden(&self) -> u32 {
        std::mem::take(&mut self.log().hidden)
    }
}

impl UnderWay<'_> {
    pub fn record(&self, path: &str, change: Change) {
        if path.rsplit('/').next().is_some_and(drafts::is_draft) {
            return;
        }
        let changes = &mut self.0.log().changes;
        match (changes.get(path), change) {
            (Some(Change::Created), Change::Removed) => drop(changes.remove(path)),
            (Some(Change::Created), _) => {}
            (Some(Change::Removed), Change::Created) => {
                changes.insert(path.to_owned(), Change::Changed);
            }
            _ => drop(changes.insert(path.to_owned(), change)),
        }
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.log().under_way = None;
    }
}
