//! Answers the commonest request, a stateless tool call with nothing to stream, without the server
//! that rmcp would set up and tear down for it. It refuses nothing: whatever is unusual goes to rmcp.

use std::sync::Arc;

use futures::{sink, stream};
use http::{HeaderMap, StatusCode};
use rmcp::model::{
    CallToolRequest, ErrorCode, JsonRpcMessage, ProtocolVersion, RequestId, RequestMetaObject,
};
use rmcp::service::{RunningService, serve_directly};
use rmcp::{RoleServer, ServerHandler};

use super::refusal::{Response, json};
use crate::mcp::direct::Direct;
use crate::mcp::handler::Handler;
use crate::mcp::server::Server;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;
const JSON: &str = "application/json";

pub struct Shortcut {
    direct: Direct,
    /// Only a running service has a peer to give. This one's leads nowhere, and knows of no client.
    _service: RunningService<RoleServer, Handler>,
}

impl Shortcut {
    pub fn new(server: &Arc<Server>) -> Self {
        let nowhere = (sink::drain(), stream::pending());
        let service = serve_directly(Handler::new(server.clone()), nowhere, None);
        let direct =
            Direct { handler: Handler::new(server.clone()), client: service.peer().clone() };
        Self { direct, _service: service }
    }

    pub fn takes(&self, headers: &HeaderMap, call: &CallToolRequest) -> bool {
        let only = |name| match headers.get_all(name).iter().collect::<Vec<_>>()[..] {
            [value] => value.to_str().unwrap_or_default(),
            _ => "",
        };
        let accepts = |kind| only("accept").split(',').any(|accepted| accepted.trim() == kind);
        let is_stateless = |meta: &RequestMetaObject| {
            meta.protocol_version() == Some(VERSION)
                && meta.missing_required_keys(&VERSION).is_empty()
                && meta.get_progress_token().is_none()
        };
        only("mcp-protocol-version") == VERSION.as_str()
            && only("mcp-method") == "tools/call"
            && only("mcp-name") == call.params.name
            && only("content-type") == JSON
            && accepts(JSON)
            && accepts("text/event-stream")
            && !headers.contains_key("mcp-session-id")
            && call.extensions.get().is_some_and(is_stateless)
            // Present if some arguments must be repeated in headers.
            && self.direct.handler.get_tool(&call.params.name).is_none()
    }

    /// The call stops if the client hangs up, since this is then dropped.
    pub async fn answer(&self, id: RequestId, call: CallToolRequest) -> Response {
        let reply = Box::pin(self.direct.answer(id, call, Default::default())).await;
        let cannot_ask = matches!(&reply, JsonRpcMessage::Error(failed)
            if failed.error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY);
        json(if cannot_ask { StatusCode::BAD_REQUEST } else { StatusCode::OK }, &reply)
    }
}
