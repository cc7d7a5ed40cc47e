//! A plugin's reply, parsed and checked.

use serde_json::{Map, Value};

use crate::catalog::Item;
use crate::json;
use crate::sandbox::{Content, Reply};

const MAX_REPLY_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Output {
    pub parts: Vec<Part>,
    pub structured: Option<Value>,
    /// The type that a resource was listed with.
    pub mime_type: Option<String>,
    /// A prompt's description.
    pub description: Option<String>,
}

pub enum Part {
    Text(String),
    Block(Map<String, Value>),
}

impl Output {
    pub(super) fn check(reply: Reply, item: &Item) -> Result<Self, String> {
        // An empty part still costs its wrapping.
        let sizes = reply
            .content
            .iter()
            .map(|(Content::Text(text) | Content::Block(text))| text.len() + 32);
        if sizes.sum::<usize>() + reply.structured.as_ref().map_or(0, String::len) > MAX_REPLY_BYTES
        {
            return Err(
                "The plugin's reply is over the limit of 16 MiB. Ask it for less.".to_owned()
            );
        }
        let blocks = reply.content.iter().filter_map(|content| match content {
            Content::Block(json) => Some(json.as_str()),
            Content::Text(_) => None,
        });
        if json::has_too_many_values(blocks.chain(reply.structured.as_deref())) {
            return Err(format!(
                "The plugin's reply is over {}. Ask it for less.",
                json::VALUE_LIMIT
            ));
        }
        let parts = reply.content.into_iter().map(|content| match content {
            Content::Text(text) => Ok(Part::Text(text)),
            Content::Block(json) => parse_object(&json, "content").map(Part::Block),
        });
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let structured =
            reply.structured.as_deref().map(|json| parse_object(json, "structured output"));
        let structured = structured.transpose()?.map(Value::Object);
        if let Some(schema) = &item.output_schema {
            let checked = structured
                .as_ref()
                .map_or(Err("There is none.".to_owned()), |value| schema.check(value));
            checked.map_err(|fault| {
                format!("The plugin's structured output doesn't match its schema. {fault}")
            })?;
        }
        // Some clients show only the text.
        if parts.is_empty() {
            parts.extend(reply.structured.map(Part::Text));
        }
        let description = item.description.clone().filter(|_| item.uri.is_none());
        Ok(Self { parts, structured, mime_type: item.mime_type.clone(), description })
    }
}

fn parse_object(json: &str, what: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(json).map_err(|error| {
        format!(
            "The plugin's {what} isn't a JSON object: {}",
            crate::text::shorten(&error.to_string(), 200)
        )
    })
}
