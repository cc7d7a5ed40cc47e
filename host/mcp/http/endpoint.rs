//! One request's way: its path, the gate, the limits, and then rmcp.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{FutureExt, StreamExt};
use http::header::{AUTHORIZATION, CONNECTION};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::Incoming;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Mutex;
use tokio_util::task::TaskTracker;

use super::body::{self, Kind};
use super::gauge::{Gauge, Share};
use super::policy::{Policies, Policy};
use super::refusal::{Refusal, Response, json, plain};
use super::shortcut::Shortcut;
use super::wrong_tokens::WrongTokens;
use super::{batch, gate};
use crate::catalog::Interface;
use crate::mcp::handler::Handler;
use crate::mcp::server::Server;
use crate::mcp::wire::{self, MAX_MESSAGE_BYTES};

/// A session with no open stream ends after this long without a request.
const SESSION_IDLE_TIME: Duration = Duration::from_secs(30 * 60);

type Request = http::Request<Incoming>;

pub struct Endpoint {
    pub server: Arc<Server>,
    pub policies: Policies,
    /// The connections and calls that a drain waits for.
    pub work: TaskTracker,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    shortcut: Shortcut,
    sessions: Arc<LocalSessionManager>,
    /// Sessions open one at a time, so that their count is exact.
    opening_session: Mutex<()>,
    calls: Gauge,
    body_bytes: Gauge,
    wrong_tokens: WrongTokens,
}

