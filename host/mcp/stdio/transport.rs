//! Starts the requests of the input, no faster than calls end and replies are read.
//!
//! Requests beyond that wait in a backlog, so that cancellations, answers and the end of input that
//! follow them are still seen.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, JsonRpcMessage,
    JsonRpcRequest, ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::batch::Batches;
use super::lines::{Line, Lines};
use super::outbox::Outbox;
use super::streams::Input;
use crate::json;
use crate::mcp::server::Server;
use crate::mcp::wire::{self, MAX_BATCH, Rejection};

const MAX_IN_FLIGHT: usize = 128;
/// The most that waiting and running requests may weigh before reading stops.
const MAX_HELD_BYTES: usize = 64 << 20;
/// What a parsed request costs beyond its JSON.
const REQUEST_OVERHEAD_BYTES: usize = 1 << 10;
/// Rejections are written at once, so reading has to stop for a client that never reads them.
const MAX_UNREAD_REJECTIONS: usize = 1000;

pub struct Transport {
    lines: Lines,
    outbox: Arc<Outbox>,
    server: Arc<Server>,
    /// Notifications and answers, which never wait.
    urgent: VecDeque<ClientJsonRpcMessage>,
    backlog: VecDeque<(JsonRpcRequest<ClientRequest>, usize)>,
    /// Each running request's weight, and what cancels it if it is a tool call.
    in_flight: HashMap<RequestId, (usize, Option<CancellationToken>)>,
    held_bytes: usize,
    unread_rejections: usize,
    batches: Batches,
    /// The one that `initialize` asked for, if it is served.
    revision: Option<ProtocolVersion>,
    has_asked: bool,
    ended: bool,
}

impl Transport {
    pub fn new(input: Input, outbox: Arc<Outbox>, server: Arc<Server>) -> Self {
        Self {
            lines: Lines::new(input),
            outbox,
            server,
            urgent: VecDeque::new(),
            backlog: VecDeque::new(),
            in_flight: HashMap::new(),
            held_bytes: 0,
            unread_rejections: 0,
            batches: Batches::default(),
            revision: None,
            has_asked: false,
            ended: false,
        }
    }

    /// The first waiting request, if there is room for it.
    fn start_request(&mut self) -> Option<ClientJsonRpcMessage> {
        // Replies are told apart by their ids, so a second request with the same id waits too.
        let may_start = |(request, _): &mut (JsonRpcRequest<_>, _)| {
            self.in_flight.len() < MAX_IN_FLIGHT
                && !self.in_flight.contains_key(&request.id)
                && !self.outbox.is_full()
        };
        let (mut request, weight) = self.backlog.pop_front_if(may_start)?;
        let is_call = matches!(request.request, ClientRequest::CallToolRequest(_));
        let cancel = is_call.then(|| request.request.extensions_mut().get_or_insert_default());
        self.in_flight.insert(request.id.clone(), (weight, cancel.cloned()));
        Some(JsonRpcMessage::Request(request))
    }

    /// True if the message is a reply.
    fn write(&mut self, message: &ServerJsonRpcMessage) -> bool {
        let answered = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        if let Some((weight, cancel)) = answered.and_then(|id| self.in_flight.remove(id)) {
            self.held_bytes -= weight;
            if cancel.is_some_and(|cancel| cancel.is_cancelled()) {
                return true;
            }
        }
        if !answered.is_some_and(|id| self.batches.settle(id, Some(message), &self.outbox)) {
            self.outbox.push(message);
        }
        answered.is_some()
    }

    fn revision(&self) -> Option<&str> {
        self.revision.as_ref().map(ProtocolVersion::as_str)
    }

    fn take_line(&mut self, line: Line) -> Result<(), Rejection> {
        let Line::Whole(bytes) = line else {
            return Err(Rejection::invalid(Value::Null, wire::TOO_LONG));
        };
        match wire::text(&bytes)? {
            "" => Ok(()),
            batch if batch.starts_with('[') => self.take_batch(batch),
            message => self.take_message(message).map(drop),
        }
    }

