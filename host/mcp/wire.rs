//! From a message's text to rmcp's types, with JSON-RPC's errors for what isn't one.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, RequestId, RequestMetaObject,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{json, numbers};

pub const MAX_MESSAGE_BYTES: usize = 32 << 20;
pub const TOO_LONG: &str = "The message is over the limit of 32 MiB.";
/// Revisions are dates, so their names sort.
pub const LAST_WITH_BATCHES: &str = "2025-03-26";
const LAST_WITH_NULL_IDS: &str = "2025-06-18";
pub const MAX_BATCH: usize = 100;

/// An error reply to a message that never reached the handler.
pub struct Rejection(pub Value);

impl Rejection {
    /// `id` is null if it couldn't be read, and the reply then has none.
    pub fn new(id: Value, error: ErrorData) -> Self {
        Self(match id {
            Value::Null => json!({ "jsonrpc": "2.0", "error": error }),
            id => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        })
    }

    /// The earlier revisions follow JSON-RPC, in which every reply has an id, if only a null one.
    pub fn in_revision(mut self, revision: Option<&str>) -> Value {
        if revision.is_some_and(|revision| revision <= LAST_WITH_NULL_IDS) {
            self.0["id"] = self.0["id"].take();
        }
        self.0
    }

    pub fn malformed(error: impl std::fmt::Display) -> Self {
        Self::new(Value::Null, not_json(error))
    }

    pub fn invalid(id: Value, why: impl Into<Cow<'static, str>>) -> Self {
        Self::new(id, ErrorData::invalid_request(why, None))
    }
}

#[derive(Deserialize)]
struct Envelope<'a, Params> {
    jsonrpc: &'a str,
    id: RequestId,
    method: &'a str,
    params: Option<Params>,
}

/// A message's text, if it can be parsed within bounds.
pub fn text(bytes: &[u8]) -> Result<&str, Rejection> {
    let text = str::from_utf8(bytes).map_err(Rejection::malformed)?;
    let text = text.trim_start_matches('\u{feff}').trim_ascii();
    if json::has_too_many_values([text]) {
        let why = format!("The message is over {}.", json::VALUE_LIMIT);
        return Err(Rejection::invalid(id_of(text), why));
    }
    Ok(text)
}

/// The entries of a batch. `revision` is the one that `initialize` agreed on, if there was one.
pub fn batch<'a>(text: &'a str, revision: Option<&str>) -> Result<Vec<&'a RawValue>, Rejection> {
    let entries: Vec<_> = serde_json::from_str(text).map_err(Rejection::malformed)?;
    let why = if revision.is_none_or(|revision| revision > LAST_WITH_BATCHES) {
        format!(
            "Only a session of revision {LAST_WITH_BATCHES} or earlier has batches. Send one message at a time."
        )
    } else if !(1..=MAX_BATCH).contains(&entries.len()) {
        format!("A batch holds 1 to {MAX_BATCH} messages.")
    } else {
        return Ok(entries);
    };
    Err(Rejection::invalid(Value::Null, why))
}

pub fn parse(text: &str) -> Result<ClientJsonRpcMessage, Rejection> {
    if let Some((id, call)) = plain_call(text) {
        return Ok(ClientJsonRpcMessage::request(call.into(), id));
    }
    let text = prepare_arguments(text);
    // With half of a surrogate pair, or too deep a value, the id can still be read.
    let value: Value = serde_json::from_str(&text)
        .map_err(|error| Rejection::new(id_of(&text), not_json(error)))?;
    ClientJsonRpcMessage::deserialize(&value).map_err(|_| {
        let id = Some(&value["id"]).filter(|id| value.get("method").is_some() && (id.is_string() || id.is_number()));
        let expected = r#"Expected a JSON-RPC message: {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}"#;
        Rejection::invalid(id.cloned().unwrap_or_default(), expected)
    })
}

fn not_json(error: impl std::fmt::Display) -> ErrorData {
    ErrorData::parse_error(format!("The message isn't JSON: {error}"), None)
}

/// Null if `text` isn't a request.
fn id_of(text: &str) -> Value {
    json!(serde_json::from_str(text).ok().map(|request: Envelope<IgnoredAny>| request.id))
}

/// The usual message. rmcp tries each kind of request in turn, which costs more than a small tool does.
pub fn plain_call(text: &str) -> Option<(RequestId, CallToolRequest)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params<'a> {
        name: String,
        #[serde(borrow)]
        arguments: Option<&'a RawValue>,
        _meta: Option<RequestMetaObject>,
    }
    // serde would take an array for a struct too.
    if !text.starts_with('{') {
        return None;
    }
    let Envelope { jsonrpc: "2.0", id, method: "tools/call", params: Some(params) } =
        serde_json::from_str::<Envelope<Params>>(text).ok()?
    else {
        return None;
    };
    let arguments = numbers::mark(params.arguments.map_or("{}", RawValue::get));
    let arguments = serde_json::from_str(&arguments).ok()?;
    let mut request =
        CallToolRequest::new(CallToolRequestParams::new(params.name).with_arguments(arguments));
    if let Some(meta) = params._meta {
        request.extensions.insert(meta);
    }
    Some((id, request))
}

/// Readies a request's arguments for rmcp: marks the numbers that parsing would change, and takes
/// null, which scripts pass on when a model gave no arguments, to mean none.
pub fn prepare_arguments(text: &str) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Request<'a> {
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }
    let Ok(Request { params: Params { arguments } }) = serde_json::from_str(text) else {
        return text.into();
    };
    let prepared = match numbers::mark(arguments.get()) {
        Cow::Borrowed("null") => "{}".to_owned(),
        Cow::Borrowed(_) => return text.into(),
        Cow::Owned(marked) => marked,
    };
    let start = arguments.get().as_ptr().addr() - text.as_ptr().addr();
    [&text[..start], &prepared, &text[start + arguments.get().len()..]].concat().into()
}
