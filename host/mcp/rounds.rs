//! Carries a call's questions to the user and back, in either era.
//!
//! Up to 2025-11-25 the server asks the client, and waits. From 2026-07-28 it replies
//! `input_required` with the conversation signed, and the client repeats the call with the answers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, InputRequest,
    InputRequiredResult, InputResponses, RequestStateCodec, SealOptions,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{ErrorData, Peer, RoleServer, ServiceError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::call::{ANSWER_TIME, Conversation, Forms};

/// Longer than an approval lasts, so that a late one is refused in words that say so.
const STATE_TIME: Duration = ANSWER_TIME.saturating_mul(2);
const MAX_SPENT_STATES: usize = 100_000;

pub type Key = [u8; RequestStateCodec::MIN_KEY_LENGTH];

pub struct Rounds {
    codec: ArcSwap<RequestStateCodec>,
    spent: Mutex<HashMap<u128, Instant>>,
}

#[derive(Serialize, Deserialize)]
struct State {
    nonce: u128,
    conversation: Conversation,
}

impl Rounds {
    pub fn new(key: Key) -> Self {
        let codec = ArcSwap::from_pointee(RequestStateCodec::new_unchecked(key));
        Self { codec, spent: Mutex::default() }
    }

    /// Servers that share a key can finish each other's calls.
    pub fn use_key(&self, key: Key) {
        self.codec.store(RequestStateCodec::new_unchecked(key).into());
    }

    pub fn suspend(
        &self,
        conversation: Conversation,
        forms: Forms,
    ) -> Result<InputRequiredResult, String> {
        let requests = forms.into_iter().map(|(key, form)| {
            Ok((key, InputRequest::Elicitation(ElicitRequest::new(elicitation(form)?))))
        });
        let requests = requests.collect::<Result<BTreeMap<_, _>, String>>()?;
        let state = State { nonce: u128::from_le_bytes(random()), conversation };
        let sealed = self.codec.load().seal_json_with(&state, &SealOptions::new().ttl(STATE_TIME));
        Ok(InputRequiredResult::new(
            (!requests.is_empty()).then_some(requests),
            Some(sealed.map_err(|error| error.to_string())?),
        ))
    }

    pub fn resume(
        &self,
        sealed: Option<String>,
        answers: Option<InputResponses>,
    ) -> Result<Conversation, ErrorData> {
        let answers = answers.unwrap_or_default();
        let Some(sealed) = sealed else { return Ok(Conversation::answered_ahead(answers)) };
        let refuse = |why: &str| {
            ErrorData::invalid_params(
                format!("The requestState can't be used: {why}. Make the call afresh, without it."),
                None,
            )
        };
        let State { nonce, mut conversation } =
            self.codec.load().open_json(&sealed).map_err(|error| refuse(&error.to_string()))?;
        if conversation.holds_approval() {
            self.spend(nonce).map_err(refuse)?;
        }
        conversation.take_answers(answers);
        Ok(conversation)
    }

    fn spend(&self, nonce: u128) -> Result<(), &'static str> {
        let mut spent = self.spent.lock().unwrap();
        if spent.len() == spent.capacity() || spent.len() >= MAX_SPENT_STATES {
            spent.retain(|_, when| when.elapsed() <= STATE_TIME);
        }
        if spent.len() >= MAX_SPENT_STATES {
            return Err("there have been too many approvals in the last 10 minutes");
        }
        spent
            .insert(nonce, Instant::now())
            .map_or(Ok(()), |_| Err("an approval is good once, and this one was used"))
    }
}

/// Asks an old-era client each question in turn.
pub async fn elicit(
    client: &Peer<RoleServer>,
    forms: Forms,
) -> Result<BTreeMap<String, Value>, String> {
    let mut answers = BTreeMap::new();
    for (key, form) in forms {
        let answer = ask(client, elicitation(form)?)
            .await
            .map_err(|error| format!("The user didn't answer, so the call was stopped: {error}"))?;
        answers.insert(key, json!(answer));
    }
    Ok(answers)
}

/// Dropping this withdraws the question, so that nobody is asked about a call that has ended.
async fn ask(
    client: &Peer<RoleServer>,
    form: ElicitRequestParams,
) -> Result<ClientResult, ServiceError> {
    let options = PeerRequestOptions::with_timeout(ANSWER_TIME);
    let question =
        client.send_cancellable_request(ElicitRequest::new(form).into(), options).await?;
    let withdrawal = CancelledNotificationParam::new(Some(question.id.clone()), None);
    let (client, (answered, was_answered)) = (client.clone(), oneshot::channel());
    tokio::spawn(async move {
        if was_answered.await.is_err() {
            let _ = client.notify_cancelled(withdrawal).await;
        }
    });
    let answer = question.await_response().await;
    let _ = answered.send(());
    answer
}

fn elicitation(form: impl Serialize) -> Result<ElicitRequestParams, String> {
    serde_json::from_value(json!(form)).map_err(|_| {
        "The plugin's question isn't a form that MCP allows: an object of strings, numbers, booleans and enums.".to_owned()
    })
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
