//! From a message's text to rmcp's types, with JSON-RPC's errors for what isn't one.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, ClientRequest, RequestId};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::numbers;

pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// An error reply to a message that never reached the handler.
pub struct Rejection(pub Value);

impl Rejection {
    pub fn new(id: Value, error: ErrorData) -> Self {
        Self(json!({ "jsonrpc": "2.0", "id": id, "error": error }))
    }

    pub fn malformed(error: impl std::fmt::Display) -> Self {
        Self::new(
            Value::Null,
            ErrorData::parse_error(format!("The message isn't JSON: {error}"), None),
        )
    }

    pub fn invalid(id: Value, why: impl Into<Cow<'static, str>>) -> Self {
        Self::new(id, ErrorData::invalid_request(why, None))
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: &'a str,
    id: RequestId,
    method: &'a str,
}

pub fn parse(text: &str) -> Result<ClientJsonRpcMessage, Rejection> {
    let text = prepare_arguments(text);
    // rmcp tries each kind of request in turn, which costs more than running a small tool does.
    if let Ok(Envelope { jsonrpc: "2.0", id, method: "tools/call" }) = serde_json::from_str(&text)
        && let Ok(request) = serde_json::from_str::<CallToolRequest>(&text)
    {
        return Ok(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), id));
    }
    let value: Value = serde_json::from_str(&text).map_err(|error| {
        // With half of a surrogate pair, or too deep a value, the id can still be read.
        let mut rejection = Rejection::malformed(error);
        rejection.0["id"] =
            json!(serde_json::from_str(&text).ok().map(|request: Envelope| request.id));
        rejection
    })?;
    ClientJsonRpcMessage::deserialize(&value).map_err(|_| {
        let id = Some(&value["id"]).filter(|id| value.get("method").is_some() && (id.is_string() || id.is_number()));
        let expected = r#"Expected a JSON-RPC message: {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}"#;
        Rejection::invalid(id.cloned().unwrap_or_default(), expected)
    })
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
