//! The tool calls that are running.

use std::sync::{Arc, LazyLock, OnceLock};

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use rmcp::model::{ClientRequest, JsonRpcRequest, ServerJsonRpcMessage};
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::catalog::{Interface, Library};
use crate::mcp::direct::Direct;

/// One thread can't read requests fast enough for more.
const MAX_HELPERS: usize = 4;
/// With this many calls waiting for each helper, the protocol's thread takes the next one itself.
const CALLS_PER_HELPER: usize = 6;

/// Threads for the other cores, started when a client first sends calls faster than they end.
static HELPERS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    let count = (std::thread::available_parallelism().ok()?.get() - 1).min(MAX_HELPERS);
    (count > 0)
        .then(|| Builder::new_multi_thread().worker_threads(count).enable_all().build())?
        .ok()
});

type Request = JsonRpcRequest<ClientRequest>;

pub struct Calls {
    /// Set once rmcp has settled the era.
    pub direct: Arc<OnceLock<Arc<Direct>>>,
    library: Library,
    /// In the new era a call may open the session. That one runs in a task of rmcp's.
    has_left_a_call: bool,
    running:
        FuturesUnordered<BoxFuture<'static, Option<(ServerJsonRpcMessage, CancellationToken)>>>,
}

impl Calls {
    pub fn new(library: Library) -> Self {
        Self {
            direct: Arc::default(),
            library,
            has_left_a_call: false,
            running: FuturesUnordered::new(),
        }
    }

    /// Gives back a request that is left to rmcp.
    pub fn start(
        &mut self,
        request: Request,
        cancelled: CancellationToken,
        more_are_waiting: bool,
    ) -> Option<Request> {
        let (direct, id, call) = match (self.direct.get(), request) {
            (Some(direct), Request { id, request: ClientRequest::CallToolRequest(call), .. }) => {
                (direct.clone(), id, call)
            }
            (_, other) => {
                self.has_left_a_call |= matches!(other.request, ClientRequest::CallToolRequest(_));
                return Some(other);
            }
        };
        let helpers = more_are_waiting.then(|| self.helpers_for(&call.params.name)).flatten();
        let reply = Box::pin(async move {
            let reply = direct.answer(id, call, cancelled.clone()).await;
            Some((reply, cancelled))
        });
        self.running.push(match helpers {
            Some(helpers) => helpers.spawn(reply).map(|reply| reply.ok()?).boxed(),
            None => reply,
        });
        None
    }

    /// Calls that hold a grant can have effects, so they start in the order that they came in.
    fn helpers_for(&self, tool: &str) -> Option<&'static Runtime> {
        let catalog = self.library.latest();
        let offer = catalog.find(Interface::Tools, tool).now_or_never()?.ok()?;
        let helpers = offer.plugin.grants.is_empty().then(|| HELPERS.as_ref())??;
        (self.running.len() < CALLS_PER_HELPER * helpers.metrics().num_workers()).then_some(helpers)
    }

    /// Runs the calls until one that wasn't cancelled has a reply. `None` if none is running.
    pub async fn next_reply(&mut self) -> Option<ServerJsonRpcMessage> {
        if self.has_left_a_call {
            // It came first, so it starts first.
            tokio::task::yield_now().await;
            self.has_left_a_call = false;
        }
        loop {
            if let Some((reply, cancelled)) = self.running.next().await?
                && !cancelled.is_cancelled()
            {
                return Some(reply);
            }
        }
    }
}
