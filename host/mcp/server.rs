//! What all of a server's clients share, and the way of one request through its rounds.

use rmcp::RoleServer;
use rmcp::model::{ArgumentInfo, InputRequiredResult, ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use super::handler::is_old_era;
use super::rounds::{self, Rounds};
use crate::capabilities::progress::Progress;
use crate::catalog::{
    Approval, Call, Caller, Closing, Conversation, Failure, Library, Output, Standing, Step, Trail,
};

const QUEUED_PROGRESS_REPORTS: usize = 256;

type Context = RequestContext<RoleServer>;

pub struct Server {
    pub library: Library,
    pub rounds: Rounds,
    pub closing: Closing,
    /// Present where there is only one client.
    pub standing: Option<Standing>,
}

pub enum Ending {
    Done(Output),
    InputRequired(InputRequiredResult),
}

impl Server {
    pub async fn converse(
        &self,
        call: &Call,
        conversation: Conversation,
        context: &Context,
    ) -> Result<Ending, Failure> {
        let client = || client_name(context);
        let trail = &Trail::new(&self.library.latest(), call, &client);
        // Boxed, because rmcp moves each request's future several times, and this one is large.
        let rounds =
            |progress| Box::pin(self.run_rounds(call, conversation, progress, trail, context));
        let Some(token) = context.meta.get_progress_token() else {
            return unless_cancelled(context, rounds(None)).await;
        };
        let (listener, reports) = mpsc::channel(QUEUED_PROGRESS_REPORTS);
        let rounds = rounds(Some(listener));
        unless_cancelled(context, with_progress(rounds, reports, token, context)).await
    }

    pub async fn complete(
        &self,
        call: &Call,
        typed: &ArgumentInfo,
        context: &Context,
    ) -> Result<Output, Failure> {
        let (catalog, client) = (self.library.current().await, || client_name(context));
        let (closing, trail) = (&self.closing, &Trail::new(&catalog, call, &client));
        let caller = Caller { can_ask: false, standing: None, progress: None, closing, trail };
        let suggestions = Box::pin(catalog.complete(call, &typed.name, &typed.value, &caller));
        unless_cancelled(context, suggestions).await
    }

    async fn run_rounds(
        &self,
        call: &Call,
        mut conversation: Conversation,
        progress: Option<mpsc::Sender<Progress>>,
        trail: &Trail<'_>,
        context: &Context,
    ) -> Result<Ending, Failure> {
        let caller = Caller {
            can_ask: can_ask(context),
            standing: self.standing.as_ref(),
            progress,
            closing: &self.closing,
            trail,
        };
        loop {
            // Each round takes the catalog anew: a grant may have gone while the user was thinking.
            let mut forms =
                match self.library.current().await.step(call, &mut conversation, &caller).await? {
                    Step::Done(output) => return Ok(Ending::Done(output)),
                    Step::Ask(forms) => forms,
                };
            if context.client_info().is_some_and(|client| client.name == "claude-code") {
                Approval::fit_claude_code(&mut forms);
            }
            if !is_old_era(context) {
                return Ok(Ending::InputRequired(self.rounds.suspend(conversation, forms)?));
            }
            tokio::select! {
                answers = Box::pin(rounds::elicit(&context.peer, forms)) => conversation.hear(answers?),
                () = self.closing.begun() => {
                    return Err("The server shut down before the user answered.".to_owned().into());
                }
            }
        }
    }
}

/// Dropping the work stops the plugin.
async fn unless_cancelled<T>(
    context: &Context,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    context
        .ct
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err("The call was cancelled.".to_owned().into()))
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

fn client_name(context: &Context) -> Option<String> {
    context.client_info().map(|client| format!("{} {}", client.name, client.version))
}

/// Naming no mode means forms, as it did before there were others.
fn can_ask(context: &Context) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}
