//! JSON-RPC batches, which only revision 2025-03-26 has over HTTP. rmcp takes one message in a
//! request, so each is posted by itself, and their streams are joined.

use std::convert::Infallible;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use rmcp::ErrorData;
use rmcp::model::{JsonRpcMessage, RequestId};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;

use super::body::{self, Kind};
use super::refusal::{Refusal, Response, json, plain};
use crate::mcp::wire::{self, Rejection};

type Event = Result<Frame<Bytes>, Infallible>;

pub struct Message {
    /// Present in a request.
    id: Option<RequestId>,
    kind: Kind,
    text: Bytes,
}

/// If the first message is refused, so is the batch, and none of it runs.
pub async fn answer(
    split: Result<(Vec<Message>, Vec<Value>), Rejection>,
    post: impl Fn(Kind, Bytes) -> BoxFuture<'static, Result<Response, Refusal>> + Send + 'static,
    work: &TaskTracker,
) -> Response {
    let (messages, rejections) = match split {
        Ok(split) => split,
        Err(Rejection(reply)) => return json(StatusCode::BAD_REQUEST, &reply),
    };
    let has_requests = messages.iter().any(|message| message.id.is_some());
    let post = move |Message { id, kind, text }| {
        post(kind, text).map(|response| (id, response.unwrap_or_else(Response::from)))
    };
    let mut responses = stream::iter(messages).then(post).boxed();
    if !has_requests {
        while let Some((_, response)) = responses.next().await {
            if !response.status().is_success() {
                return response;
            }
        }
        return match rejections.as_slice() {
            [] => plain(StatusCode::ACCEPTED, ""),
            rejections => json(StatusCode::BAD_REQUEST, &rejections),
        };
    }
    let first = match responses.next().await {
        Some((_, refused)) if !refused.status().is_success() => return refused,
        first => first,
    };
    // The first streams are read while the rest are posted, since a full one holds up the session.
    let replies = stream::iter(first).chain(responses).flat_map_unordered(None, events);
    let mut all = stream::iter(rejections).map(event).chain(replies);
    let (sender, mut receiver) = mpsc::channel(1);
    work.spawn(async move {
        // Hanging up cancels nothing in this revision, so every message is posted all the same.
        while let Some(event) = all.next().await {
            let _ = sender.send(event).await;
        }
    });
    let events = stream::poll_fn(move |context| receiver.poll_recv(context));
    let mut response = Response::new(BodyExt::boxed(StreamBody::new(events)));
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    response.headers_mut().extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
    response
}

/// The messages, and the replies to the entries that aren't any. `text` is a part of `body`.
pub fn split(
    headers: &HeaderMap,
    body: &Bytes,
    text: &str,
) -> Result<(Vec<Message>, Vec<Value>), Rejection> {
    // Clients of later revisions must name theirs in this header.
    let revision = headers.get("mcp-protocol-version").map(|it| it.to_str().unwrap_or("?"));
    let in_session = headers.contains_key("mcp-session-id");
    let entries =
        wire::batch(text, in_session.then(|| revision.unwrap_or(wire::LAST_WITH_BATCHES)))?;
    let (mut messages, mut rejections) = (Vec::new(), Vec::new());
    for entry in entries {
        let id = match wire::parse(entry.get()) {
            Ok(JsonRpcMessage::Request(request)) => Some(request.id),
            Ok(_) => None,
            Err(rejection) => {
                rejections.push(rejection.in_revision(Some(wire::LAST_WITH_BATCHES)));
                continue;
            }
        };
        // rmcp would send one reply, and keep the other's stream open.
        if id.is_some() && messages.iter().any(|earlier: &Message| earlier.id == id) {
            rejections.push(Rejection::invalid(json!(id), "A batch can't use an id twice.").0);
            continue;
        }
        match body::prepare(body, entry.get()) {
            (Kind::Session, _) => {
                rejections
                    .push(Rejection::invalid(json!(id), "`initialize` can't be in a batch.").0);
            }
            (kind, text) => messages.push(Message { id, kind, text }),
        }
    }
    Ok((messages, rejections))
}

/// The batch's status has been sent, so a request's refusal becomes its error reply.
fn events((id, response): (Option<RequestId>, Response)) -> BoxStream<'static, Event> {
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|it| it == "application/json");
    let Some(id) = id else { return stream::empty().boxed() };
    if response.status().is_success() && !is_json {
        return StreamExt::boxed(BodyStream::new(response.into_body()));
    }
    let reply = response.into_body().collect().map(move |Ok(body)| {
        let body = body.to_bytes();
        event(serde_json::from_slice(&body).unwrap_or_else(|_| {
            let why = String::from_utf8_lossy(&body).trim().to_owned();
            Rejection::new(json!(id), ErrorData::internal_error(why, None)).0
        }))
    });
    stream::once(reply).boxed()
}

fn event(message: Value) -> Event {
    Ok(Frame::data(format!("data: {message}\n\n").into()))
}
