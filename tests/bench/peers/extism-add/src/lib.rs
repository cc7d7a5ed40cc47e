//! `add` as a plugin for hyper-mcp.

use extism_pdk::{FnResult, Json, plugin_fn};
use serde_json::{Value, json};

#[plugin_fn]
pub fn list_tools(_: Json<Value>) -> FnResult<Json<Value>> {
    let number = json!({ "type": "number" });
    let schema = json!({ "type": "object", "properties": { "a": number, "b": number } });
    Ok(Json(
        json!({ "tools": [{ "name": "add", "description": "Adds two numbers.", "inputSchema": schema }] }),
    ))
}

#[plugin_fn]
pub fn call_tool(Json(call): Json<Value>) -> FnResult<Json<Value>> {
    let term = |name| call["request"]["arguments"][name].as_f64().unwrap_or(f64::NAN);
    Ok(Json(
        json!({ "content": [{ "type": "text", "text": (term("a") + term("b")).to_string() }] }),
    ))
}
