//! Gives a call to its plugin, and adds what the host saw to the reply or the error.

use std::pin::pin;

use serde_json::Value;

use super::{Cause, Failure, Round};
use crate::capabilities::memory::Allowance;
use crate::capabilities::{Access, Activity, Denials, Scope, env, remedy};
use crate::catalog::not_loaded;
use crate::sandbox::{
    self, Content, Finished, Interface, Job, Questions, Reply, Request, Stop, Turn,
};
use crate::text::shorten;

const MAX_ERROR_CHARACTERS: usize = 20_000;

impl Round<'_> {
    pub(super) async fn run(
        &self,
        interface: Interface,
        context: &Value,
        grace_over: impl Future<Output = ()>,
    ) -> Result<Result<Reply, Questions>, Failure> {
        let Self { call, caller, offer, arguments, .. } = self;
        let (config, build, access) = (&offer.plugin.config, &offer.plugin.build, offer.access());
        let mut grace_over = pin!(grace_over);
        for code in [&build.code, &build.deferred] {
            // Before the wait for the code, so that writes which arrive together keep their order.
            let turn = (access == Access::ReadWrite).then(|| Turn::queue(&offer.plugin.write_turn));
            let code = code.clone().await;
            let code =
                code.map_err(|error| Failure(Cause::Refused, not_loaded(&config.name, &error)))?;
            let mut scope = Scope::new(call.principal.clone(), access, caller.progress.clone());
            let may_block = config.grants.allow(|effects| effects.blocks);
            let activity = may_block.then(|| scope.start_activity(&offer.key, arguments));
            let denials = scope.denials.clone();
            caller.audit.note(|record| record.runs.push(denials.clone()));
            let (grants, memory) = (config.grants.clone(), Allowance::new(config.memory_bytes));
            let job = Job { grants, scope, timeout: config.timeout, memory, turn };
            let name = offer.item().name.clone();
            let request =
                Request { name, arguments: json_text(arguments), context: json_text(context) };
            let ended = tokio::select! {
                biased;
                ended = sandbox::call(code, job, interface, request) => Some(ended),
                () = &mut grace_over => None,
            };
            let (cause, error, advice) = match ended {
                Some(Ok(Finished { has_handed_over: true, .. })) if access == Access::ReadOnly => {
                    continue;
                }
                Some(Ok(Finished { has_handed_over: true, .. })) => {
                    (Cause::Error, "Only a read-only call can be handed over.".to_owned(), None)
                }
                Some(Ok(Finished { outcome: Ok(mut reply), .. })) => {
                    if let Some(activity) = activity.filter(|_| interface == Interface::Tools) {
                        add_notices(&mut reply, activity.after_success());
                    }
                    return Ok(Ok(reply));
                }
                Some(Ok(Finished { outcome: Err(Stop::InputRequired(questions)), .. })) => {
                    return Ok(Err(questions));
                }
                Some(Ok(Finished {
                    outcome: Err(Stop::Error(error)), read_environment, ..
                })) => {
                    // If the plugin declares no needs, its look at the variables is the only clue.
                    let advice = (read_environment && build.listing.needs.is_none()).then(|| {
                        let remedy =
                            remedy(&config.name, &env::passing_on(&["NAME".into()]).line());
                        format!("The plugin sees only the variables that it is granted. {remedy}")
                    });
                    (Cause::Error, error, advice)
                }
                Some(Err(stopped)) => {
                    let higher = stopped.higher_limit();
                    let line = higher.as_ref().map(|(key, value)| format!("{key} = {value:?}"));
                    let advice = line.map(|line| remedy(&config.name, &line));
                    (Cause::Stopped(higher.map(|(key, _)| key)), stopped.to_string(), advice)
                }
                None => {
                    let error = "The call was stopped because the server is shutting down.";
                    (Cause::Cancelled, error.to_owned(), None)
                }
            };
            return Err(Failure(
                cause,
                self.explain(&error, advice, &denials, activity.as_deref()),
            ));
        }
        Err(Failure(Cause::Error, "The plugin's deferred part can't hand a call over.".to_owned()))
    }

    /// The error, with what the call had changed and what the operator could do about it.
    fn explain(
        &self,
        error: &str,
        advice: Option<String>,
        denials: &Denials,
        activity: Option<&Activity>,
    ) -> String {
        let mut lines = activity.map(Activity::after_failure).unwrap_or_default();
        lines.extend(advice);
        let (plugin, refusals) =
            (&self.offer.plugin, denials.causes(error, activity.map_or(&[], |it| &it.arguments)));
        if refusals.is_empty() {
            lines.extend(plugin.unmet_needs().iter().map(|unmet| plugin.advice(unmet)));
        }
        lines.extend(refusals);
        lines.retain(|line| !error.contains(line));
        lines.insert(0, shorten(error, MAX_ERROR_CHARACTERS).into_owned());
        lines.join("\n")
    }
}

/// The host's own words go in a part of their own, after the plugin's.
fn add_notices(reply: &mut Reply, notices: Vec<String>) {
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
