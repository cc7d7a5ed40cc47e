//! Suggestions for an argument, which a plugin gives in one round and without approval.

use serde_json::json;

use super::call::run;
use super::{Call, Caller, Catalog, Failure, Interface, Output};

impl Catalog {
    /// Suggestions for `argument` of the prompt or resource template that `call` names.
    pub async fn complete(
        &self,
        call: &Call,
        argument: &str,
        typed: &str,
        caller: &Caller<'_>,
    ) -> Result<Output, Failure> {
        caller.trail.begin(self)?;
        let suggestions = async {
            let grace_over = caller.closing.grace_over();
            let Some(offer) = self.index().await.get(call.interface, &call.key) else {
                return Err(Failure::NotServed(self.unknown(call.interface, &call.key).await));
            };
            caller.trail.found(offer, Interface::Completions);
            self.check_config(&offer.plugin)?;
            if !offer.plugin.build.code.clone().await?.exports(Interface::Completions) {
                return Ok(Output::default());
            }
            let context =
                json!({ "kind": call.interface.noun(), "argument": argument, "value": typed });
            let arguments = call.arguments.clone().into();
            match run(offer, Interface::Completions, &arguments, &context, caller, grace_over)
                .await?
            {
                Ok(reply) => Ok(Output::check(reply, offer.item())?),
                Err(_questions) => Ok(Output::default()),
            }
        };
        caller.trail.end(suggestions.await)
    }
}
