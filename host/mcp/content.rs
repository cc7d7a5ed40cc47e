//! A plugin's output as MCP results.

use rmcp::model::{
    CallToolResult, CompleteResult, CompletionInfo, ContentBlock, GetPromptResult, PromptMessage,
    ProtocolVersion, ReadResourceResult, Role,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};

use crate::call::{Output, Part};
use crate::text::shorten;

pub fn tool_result(output: Output, version: &ProtocolVersion) -> Result<CallToolResult, String> {
    let blocks = output.parts.into_iter().map(|part| block(part, version));
    let mut result = CallToolResult::success(blocks.collect::<Result<_, _>>()?);
    result.structured_content = output.structured;
    Ok(result)
}

/// Gemini CLI parses the text of a result that has no structured content, and then refuses the result
/// unless that gave an object. Other clients would show their model this in place of the text.
pub fn fit_gemini_cli(result: &mut CallToolResult) {
    if result.structured_content.is_none()
        && let Some(ContentBlock::Text(first)) = result.content.first()
        && !first.text.trim_ascii_start().starts_with('{')
        && serde_json::from_str::<IgnoredAny>(&first.text).is_ok()
    {
        result.structured_content = Some(json!({ "result": first.text }));
    }
}

pub fn tool_error(message: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}

pub fn prompt_result(output: Output, version: &ProtocolVersion) -> Result<GetPromptResult, String> {
    let messages = output.parts.into_iter().map(|mut part| {
        let role = match &mut part {
            Part::Block(block) => block.shift_remove("role"),
            Part::Text(_) => None,
        };
        Ok(PromptMessage::new(role.map_or(Ok(Role::User), parse)?, block(part, version)?))
    });
    let mut result = GetPromptResult::new(messages.collect::<Result<_, String>>()?);
    result.description = output.description;
    Ok(result)
}

pub fn resource_result(output: Output, uri: &str) -> Result<ReadResourceResult, String> {
    let contents = output.parts.into_iter().map(|part| {
        let mut contents = match part {
            Part::Text(text) => Map::from_iter([("text".to_owned(), text.into())]),
            Part::Block(block) => block,
        };
        contents.entry("uri").or_insert(uri.into());
        contents.entry("mimeType").or_insert(json!(output.mime_type));
        parse(contents.into())
    });
    Ok(ReadResourceResult::new(contents.collect::<Result<_, _>>()?))
}

pub fn completion_result(output: Output) -> Result<CompleteResult, String> {
    let total = output.parts.len();
    let texts = output.parts.into_iter().filter_map(|part| match part {
        Part::Text(text) => Some(text),
        Part::Block(_) => None,
    });
    let mut completion = CompletionInfo::new(texts.take(CompletionInfo::MAX_VALUES).collect())?;
    completion.total = u32::try_from(total).ok();
    completion.has_more = Some(total > CompletionInfo::MAX_VALUES);
    Ok(CompleteResult::new(completion))
}

fn block(part: Part, version: &ProtocolVersion) -> Result<ContentBlock, String> {
    let block = match part {
        Part::Text(text) => return Ok(ContentBlock::text(text)),
        Part::Block(block) => parse(block.into())?,
    };
    // A client refuses the whole result if it has a kind of block that is newer than the client.
    Ok(match block {
        ContentBlock::Audio(audio) if *version < ProtocolVersion::V_2025_03_26 => {
            ContentBlock::text(format!(
                "[Audio ({}), which this client can't receive]",
                audio.mime_type
            ))
        }
        ContentBlock::ResourceLink(link) if *version < ProtocolVersion::V_2025_06_18 => {
            ContentBlock::text(format!("{}: {}", link.name, link.uri))
        }
        block => block,
    })
}

fn parse<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_json::from_value(value).map_err(|error| {
        format!("The plugin's reply isn't valid MCP content: {}", shorten(&error.to_string(), 300))
    })
}
