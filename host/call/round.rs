//! One round of a call: find the item, check the arguments, get approval, run the plugin.

use serde_json::{Map, Value, json};

use super::{Call, Caller, Cause, Conversation, Failure, Output, Round, Step};
use crate::catalog::{Catalog, Interface, Offer};
use crate::config::ToolMode;
use crate::store::sha256;
use crate::text::shorten;

impl Call {
    pub async fn step(
        &self,
        catalog: &Catalog,
        conversation: &mut Conversation,
        caller: &Caller<'_>,
    ) -> Result<Step, Failure> {
        caller.audit.begin(catalog)?;
        match self.round(catalog, conversation, caller).await {
            Ok(Step::Ask(forms)) => {
                caller.audit.note(|record| record.outcome = "input_required");
                Ok(Step::Ask(forms))
            }
            ended => caller.audit.end(ended),
        }
    }

    async fn round(
        &self,
        catalog: &Catalog,
        conversation: &mut Conversation,
        caller: &Caller<'_>,
    ) -> Result<Step, Failure> {
        let grace_over = caller.shutdown.grace_over();
        let (offer, arguments) = self.route(catalog).await.map_err(Cause::NotServed.of())?;
        let mut round = Round { call: self, caller, catalog, offer, arguments: arguments.into() };
        round.admit(false)?;
        // Polling starts the code loading on another thread, while this one checks the arguments.
        if futures::poll!(offer.plugin.build.code.clone()).is_pending() {
            offer.plugin.config.grants.prepare();
        }
        round.arguments =
            offer.item().input_schema.check_arguments(round.arguments).map_err(|fault| {
                Failure(Cause::BadArguments, format!("Bad arguments for `{}`. {fault}", offer.key))
            })?;

        conversation.resume(|| round.subject());
        if offer.mode() == ToolMode::Ask
            && let Some(forms) =
                round.approve(&mut conversation.approval).await.map_err(Cause::Refused.of())?
        {
            conversation.pause(round.subject()).map_err(Cause::Refused.of())?;
            return Ok(Step::Ask(forms));
        }

        let mut context = conversation.context(caller.can_ask);
        if self.interface == Interface::Resources {
            context["uri"] = self.key.as_str().into();
        }
        let step = match round.run(self.interface, &context, grace_over).await? {
            Ok(reply) => Output::check(reply, offer.item()).map(Step::Done),
            Err(_) if !caller.can_ask => {
                return Err(Failure(
                    Cause::CannotAsk,
                    format!(
                        "`{}` has a question for the user, but this client can't ask one: it doesn't support elicitation.",
                        offer.key
                    ),
                ));
            }
            Err(questions) => (conversation.pause(round.subject()))
                .and_then(|()| conversation.ask(&questions.forms, questions.state).map(Step::Ask)),
        };
        step.map_err(Cause::Error.of())
    }

    async fn route<'a>(
        &self,
        catalog: &'a Catalog,
    ) -> Result<(&'a Offer, Map<String, Value>), String> {
        if self.interface != Interface::Resources {
            let offer = catalog.find(self.interface, &self.key).await?;
            let mut arguments = self.arguments.clone();
            // Clients show a prompt as a form, and send the fields that were left blank too.
            if self.interface == Interface::Prompts {
                let schema = &offer.item().input_schema;
                arguments.retain(|name, value| value != "" || schema.requires(name));
            }
            return Ok((offer, arguments));
        }
        let Some((offer, variables)) = catalog.index().await.resource(&self.key) else {
            return Err(catalog.unknown(self.interface, &self.key).await);
        };
        match offer.why_withheld() {
            Some(why) => Err(format!("`{}` isn't served. {why}", shorten(&self.key, 200))),
            None => Ok((offer, variables)),
        }
    }
}

impl Round<'_> {
    /// The edit that broke the config may have been a revocation, and few people see the log.
    pub(super) fn admit(&self, is_completion: bool) -> Result<(), Failure> {
        self.caller.audit.note(|record| {
            (record.offer, record.is_completion) = (Some(self.offer.clone()), is_completion);
        });
        match &self.catalog.config_error {
            Some(error) if !self.offer.plugin.config.grants.is_empty() => Err(Failure(
                Cause::Refused,
                format!(
                    "Calls that hold a grant are refused until toolcrib's config is mended: {error}"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// What an approval or an answer is about.
    pub(super) fn subject(&self) -> String {
        let Self { call, offer, arguments, .. } = self;
        let digest = &offer.plugin.build.digest;
        let mut subject = json!([call.principal, offer.interface, offer.key, digest, arguments]);
        subject.sort_all_objects();
        sha256(subject.to_string().as_bytes())
    }
}