    fn take_batch(&mut self, text: &str) -> Result<(), Rejection> {
        let messages = wire::batch(text, self.revision())?;
        let (mut waiting, mut rejections) = (Vec::new(), Vec::new());
        for message in messages {
            match self.take_message(message.get()) {
                Ok(id) => waiting.extend(id),
                Err(rejection) => rejections.push(rejection.in_revision(self.revision())),
            }
        }
        // The batch itself may have cancelled some.
        waiting.retain(|id| {
            self.backlog.iter().rev().take(MAX_BATCH).any(|(request, _)| request.id == *id)
        });
        self.unread_rejections += rejections.len();
        self.batches.open(waiting, rejections, &self.outbox);
        Ok(())
    }

    /// The message's id, if it is a request.
    fn take_message(&mut self, text: &str) -> Result<Option<RequestId>, Rejection> {
        let message = wire::parse(text)?;
        match &message {
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && cancelled.params.request_id.as_ref().is_some_and(|id| self.cancel(id))
                {
                    return Ok(None);
                }
            }
            // The next line may be read before this one has its reply.
            JsonRpcMessage::Request(JsonRpcRequest {
                request: ClientRequest::InitializeRequest(hello),
                ..
            }) => {
                let asked = Some(hello.params.protocol_version.clone());
                self.revision = asked.filter(|it| ProtocolVersion::KNOWN_VERSIONS.contains(it));
            }
            // Before the handshake, rmcp would end the session over a stray answer.
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) if !self.has_asked => {
                return Ok(None);
            }
            _ => {}
        }
        let JsonRpcMessage::Request(request) = message else {
            self.urgent.push_back(message);
            return Ok(None);
        };
        let (id, weight) = (request.id.clone(), json::parsed_bytes(text) + REQUEST_OVERHEAD_BYTES);
        self.held_bytes += weight;
        self.backlog.push_back((request, weight));
        Ok(Some(id))
    }

    /// A cancelled request gets no reply. True if rmcp needn't hear of it.
    fn cancel(&mut self, id: &RequestId) -> bool {
        self.batches.settle(id, None::<&()>, &self.outbox);
        // A call keeps its id until it has ended, or its reply could answer the next with that id.
        let call = self.in_flight.get(id).and_then(|(_, cancel)| cancel.clone());
        if let Some(call) = call.as_ref().filter(|call| !call.is_cancelled()) {
            call.cancel();
            return true;
        }
        let running = call.is_none().then(|| self.in_flight.remove(id)).flatten();
        let weight = running.map(|(weight, _)| weight).or_else(|| {
            let position = self.backlog.iter().position(|(request, _)| request.id == *id)?;
            Some(self.backlog.remove(position)?.1)
        });
        self.held_bytes -= weight.unwrap_or_default();
        call.is_some()
    }
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + 'static {
        // Whoever sends notifications is held back by a slow reader. Replies are, through `receive`.
        let outbox = (!self.write(&message)).then(|| self.outbox.clone());
        async move {
            if let Some(outbox) = outbox {
                outbox.has_room().await;
            }
            Ok(())
        }
    }

    /// rmcp drops this future to call `send`, and then asks again, so a reply needs no wake-up here.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(message) = self.urgent.pop_front().or_else(|| self.start_request()) {
                return Some(message);
            }
            if self.ended && self.backlog.is_empty() && self.in_flight.is_empty() {
                return None;
            }
            let full = self.outbox.is_full();
            if !full {
                self.unread_rejections = 0;
            }
            let may_read = !self.ended
                && self.held_bytes < MAX_HELD_BYTES
                && self.unread_rejections < MAX_UNREAD_REJECTIONS;
            let line = tokio::select! {
                line = self.lines.next(), if may_read => line,
                () = self.outbox.has_room(), if full => continue,
                else => std::future::pending().await,
            };
            match line.map(|line| self.take_line(line)) {
                Some(Ok(())) => {}
                Some(Err(rejection)) => {
                    self.outbox.push(&rejection.in_revision(self.revision()));
                    self.unread_rejections += 1;
                }
                None => {
                    self.ended = true;
                    self.server.shutdown.begin();
                }
            }
        }
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
