//! A request's body: read within limits, and made ready for rmcp.

use std::borrow::Cow;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http_body::Body;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::time::timeout;

use super::gauge::Share;
use super::refusal::Refusal;
use crate::json;
use crate::mcp::wire::{MAX_MESSAGE_BYTES, TOO_LONG, prepare_arguments};

/// How long a client may neither send the rest of a request nor take more of a reply.
pub const STALL_TIME: Duration = Duration::from_secs(30);
/// What all large bodies together may weigh, from their first byte until their calls end.
const MAX_HELD_BYTES: usize = 256 << 20;
/// Bodies up to this size don't count, so that large ones can't crowd them out.
const SMALL_BYTES: usize = 64 << 10;

/// What a message will occupy.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `initialize`.
    Session,
    /// Notifications, for as long as the client stays.
    Stream,
    Call,
    /// A notification or an answer. These end calls, so they are never refused for load.
    Nothing,
}

pub async fn read(mut body: Incoming, held: &mut Share) -> Result<Bytes, Refusal> {
    let mut bytes = Vec::new();
    loop {
        if body.size_hint().lower().saturating_add(bytes.len() as u64) > MAX_MESSAGE_BYTES as u64 {
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, TOO_LONG));
        }
        let frame = timeout(STALL_TIME, body.frame()).await.map_err(|_| {
            Refusal::new(StatusCode::REQUEST_TIMEOUT, "The rest of the body didn't come.")
        })?;
        let Some(frame) = frame else { return Ok(bytes.into()) };
        let frame = frame.map_err(|error| {
            Refusal::new(StatusCode::BAD_REQUEST, format!("The body can't be read: {error}."))
        })?;
        let data = frame.into_data().unwrap_or_default();
        if bytes.len() + data.len() > SMALL_BYTES {
            hold(data.len(), held)?;
        }
        bytes.extend_from_slice(&data);
    }
}

/// Adds what parsing will take.
pub fn weigh(text: &str, held: &mut Share) -> Result<(), Refusal> {
    if text.len() > SMALL_BYTES {
        hold(json::parsed_bytes(text) - text.len(), held)
    } else {
        Ok(())
    }
}

fn hold(bytes: usize, held: &mut Share) -> Result<(), Refusal> {
    let why = "The server holds too many large requests. Try again shortly.";
    let refusal = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why);
    held.grow(bytes, MAX_HELD_BYTES).then_some(()).ok_or_else(refusal)
}

/// `text` is a part of `bytes`. Whatever isn't a message is left for rmcp to answer with JSON-RPC's errors.
pub fn prepare(bytes: &Bytes, text: &str) -> (Kind, Bytes) {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        id: Option<IgnoredAny>,
        #[serde(borrow)]
        method: Option<Cow<'a, str>>,
    }
    let kind = match serde_json::from_str(text) {
        Ok(Envelope { id: Some(_), method: Some(method) }) => match &*method {
            "initialize" => Kind::Session,
            "subscriptions/listen" => Kind::Stream,
            _ => Kind::Call,
        },
        Ok(_) => Kind::Nothing,
        Err(_) => Kind::Call,
    };
    match prepare_arguments(text) {
        Cow::Borrowed(text) => (kind, bytes.slice_ref(text.as_bytes())),
        Cow::Owned(text) => (kind, text.into()),
    }
}
