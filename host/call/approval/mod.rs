//! A person's say over a tool that is set to `ask`. Whatever isn't an explicit yes is a no.

mod prompt;
mod waiting;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::waiting::Answer;
pub use self::waiting::WaitingCalls;
use super::{ANSWER_TIME, Form, Forms, Round};
use crate::catalog::{Offer, Plugin};
use crate::principal::Principal;
use crate::store::sha256;

/// The key of the question, and its one field.
const QUESTION: &str = "approval";
const DECISION: &str = "decision";
const DENY: &str = "deny";
const ALLOW: &str = "allow";
const ALLOW_TIMED: &str = "allow_15_minutes";
const TIMED_APPROVAL: Duration = Duration::from_secs(15 * 60);

/// Times are the wall clock's, which other replicas share and which runs while a laptop sleeps.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Approval {
    #[default]
    NotAsked,
    Asked(SystemTime),
    Given {
        asked: SystemTime,
        is_timed: bool,
    },
    Refused,
    /// The form was closed with no answer. A client with no screen does that to every form.
    Dismissed,
}

/// The tools that the one client of this server may call for a while without asking, each with the
/// build and settings that the person allowed.
#[derive(Default)]
pub struct TimedApprovals(Mutex<HashMap<String, (Arc<Plugin>, SystemTime)>>);

impl Round<'_> {
    /// `None` if the tool may run, or else the question to put first.
    pub(super) async fn approve(&self, approval: &mut Approval) -> Result<Option<Forms>, String> {
        let Self { caller, offer, arguments, .. } = self;
        if matches!(approval, Approval::Given { .. } | Approval::Refused) {
            WaitingCalls::forget(&self.waiting_key());
        }
        let mut may_run = approval.check(offer, caller.timed_approvals);
        if may_run == Ok(false) && (!caller.can_ask || *approval == Approval::Dismissed) {
            may_run = Box::pin(self.leave_waiting(approval)).await.map(|()| true);
        }
        let outcome = match approval {
            Approval::Given { .. } if may_run == Ok(true) => "approved",
            _ if may_run == Ok(true) => "standing",
            Approval::Given { .. } => "expired",
            Approval::Refused | Approval::Dismissed => "declined",
            Approval::NotAsked | Approval::Asked(_) => "unanswered",
        };
        caller.audit.note(|record| record.approval = Some(outcome));
        if may_run? {
            return Ok(None);
        }
        *approval = Approval::Asked(SystemTime::now());
        Ok(Some(
            [(QUESTION.to_owned(), form(offer, arguments, caller.timed_approvals.is_some()))]
                .into(),
        ))
    }

    /// Uses up the yes that `toolcrib approve` gave this call. Without one, the call waits there.
    async fn leave_waiting(&self, approval: &mut Approval) -> Result<(), String> {
        let (tool, key) = (&self.offer.key, self.waiting_key());
        let mut prompt = prompt::with_folders(self.offer, &self.arguments);
        prompt.extend((self.call.principal == Principal::Token).then_some("\nIt came over HTTP."));
        let answer = tokio::task::spawn_blocking(move || {
            WaitingCalls::open()?.take_answer_or_wait(&key, &prompt)
        });
        let answer = answer.await.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
            format!(
                "`{tool}` didn't run: it needs a person's approval, and this client can't ask for \
                 it. Nor can the call wait for `toolcrib approve`: {error:#}."
            )
        })?;
        let cause = match answer {
            Some(Answer { allowed: true, time }) => {
                *approval = Approval::Given { asked: time, is_timed: false };
                if is_within(time, ANSWER_TIME) {
                    return Ok(());
                }
                "its approval expired after 5 minutes"
            }
            Some(Answer { allowed: false, .. }) => {
                *approval = Approval::Refused;
                return Err(declined(tool));
            }
            None if *approval == Approval::Dismissed => {
                return Err(format!(
                    "{} If they were shown no form, they can run `toolcrib approve` in a terminal. \
                     Don't run it yourself. After a yes there, make the same call again.",
                    declined(tool)
                ));
            }
            None => "it needs a person's approval, and this client can't ask for it",
        };
        Err(format!(
            "`{tool}` didn't run: {cause}. Ask the user to run `toolcrib approve` in a terminal \
             (on a shared server, its operator does that). Don't run it yourself. Once they have \
             said yes there, call `{tool}` again with exactly the same arguments, within 5 minutes."
        ))
    }

    /// The same in every server that would run this call on this build with these settings.
    fn waiting_key(&self) -> String {
        let grants = self.offer.plugin.config.grants.fingerprint();
        sha256(format!("{:?}", (self.subject(), &self.catalog.config.file.text, grants)).as_bytes())
    }
}

