//! `toolcrib approve`.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::terminal;
use crate::call::WaitingCalls;
use crate::text::visible;

pub fn run() -> Result<()> {
    ensure!(
        terminal::can_ask(),
        "only a person can approve a call. Run `toolcrib approve` in a terminal, with no pipe into it"
    );
    let (folders, mut calls) = (WaitingCalls::open_all()?, Vec::new());
    for folder in &folders {
        calls.extend(folder.unanswered()?);
    }
    calls.sort_by_key(|call| call.asked);
    if calls.is_empty() {
        eprintln!(
            "No calls are waiting in {}. If the server has another user or XDG_STATE_HOME, use those.",
            folders[0].folder.display()
        );
    }
    for (index, call) in calls.iter().enumerate() {
        let age = Duration::from_secs(call.asked.elapsed().unwrap_or_default().as_secs());
        let age = humantime::format_duration(age);
        let heading = format!("Call {} of {}, made {age} ago.", index + 1, calls.len());
        let question = format!("{heading}\n{}\n", visible(&call.prompt));
        let Some(allowed) = terminal::confirm(&question)? else { break };
        let outcome = match call.answer(allowed)? {
            false => "That call is no longer waiting, so this answer wasn't used.",
            true if allowed => "Allowed once. Have the model make the call again within 5 minutes.",
            true => "Denied.",
        };
        terminal::show(&format!("{outcome}\n\n"));
    }
    Ok(())
}
