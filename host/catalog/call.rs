//! One round of a call: find the item, check the arguments, get approval, run the plugin.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::advice::Advice;
use super::conversation::{Conversation, Forms};
use super::offer::{Offer, Plugin};
use super::output::Output;
use super::{Catalog, Closing, Standing, Trail};
use crate::capabilities::files::Activity;
use crate::capabilities::{Access, Denials, progress};
use crate::config::ToolMode;
use crate::sandbox::{self, Content, Finished, Interface, Job, Limits, Request, Stop, Turn};
use crate::text::shorten;

pub struct Call {
    pub interface: Interface,
    /// A tool's or prompt's name, or a resource's URI.
    pub key: String,
    pub arguments: Map<String, Value>,
}

/// Who is calling, and what they can do.
pub struct Caller<'a> {
    pub can_ask: bool,
    /// Present where there is only one client, whose user may allow a tool for a while.
    pub standing: Option<&'a Standing>,
    pub progress: Option<progress::Listener>,
    pub closing: &'a Closing,
    pub trail: &'a Trail<'a>,
}

pub enum Step {
    Done(Output),
    /// Put these to the user, let the conversation hear the answers, and make the call again.
    Ask(Forms),
}

pub enum Failure {
    NotServed(String),
    BadArguments(String),
    /// The plugin has a question, and the client has no way to put it.
    CannotAsk(String),
    /// The call was refused, or the plugin failed.
    Failed(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

impl Catalog {
    pub async fn step(
        &self,
        call: &Call,
        conversation: &mut Conversation,
        caller: &Caller<'_>,
    ) -> Result<Step, Failure> {
        caller.trail.begin(self)?;
        match self.round(call, conversation, caller).await {
            Ok(Step::Ask(forms)) => {
                caller.trail.asking();
                Ok(Step::Ask(forms))
            }
            ended => caller.trail.end(ended),
        }
    }

    async fn round(
        &self,
        call: &Call,
        conversation: &mut Conversation,
        caller: &Caller<'_>,
    ) -> Result<Step, Failure> {
        let grace_over = caller.closing.grace_over();
        let (offer, arguments) = self.route(call).await.map_err(Failure::NotServed)?;
        caller.trail.found(offer, call.interface);
        self.check_config(&offer.plugin)?;
        // Polling starts the code loading on another thread, while this one checks the arguments.
        if futures::poll!(offer.plugin.build.code.clone()).is_pending() {
            offer.plugin.grants.files.prepare();
        }
        let arguments =
            offer.item().input_schema.check_arguments(arguments.into()).map_err(|fault| {
                Failure::BadArguments(format!("Bad arguments for `{}`. {fault}", offer.key))
            })?;

        conversation.resume(offer, &arguments);
        if offer.mode() == ToolMode::Ask
            && let Some(forms) = self.approve(offer, &arguments, conversation, caller).await?
        {
            return Ok(Step::Ask(forms));
        }

        let mut context = conversation.context(caller.can_ask);
        if call.interface == Interface::Resources {
            context["uri"] = call.key.as_str().into();
        }
        match run(offer, call.interface, &arguments, &context, caller, grace_over).await? {
            Ok(reply) => Ok(Step::Done(Output::check(reply, offer.item())?)),
            Err(_) if !caller.can_ask => Err(Failure::CannotAsk(format!(
                "`{}` has a question for the user, but this client can't ask one: it doesn't support elicitation.",
                offer.key
            ))),
            Err(questions) => {
                conversation.pause(offer, &arguments)?;
                Ok(Step::Ask(conversation.ask(&questions.forms, questions.state)?))
            }
        }
    }

    async fn route(&self, call: &Call) -> Result<(&Offer, Map<String, Value>), String> {
        if call.interface != Interface::Resources {
            let offer = self.find(call.interface, &call.key).await?;
            let mut arguments = call.arguments.clone();
            // Clients show a prompt as a form, and send the fields that were left blank too.
            if call.interface == Interface::Prompts {
                let schema = &offer.item().input_schema;
                arguments.retain(|name, value| value != "" || schema.requires(name));
            }
            return Ok((offer, arguments));
        }
        match self.index().await.resource(&call.key) {
            Some((Offer { withheld: Some(why), .. }, _)) => {
                Err(format!("`{}` isn't served. {why}", shorten(&call.key, 200)))
            }
            Some(found) => Ok(found),
            None => Err(self.unknown(call.interface, &call.key).await),
        }
    }

    /// The edit that broke the config may have been a revocation, and few people see the log.
    pub(super) fn check_config(&self, plugin: &Plugin) -> Result<(), String> {
        match &self.config_error {
            Some(error) if !plugin.grants.is_empty() => Err(format!(
                "Calls that hold a grant are refused until toolcrib's config is mended: {error}"
            )),
            _ => Ok(()),
        }
    }
}

pub(super) async fn run(
    offer: &Offer,
    interface: Interface,
    arguments: &Value,
    context: &Value,
    caller: &Caller<'_>,
    grace_over: impl Future<Output = ()>,
) -> Result<Result<sandbox::Reply, sandbox::Questions>, String> {
    let (plugin, denials) = (&offer.plugin, Denials::default());
    // Before the wait for the code, so that writes which arrive together keep their order.
    let turn = (offer.access() == Access::ReadWrite).then(|| Turn::queue(&plugin.write_turn));
    let code = plugin
        .build
        .code
        .clone()
        .await
        .map_err(|error| super::not_loaded(&plugin.config.name, &error))?;
    let activity =
        plugin.grants.files.can_read().then(|| Arc::new(Activity::new(&offer.key, arguments)));
    let job = Job {
        grants: plugin.grants.clone(),
        access: offer.access(),
        limits: Limits { timeout: plugin.config.timeout, memory_bytes: plugin.config.memory_bytes },
        denials: denials.clone(),
        progress: caller.progress.clone(),
        activity: activity.clone(),
        turn,
    };
    let request = Request {
        name: offer.item().name.clone(),
        arguments: json_text(arguments),
        context: json_text(context),
    };
    caller.trail.running(&denials);
    let advice = Advice { plugin, denials: &denials, activity: activity.as_deref() };
    let ended = tokio::select! {
        biased;
        ended = sandbox::call(code, job, interface, request) => Some(ended),
        () = grace_over => None,
    };
    let Some(ended) = ended else {
        caller.trail.cut_short();
        let cause = "The call was stopped because the server is shutting down.".to_owned();
        return Err(advice.after_stop(&cause.into()));
    };
    match ended.inspect_err(|stopped| caller.trail.stopped(stopped)) {
        Ok(Finished { outcome: Ok(mut reply), .. }) => {
            if let Some(activity) = activity.as_ref().filter(|_| interface == Interface::Tools) {
                add_notices(&mut reply, activity.after_success());
            }
            Ok(Ok(reply))
        }
        Ok(Finished { outcome: Err(Stop::InputRequired(questions)), .. }) => Ok(Err(questions)),
        Ok(Finished { outcome: Err(Stop::Error(message)), read_environment }) => {
            Err(advice.after_error(&message, read_environment))
        }
        Err(stopped) => Err(advice.after_stop(&stopped)),
    }
}

/// The host's own words go in a part of their own, after the plugin's.
fn add_notices(reply: &mut sandbox::Reply, notices: Vec<String>) {
    if notices.is_empty() {
        return;
    }
    if reply.content.is_empty() {
        reply.content.extend(reply.structured.clone().map(Content::Text));
    }
    reply.content.push(Content::Text(format!("[{}]", notices.join(" "))));
}

/// Quicker than `Display`.
fn json_text(value: &Value) -> String {
    serde_json::to_string(value).expect("a `Value` is JSON")
}
