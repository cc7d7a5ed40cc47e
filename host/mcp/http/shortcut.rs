//! Answers the commonest request, a stateless tool call with nothing to stream, without the server
//! that rmcp would set up and tear down for it. It refuses nothing: whatever is unusual goes to rmcp.

use std::sync::Arc;

use futures::{sink, stream};
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use rmcp::model::{
    CallToolRequest, ErrorCode, ProtocolVersion, RequestId, RequestMetaObject, ServerJsonRpcMessage,
};
use rmcp::service::{RequestContext, RunningService, serve_directly};
use rmcp::{RoleServer, ServerHandler, Service};

use super::refusal::{Response, json};
use crate::mcp::handler::Handler;
use crate::mcp::server::Server;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;
const JSON: &str = "application/json";

/// Only a running service has a peer to give a request. This one's leads nowhere.
pub struct Shortcut(RunningService<RoleServer, Handler>);

impl Shortcut {
    pub fn new(server: &Arc<Server>) -> Self {
        Self(serve_directly(Handler::new(server.clone()), (sink::drain(), stream::pending()), None))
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
            && self.0.service().get_tool(&call.params.name).is_none()
    }

    /// The call stops if the client hangs up, since this is then dropped.
    pub async fn answer(&self, id: RequestId, mut call: CallToolRequest, head: Parts) -> Response {
        let mut context = RequestContext::new(id.clone(), self.0.peer().clone());
        context.meta = call.extensions.remove().unwrap_or_default();
        context.extensions.insert(head);
        match Box::pin(self.0.service().handle_request(call.into(), context)).await {
            Ok(result) => json(StatusCode::OK, &ServerJsonRpcMessage::response(result, id)),
            Err(error) => {
                let cannot_ask = error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY;
                let status = if cannot_ask { StatusCode::BAD_REQUEST } else { StatusCode::OK };
                json(status, &ServerJsonRpcMessage::error(error, Some(id)))
            }
        }
    }
}
