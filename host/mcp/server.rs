//! What all of a server's clients share, and the way of one request through its rounds.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use http::request::Parts;
use rmcp::model::{
    ArgumentInfo, InputRequiredResult, JsonObject, ProgressNotificationParam, ProgressToken,
    ProtocolVersion,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::mpsc;

use super::rounds::{self, Rounds};
use crate::call::{
    Approval, AuditLine, Call, Caller, Cause, Conversation, Failure, Output, Shutdown, Step,
    TimedApprovals,
};
use crate::capabilities::progress::Progress;
use crate::catalog::{Interface, LiveCatalog};
use crate::principal::Principal;

const QUEUED_PROGRESS_REPORTS: usize = 256;

pub type Context = RequestContext<RoleServer>;

pub struct Server {
    pub catalogs: LiveCatalog,
    pub rounds: Rounds,
    pub shutdown: Shutdown,
    /// Present where the only client is the local user's. Elsewhere each request names its principal.
    pub local: Option<TimedApprovals>,
}

pub enum Ending {
    Done(Output),
    InputRequired(InputRequiredResult),
}

impl Server {
    pub fn call(
        &self,
        interface: Interface,
        key: String,
        arguments: Option<JsonObject>,
        context: &Context,
    ) -> Result<Arc<Call>, ErrorData> {
        let admitted =
            context.extensions.get().and_then(|head: &Parts| head.extensions.get().cloned());
        let principal = (admitted.or(self.local.as_ref().map(|_| Principal::Local)))
            .ok_or_else(|| ErrorData::internal_error("The request has no principal.", None))?;
        let client = context.client_info().map(|it| format!("{} {}", it.name, it.version));
        let arguments = arguments.unwrap_or_default();
        Ok(Arc::new(Call { principal, client, interface, key, arguments }))
    }

    pub async fn converse(
        &self,
        call: &Arc<Call>,
        conversation: Conversation,
        context: &Context,
    ) -> Result<Ending, Failure> {
        let audit = &AuditLine::new(&self.catalogs.latest(), call);
        let (timed_approvals, shutdown) = (self.local.as_ref(), &self.shutdown);
        let rounds = |progress| {
            let caller =
                Caller { can_ask: can_ask(context), timed_approvals, progress, shutdown, audit };
            // Boxed, because rmcp moves each request's future several times, and this one is large.
            Box::pin(self.run_rounds(call, conversation, caller, context))
        };
        let Some(token) = context.meta.get_progress_token() else {
            return unless_cancelled(context, rounds(None)).await;
        };
        let (listener, reports) = mpsc::channel(QUEUED_PROGRESS_REPORTS);
        let rounds = rounds(Some(listener));
        unless_cancelled(context, with_progress(rounds, reports, token, context)).await
    }

    pub async fn complete(
        &self,
        call: &Arc<Call>,
        typed: &ArgumentInfo,
        context: &Context,
    ) -> Result<Output, Failure> {
        let catalog = self.catalogs.current().await;
        let (shutdown, audit) = (&self.shutdown, &AuditLine::new(&catalog, call));
        let caller =
            Caller { can_ask: false, timed_approvals: None, progress: None, shutdown, audit };
        let suggestions = Box::pin(call.complete(&catalog, &typed.name, &typed.value, &caller));
        unless_cancelled(context, suggestions).await
    }

    async fn run_rounds(
        &self,
        call: &Call,
        mut conversation: Conversation,
        caller: Caller<'_>,
        context: &Context,
    ) -> Result<Ending, Failure> {
        loop {
            // Each round takes the catalog anew: a grant may have gone while the user was thinking.
            let catalog = self.catalogs.current().await;
            let mut forms = match call.step(&catalog, &mut conversation, &caller).await? {
                Step::Done(output) => return Ok(Ending::Done(output)),
                Step::Ask(forms) => forms,
            };
            if context.client_info().is_some_and(|client| client.name == "claude-code") {
                Approval::fit_claude_code(&mut forms);
            }
            if !is_old_era(context) {
                let suspended = self.rounds.suspend(conversation, forms);
                return suspended.map(Ending::InputRequired).map_err(Cause::Error.of());
            }
            let answers = tokio::select! {
                answers = Box::pin(rounds::elicit(&context.peer, forms)) => answers,
                () = self.shutdown.begun() => Err("The server shut down before the user answered.".into()),
            };
            conversation.take_answers(answers.map_err(Cause::Error.of())?);
        }
    }
}

/// Dropping the work stops the plugin. After a panic, rmcp would leave the request unanswered.
async fn unless_cancelled<T>(
    context: &Context,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    // Over stdio, the transport cancels a tool call by itself.
    let cancel = context.extensions.get().unwrap_or(&context.ct);
    match cancel.run_until_cancelled(AssertUnwindSafe(work).catch_unwind()).await {
        Some(Ok(result)) => result,
        Some(Err(_)) => Err(Failure(Cause::Error, "toolcrib failed. Its log says why.".into())),
        None => Err(Failure(Cause::Cancelled, "The call was cancelled.".into())),
    }
}

/// Forwards reports while `work` runs, and the last of them before its result.
async fn with_progress<T>(
    work: impl Future<Output = T>,
    mut reports: mpsc::Receiver<Progress>,
    token: ProgressToken,
    context: &Context,
) -> T {
    let finished = tokio::sync::Notify::new();
    let work = async {
        let result = work.await;
        finished.notify_one();
        result
    };
    let forward = async {
        let mut highest = f64::NEG_INFINITY;
        loop {
            let report = tokio::select! {
                biased;
                Some(report) = reports.recv() => report,
                () = finished.notified() => return,
            };
            if report.done > highest {
                highest = report.done;
                let mut notification = ProgressNotificationParam::new(token.clone(), report.done);
                (notification.total, notification.message) = (report.total, report.message);
                let _ = context.peer.notify_progress(notification).await;
            }
        }
    };
    tokio::join!(work, forward).0
}

pub fn version(context: &Context) -> ProtocolVersion {
    context.protocol_version().unwrap_or(ProtocolVersion::V_2025_03_26)
}

pub fn is_old_era(context: &Context) -> bool {
    version(context) < ProtocolVersion::V_2026_07_28
}

/// Naming no mode means forms, as it did before there were others.
fn can_ask(context: &Context) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}
