//! What a tool, resource or prompt may return.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::bindings::toolcrib::plugin::types as wit;
use crate::{Error, Result, schema};

/// One part of a reply. In a prompt, one message.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Text(String),
    /// Any MCP content block.
    Block(Value),
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn image(bytes: &[u8], mime_type: &str) -> Self {
        Self::media("image", bytes, mime_type)
    }

    pub fn audio(bytes: &[u8], mime_type: &str) -> Self {
        Self::media("audio", bytes, mime_type)
    }

    fn media(kind: &str, bytes: &[u8], mime_type: &str) -> Self {
        Self::Block(
            json!({ "type": kind, "data": BASE64_STANDARD.encode(bytes), "mimeType": mime_type }),
        )
    }

    /// A text resource, embedded whole.
    pub fn text_resource(uri: &str, mime_type: &str, text: &str) -> Self {
        Self::embedded(json!({ "uri": uri, "mimeType": mime_type, "text": text }))
    }

    /// A binary resource, embedded whole.
    pub fn binary_resource(uri: &str, mime_type: &str, bytes: &[u8]) -> Self {
        Self::embedded(
            json!({ "uri": uri, "mimeType": mime_type, "blob": BASE64_STANDARD.encode(bytes) }),
        )
    }

    fn embedded(resource: Value) -> Self {
        Self::Block(json!({ "type": "resource", "resource": resource }))
    }

    /// A resource that the client can read if it wants to.
    pub fn link(uri: &str, name: &str) -> Self {
        Self::Block(json!({ "type": "resource_link", "uri": uri, "name": name }))
    }

    /// The contents of a binary `#[resource]`.
    pub fn blob(bytes: &[u8]) -> Self {
        Self::Block(json!({ "blob": BASE64_STANDARD.encode(bytes) }))
    }

    /// Makes a prompt's message the assistant's rather than the user's.
    pub fn said_by_assistant(self) -> Self {
        let mut block = match self {
            Self::Text(text) => json!({ "type": "text", "text": text }),
            Self::Block(block) => block,
        };
        block["role"] = "assistant".into();
        Self::Block(block)
    }
}

/// Content, and optionally the same result as structured data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub content: Vec<Content>,
    pub structured: Option<Value>,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)], structured: None }
    }

    /// Adds a JSON object. Some clients show only that, so it should be complete alone.
    pub fn with_structured(self, object: Value) -> Self {
        Self { structured: Some(object), ..self }
    }
}

impl From<Reply> for wit::Reply {
    fn from(reply: Reply) -> Self {
        let content = reply.content.into_iter().map(|content| match content {
            Content::Text(text) => wit::Content::Text(text),
            Content::Block(block) => wit::Content::Block(block.to_string()),
        });
        Self {
            content: content.collect(),
            structured: reply.structured.map(|value| value.to_string()),
        }
    }
}

/// A struct returned as structured output, with its schema published and its JSON as the text.
pub struct Json<T>(pub T);

/// A type that a tool, resource or prompt can return.
pub trait IntoReply {
    fn into_reply(self) -> Result<Reply>;

    fn output_schema() -> Option<Value> {
        None
    }
}

impl IntoReply for Reply {
    fn into_reply(self) -> Result<Reply> {
        Ok(self)
    }
}

impl IntoReply for Vec<Content> {
    fn into_reply(self) -> Result<Reply> {
        Ok(Reply { content: self, structured: None })
    }
}

impl IntoReply for Content {
    fn into_reply(self) -> Result<Reply> {
        vec![self].into_reply()
    }
}

impl IntoReply for String {
    fn into_reply(self) -> Result<Reply> {
        Ok(Reply::text(self))
    }
}

impl IntoReply for () {
    fn into_reply(self) -> Result<Reply> {
        Ok(Reply::default())
    }
}

macro_rules! reply_as_text {
    ($($ty:ty),*) => {$(
        impl IntoReply for $ty {
            fn into_reply(self) -> Result<Reply> {
                Ok(Reply::text(self.to_string()))
            }
        }
    )*};
}
reply_as_text!(&str, bool, i32, i64, u32, u64, usize, f32, f64, Value);

impl<T: Serialize + JsonSchema> IntoReply for Json<T> {
    fn into_reply(self) -> Result<Reply> {
        let value = serde_json::to_value(self.0)?;
        let reply = Reply::text(value.to_string());
        // MCP's older revisions allow only objects as structured content.
        Ok(if value.is_object() { reply.with_structured(value) } else { reply })
    }

    fn output_schema() -> Option<Value> {
        Some(schema::for_output::<T>()).filter(|schema| schema["type"] == "object")
    }
}

impl<T: IntoReply, E: Into<Error>> IntoReply for Result<T, E> {
    fn into_reply(self) -> Result<Reply> {
        self.map_err(Into::into)?.into_reply()
    }

    fn output_schema() -> Option<Value> {
        T::output_schema()
    }
}
