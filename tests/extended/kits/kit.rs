//! The HTTP request of docs/plugins.md, and a tool with types of its own.

use toolcrib_sdk::{Json, Result, plugin, tool};
use wstd::http::{Body, Client, Request};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Page {
    status: u16,
    text: String,
}

/// Fetches a page.
#[tool]
fn fetch(url: String) -> Result<Json<Page>> {
    wstd::runtime::block_on(async {
        let mut response = Client::new().send(Request::get(url).body(Body::empty())?).await?;
        let text = response.body_mut().str_contents().await?.to_owned();
        Ok(Json(Page { status: response.status().as_u16(), text }))
    })
}

plugin!(fetch);
