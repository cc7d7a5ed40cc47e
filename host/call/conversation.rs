//! What a call remembers from one round of questions to the next.
//!
//! It is plain data, so that a transport can hand it to the client, signed, and keep nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Forms;
use super::approval::Approval;
use crate::catalog::schema::{check_expansion, portable};
use crate::text::shorten;

const MAX_ROUNDS: u32 = 20;
const MAX_QUESTION_BYTES: usize = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Conversation {
    /// A digest of the principal, the item, its build and its arguments. The rest holds for those alone.
    subject: Option<String>,
    pub(super) approval: Approval,
    asked: Vec<String>,
    answers: BTreeMap<String, Value>,
    state: Option<String>,
    rounds: u32,
}

impl Conversation {
    /// A client may answer a plugin's questions before they are put, but never an approval.
    pub fn answered_ahead(answers: BTreeMap<String, Value>) -> Self {
        Self { answers: well_formed(answers).collect(), ..Self::default() }
    }

    /// Takes the answers to the last round's questions, each an MCP elicitation result.
    pub fn take_answers(&mut self, answers: BTreeMap<String, Value>) {
        if self.approval.take_answers(&answers) {
            return;
        }
        let asked = std::mem::take(&mut self.asked);
        self.answers.extend(well_formed(answers).filter(|(key, _)| asked.contains(key)));
    }

    /// Whether replaying it could run a tool on an approval that was already used.
    pub fn holds_approval(&self) -> bool {
        self.approval != Approval::NotAsked
    }

    /// Starts over if it was about another call, or another build of the plugin.
    pub(super) fn resume(&mut self, subject: impl Fn() -> String) {
        if self.subject.as_ref().is_some_and(|before| *before != subject()) {
            *self = Self { rounds: self.rounds, ..Self::default() };
        }
    }

    pub(super) fn pause(&mut self, subject: String) -> Result<(), String> {
        self.subject = Some(subject);
        self.rounds += 1;
        if self.rounds > MAX_ROUNDS {
            return Err(format!("The call was stopped after {MAX_ROUNDS} rounds of questions."));
        }
        Ok(())
    }

    /// Notes the questions of a plugin's `input-required`.
    pub(super) fn ask(&mut self, forms: &str, state: String) -> Result<Forms, String> {
        if forms.len() + state.len() > MAX_QUESTION_BYTES {
            return Err(
                "The plugin's questions and state are over the limit of 256 KiB.".to_owned()
            );
        }
        let mut forms: Forms = serde_json::from_str(forms).map_err(|error| {
            format!("The plugin's questions are malformed: {}", shorten(&error.to_string(), 200))
        })?;
        for form in forms.values_mut() {
            check_expansion(&form.requested_schema)?;
            form.requested_schema = portable(&form.requested_schema);
        }
        self.asked = forms.keys().cloned().collect();
        self.state = Some(state);
        Ok(forms)
    }

    /// The plugin's `request.context`.
    pub(super) fn context(&self, can_ask: bool) -> Value {
        match &self.state {
            Some(state) => json!({ "canAsk": can_ask, "answers": self.answers, "state": state }),
            None if self.answers.is_empty() => json!({ "canAsk": can_ask }),
            None => json!({ "canAsk": can_ask, "answers": self.answers }),
        }
    }
}

/// The answers that a plugin can rely on. Whatever is left out gets asked again.
fn well_formed(answers: BTreeMap<String, Value>) -> impl Iterator<Item = (String, Value)> {
    answers.into_iter().filter_map(|(key, answer)| {
        let answer = match (answer["action"].as_str()?, &answer["content"]) {
            // Clients leave out the content of a form that has no field filled in.
            ("accept", Value::Null) => json!({ "action": "accept", "content": {} }),
            ("accept", Value::Object(_)) | ("decline" | "cancel", _) => answer,
            _ => return None,
        };
        Some((key, answer))
    })
}
