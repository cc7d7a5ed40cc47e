//! One call: its arguments, its approval, its rounds of questions, its output and its audit line.

mod approval;
mod audit_line;
mod completion;
mod conversation;
mod output;
mod round;
mod run;
mod shutdown;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};

pub use self::approval::{Approval, TimedApprovals, WaitingCalls};
pub use self::audit_line::AuditLine;
pub use self::conversation::Conversation;
pub use self::output::{Output, Part};
pub use self::shutdown::Shutdown;
use crate::capabilities::progress;
use crate::catalog::{Catalog, Interface, Offer};
use crate::principal::Principal;

/// How long a person has to answer, and how long an approval lasts.
pub const ANSWER_TIME: Duration = Duration::from_secs(5 * 60);

/// Questions for the user, each under the key that its answer will have.
pub type Forms = BTreeMap<String, Form>;

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Form {
    pub message: String,
    pub requested_schema: Value,
}

pub struct Call {
    pub principal: Principal,
    /// The name that the client gave itself.
    pub client: Option<String>,
    pub interface: Interface,
    /// A tool's or prompt's name, or a resource's URI.
    pub key: String,
    pub arguments: Map<String, Value>,
}

/// What the client of a call can do, and where the call reports.
pub struct Caller<'a> {
    pub can_ask: bool,
    /// Present where there is only one client, whose user may allow a tool for a while.
    pub timed_approvals: Option<&'a TimedApprovals>,
    pub progress: Option<progress::Listener>,
    pub shutdown: &'a Shutdown,
    pub audit: &'a AuditLine,
}

/// A call whose item has been found, on its way to the plugin.
struct Round<'a> {
    call: &'a Call,
    caller: &'a Caller<'a>,
    catalog: &'a Catalog,
    offer: &'a Offer,
    /// As the plugin will get them.
    arguments: Value,
}

pub enum Step {
    Done(Output),
    /// Put these to the user, give the conversation the answers, and make the call again.
    Ask(Forms),
}

#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Failure(pub Cause, pub String);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    NotServed,
    BadArguments,
    /// The plugin didn't run, as when nobody approved the call.
    Refused,
    /// The plugin has a question, and the client has no way to put it.
    CannotAsk,
    /// The plugin gave an error, or a reply that can't be used.
    Error,
    /// It crashed, or met the limit with this config key.
    Stopped(Option<&'static str>),
    Cancelled,
}

impl Cause {
    /// For `map_err`.
    pub fn of(self) -> impl Fn(String) -> Failure {
        move |message| Failure(self, message)
    }
}