impl Endpoint {
    pub fn new(server: Arc<Server>, policies: Policies) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_TIME);
        // Replies kept for resuming have no bound, and rmcp scans them all for every message.
        sessions.session_config.completed_cache_ttl = Duration::ZERO;
        sessions.session_config.sse_retry = None;
        let sessions = Arc::new(sessions);
        // The gate checks Host and Origin: its lists follow a reload, and its refusals name them.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_sse_retry(None)
            // Marking numbers lengthens a body that was within the limit.
            .with_max_request_body_bytes(3 * MAX_MESSAGE_BYTES);
        let shared = server.clone();
        let handler = move || Ok(Handler::new(shared.clone()));
        Self {
            service: StreamableHttpService::new(handler, sessions.clone(), config),
            shortcut: Shortcut::new(&server),
            server,
            policies,
            work: TaskTracker::new(),
            sessions,
            opening_session: Mutex::default(),
            calls: Gauge::default(),
            body_bytes: Gauge::default(),
            wrong_tokens: WrongTokens::default(),
        }
    }

    /// Calls `recognize` if the request has the token.
    pub async fn answer(
        self: &Arc<Self>,
        request: Request,
        sender: Option<IpAddr>,
        recognize: impl Fn(),
    ) -> Response {
        let mut response =
            self.route(request, sender, recognize).await.unwrap_or_else(Response::from);
        if self.work.is_closed() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn route(
        self: &Arc<Self>,
        mut request: Request,
        sender: Option<IpAddr>,
        recognize: impl Fn(),
    ) -> Result<Response, Refusal> {
        let policy = self.policies.current().await.ok_or_else(|| {
            let why = "The [http] settings in toolcrib's config can't be used. Its log says why.";
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why)
        })?;
        match request.uri().path().trim_end_matches('/') {
            "/mcp" => {}
            "/health" if self.work.is_closed() => {
                return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "stopping"));
            }
            // The error may quote the config, and this path needs no token.
            "/health" if self.server.catalogs.latest().config_error.is_some() => {
                let why = "toolcrib's config is broken. Its log says why.";
                return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why));
            }
            "/health" => return Ok(plain(StatusCode::OK, "ok\n")),
            _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "MCP is served at /mcp.")),
        }
        gate::check_host(request.headers(), &policy)?;
        let page = gate::check_origin(request.headers(), &policy)?;
        let mut response = match gate::check_token(request.headers(), &policy) {
            _ if page.is_some() && request.method() == Method::OPTIONS => {
                gate::preflight(request.headers())
            }
            Err(refusal) => {
                // Many clients first try with no token, to learn how to sign in.
                if request.headers().contains_key(AUTHORIZATION) {
                    self.wrong_tokens.note(sender);
                }
                refusal.into()
            }
            Ok(principal) => {
                request.extensions_mut().insert(principal);
                recognize();
                self.serve(request, &policy).await.unwrap_or_else(Response::from)
            }
        };
        page.into_iter().for_each(|origin| gate::share_with(origin, &mut response));
        Ok(response)
    }

    async fn serve(
        self: &Arc<Self>,
        request: Request,
        policy: &Arc<Policy>,
    ) -> Result<Response, Refusal> {
        if request.method() != Method::POST {
            let response = self.service.handle(request).await;
            // A `listen` ends by itself when the server stops; a session's stream doesn't.
            let (server, revoked) = (self.server.clone(), policy.revoked.clone());
            let end = async move { revoked.run_until_cancelled(server.shutdown.begun()).await };
            return Ok(end_stream_at(end, response));
        }
        let (head, body) = request.into_parts();
        let mut weight = self.body_bytes.share();
        let body = body::read(body, &mut weight).await?;
        let text = match wire::text(&body) {
            Ok(text) => text,
            Err(rejection) => return Ok(json(StatusCode::BAD_REQUEST, &rejection.0)),
        };
        body::weigh(text, &mut weight)?;
        if text.starts_with('[') {
            let messages = batch::split(&head.headers, &body, text);
            let shared = (self.clone(), policy.clone(), head, Arc::new(weight));
            let post = move |kind, text| {
                let (endpoint, policy, head, weight) = shared.clone();
                async move { endpoint.post(head, kind, text, weight, &policy).await }.boxed()
            };
            return Ok(Box::pin(batch::answer(messages, post, &self.work)).await);
        }
        if self.load_tool(&head.headers).await
            && let Some((id, call)) = wire::plain_call(text)
            && self.shortcut.takes(&head.headers, &call)
        {
            drop(body);
            let _place = self.place(policy)?;
            return Ok(self.shortcut.answer(id, call, head).await);
        }
        let (kind, message) = body::prepare(&body, text);
        drop(body);
        self.post(head, kind, message, Arc::new(weight), policy).await
    }

    /// Hands one message to rmcp, if there is room for it.
    async fn post(
        &self,
        mut head: Parts,
        kind: Kind,
        message: Bytes,
        weight: Arc<Share>,
        policy: &Policy,
    ) -> Result<Response, Refusal> {
        if kind == Kind::Call {
            // rmcp hands these to the handler, so they last as long as the work does, whether or not
            // the client stays, and however slowly it reads the reply.
            head.extensions.insert(Arc::new((self.place(policy)?, weight, self.work.token())));
        }
        let answer = self.service.handle(http::Request::from_parts(head, Full::new(message)));
        match kind {
            Kind::Call | Kind::Nothing => Ok(answer.await),
            Kind::Stream => {
                Ok(end_stream_at(policy.revoked.clone().cancelled_owned(), answer.await))
            }
            Kind::Session => {
                let _turn = self.opening_session.lock().await;
                if self.sessions.sessions.read().await.len() >= policy.settings.max_sessions.get() {
                    return Err(Refusal::too_many("sessions", "max_sessions"));
                }
                Ok(answer.await)
            }
        }
    }

    fn place(&self, policy: &Policy) -> Result<Share, Refusal> {
        (self.calls.take_one(policy.settings.max_calls.get()))
            .ok_or_else(|| Refusal::too_many("calls in flight", "max_calls"))
    }

    /// rmcp checks `Mcp-Param-*` headers against a tool's schema, and can't wait for its plugin to load.
    /// True if the headers name a tool that is served.
    async fn load_tool(&self, headers: &http::HeaderMap) -> bool {
        let Some(Ok(name)) = headers.get("mcp-name").map(HeaderValue::to_str) else { return false };
        headers.get("mcp-method").is_some_and(|method| method == "tools/call")
            && self.server.catalogs.latest().find(Interface::Tools, name).await.is_ok()
    }
}

fn end_stream_at(end: impl Future + Send + Sync + 'static, response: Response) -> Response {
    if response.status() != StatusCode::OK {
        return response;
    }
    response.map(|body| {
        BodyExt::boxed(StreamBody::new(BodyStream::new(body).take_until(end.map(drop))))
    })
}