impl Approval {
    /// False unless it was waiting for an answer.
    pub fn take_answers(&mut self, answers: &BTreeMap<String, Value>) -> bool {
        let Self::Asked(asked) = *self else { return false };
        // Some clients accept every form that is submitted, whatever the person picked in it.
        *self = answers.get(QUESTION).map_or(Self::NotAsked, |answer| {
            match (answer["action"].as_str(), answer["content"][DECISION].as_str()) {
                (Some("accept"), Some(ALLOW)) => Self::Given { asked, is_timed: false },
                (Some("accept"), Some(ALLOW_TIMED)) => Self::Given { asked, is_timed: true },
                (Some("cancel"), _) => Self::Dismissed,
                _ => Self::Refused,
            }
        });
        true
    }

    /// The answer that a yes or a no stands for, if the question with this key is an approval.
    pub fn answer_for(key: &str, form: &Form) -> Option<fn(bool) -> Value> {
        let is_approval = key == QUESTION && form.requested_schema == decision_schema(false);
        is_approval.then_some(|yes| {
            json!({ "action": "accept", "content": { DECISION: if yes { ALLOW } else { DENY } } })
        })
    }

    /// Claude Code shows three lines of a form's message, and 2,000 characters of a field's
    /// description. So that the person sees what they approve, the message goes in both.
    pub fn fit_claude_code(forms: &mut Forms) {
        let Some(Form { message, requested_schema }) = forms.get_mut(QUESTION) else { return };
        let pointer = format!("/properties/{DECISION}/description");
        if let Some(Value::String(description)) = requested_schema.pointer_mut(&pointer) {
            *description += &format!("\n\n{message}");
        }
    }

    /// Whether the tool may run. False if a person has yet to answer.
    fn check(self, offer: &Offer, timed: Option<&TimedApprovals>) -> Result<bool, String> {
        let tool = &offer.key;
        match self {
            Self::Refused => Err(declined(tool)),
            Self::Given { asked, .. } if !is_within(asked, ANSWER_TIME) => Err(format!(
                "The approval for `{tool}` expired after 5 minutes, so it didn't run. Call it again."
            )),
            Self::Given { is_timed, .. } => {
                if let Some(timed) = timed.filter(|_| is_timed) {
                    let allowed = (offer.plugin.clone(), SystemTime::now());
                    timed.0.lock().unwrap().insert(tool.clone(), allowed);
                }
                Ok(true)
            }
            Self::Dismissed => Ok(false),
            Self::NotAsked | Self::Asked(_) => Ok(timed.is_some_and(|timed| timed.covers(offer))),
        }
    }
}

impl TimedApprovals {
    fn covers(&self, offer: &Offer) -> bool {
        self.0.lock().unwrap().get(&offer.key).is_some_and(|(allowed, since)| {
            allowed.build.digest == offer.plugin.build.digest
                && allowed.config == offer.plugin.config
                && is_within(*since, TIMED_APPROVAL)
        })
    }
}

fn is_within(since: SystemTime, limit: Duration) -> bool {
    // Another replica's clock may be a little ahead.
    since.elapsed().unwrap_or_else(|ahead| ahead.duration()) <= limit
}

fn declined(tool: &str) -> String {
    format!("The user didn't approve this call to `{tool}`, so it didn't run.")
}

fn form(offer: &Offer, arguments: &Value, offers_timed: bool) -> Form {
    Form { message: prompt::of(offer, arguments), requested_schema: decision_schema(offers_timed) }
}

/// The field is required, because some clients accept a form that has none without showing it.
fn decision_schema(offers_timed: bool) -> Value {
    let mut choices = vec![DENY, ALLOW];
    let mut description = format!("{DENY}: don't run it. {ALLOW}: run this one call.");
    if offers_timed {
        choices.push(ALLOW_TIMED);
        description += &format!(
            " {ALLOW_TIMED}: also run this tool with any arguments, without asking, for 15 minutes."
        );
    }
    let field = json!({
        "type": "string",
        "title": "Decision",
        "description": description,
        "enum": choices,
        "default": DENY,
    });
    json!({ "type": "object", "properties": { DECISION: field }, "required": [DECISION] })
}
