//! A person's say over a tool that is set to `ask`.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::conversation::{ANSWER_TIME, Form, Forms};
use super::offer::{Offer, Plugin};
use crate::text::visible;

const QUESTION: &str = "approval";
const STANDING_FIELD: &str = "allow_for_15_minutes";
const STANDING_TIME: Duration = Duration::from_secs(15 * 60);

/// Times are the wall clock's, which other replicas share and which runs while a laptop sleeps.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Approval {
    #[default]
    NotAsked,
    Asked(SystemTime),
    Given {
        asked: SystemTime,
        standing: bool,
    },
    Refused,
}

/// The tools that the one client of this server may call for a while without asking, each with the
/// build and settings that the person allowed.
#[derive(Default)]
pub struct Standing(Mutex<HashMap<String, (Arc<Plugin>, SystemTime)>>);

impl Approval {
    /// False unless it was waiting for an answer.
    pub fn hear(&mut self, answers: &BTreeMap<String, Value>) -> bool {
        let Self::Asked(asked) = *self else { return false };
        *self = match answers.get(QUESTION) {
            Some(answer) if answer["action"] == "accept" => {
                Self::Given { asked, standing: answer["content"][STANDING_FIELD] == true }
            }
            Some(_) => Self::Refused,
            None => Self::NotAsked,
        };
        true
    }

    /// `None` if the tool may run, or else the question to put first.
    pub fn check(
        &mut self,
        offer: &Offer,
        arguments: &Value,
        standing: Option<&Standing>,
    ) -> Result<Option<Forms>, String> {
        let tool = &offer.key;
        match *self {
            Self::Refused => {
                Err(format!("The user didn't approve this call to `{tool}`, so it didn't run."))
            }
            Self::Given { asked, .. } if !is_within(asked, ANSWER_TIME) => Err(format!(
                "The approval for `{tool}` expired after 5 minutes, so it didn't run. Call it again."
            )),
            Self::Given { standing: wanted, .. } => {
                if let Some(standing) = standing.filter(|_| wanted) {
                    standing
                        .0
                        .lock()
                        .unwrap()
                        .insert(tool.clone(), (offer.plugin.clone(), SystemTime::now()));
                }
                Ok(None)
            }
            _ if standing.is_some_and(|standing| standing.covers(offer)) => Ok(None),
            Self::NotAsked | Self::Asked(_) => {
                *self = Self::Asked(SystemTime::now());
                Ok(Some([(QUESTION.to_owned(), form(tool, arguments, standing.is_some()))].into()))
            }
        }
    }
}

impl Standing {
    fn covers(&self, offer: &Offer) -> bool {
        self.0.lock().unwrap().get(&offer.key).is_some_and(|(allowed, since)| {
            allowed.build.digest == offer.plugin.build.digest
                && allowed.config == offer.plugin.config
                && is_within(*since, STANDING_TIME)
        })
    }
}

fn is_within(since: SystemTime, limit: Duration) -> bool {
    // Another replica's clock may be a little ahead.
    since.elapsed().unwrap_or_else(|ahead| ahead.duration()) <= limit
}

fn form(tool: &str, arguments: &Value, offer_standing: bool) -> Form {
    let mut schema = json!({ "type": "object", "properties": {} });
    if offer_standing {
        let title = format!("Also allow {tool}, with any arguments, for the next 15 minutes");
        schema["properties"][STANDING_FIELD] =
            json!({ "type": "boolean", "title": title, "default": false });
    }
    let message =
        visible(&format!("Allow the tool {tool} to run with these arguments?\n{arguments:#}"));
    Form { message, requested_schema: schema }
}
