//! Tool calls, put to the handler directly. rmcp's loop spends several tasks and channels on each
//! request, which is much of what a small call costs.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use rmcp::model::{CallToolRequest, RequestId, ServerJsonRpcMessage};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, Service};
use tokio_util::sync::CancellationToken;

use super::handler::Handler;

pub struct Direct {
    pub handler: Handler,
    /// Where the calls' questions and progress go.
    pub client: Peer<RoleServer>,
}

impl Direct {
    pub async fn answer(
        &self,
        id: RequestId,
        mut call: CallToolRequest,
        cancelled: CancellationToken,
    ) -> ServerJsonRpcMessage {
        let mut context = RequestContext::new(id.clone(), self.client.clone());
        (context.meta, context.ct) = (call.extensions.remove().unwrap_or_default(), cancelled);
        let answer = AssertUnwindSafe(self.handler.handle_request(call.into(), context));
        let failed = |_| Err(ErrorData::internal_error("toolcrib failed. Its log says why.", None));
        match answer.catch_unwind().await.unwrap_or_else(failed) {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        }
    }
}
