//! What the bundled plugins list, as `cargo xtask plugins` recorded it. With that, the first list
//! needs no compiling.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sandbox::Lists;

#[derive(Serialize, Deserialize)]
struct Record {
    /// Of the build that gave these lists.
    sha256: String,
    tools: Option<Value>,
    resources: Option<Value>,
    prompts: Option<Value>,
}

pub fn write(digest: &str, lists: &Lists) -> Result<String> {
    let parse = |list: &Option<String>| list.as_deref().map(serde_json::from_str).transpose();
    Ok(serde_json::to_string_pretty(&Record {
        sha256: digest.to_owned(),
        tools: parse(&lists.tools)?,
        resources: parse(&lists.resources)?,
        prompts: parse(&lists.prompts)?,
    })?)
}

/// `None` if the record is of another build.
pub fn read(digest: &str, json: &str) -> Option<Lists> {
    let record = serde_json::from_str(json).ok().filter(|it: &Record| it.sha256 == digest)?;
    let text = |list: Option<Value>| serde_json::to_string(&list?).ok();
    Some(Lists {
        tools: text(record.tools),
        resources: text(record.resources),
        prompts: text(record.prompts),
        skipped: Vec::new(),
    })
}
