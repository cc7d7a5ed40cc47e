//! Suggestions for an argument, which a plugin gives in one round and without approval.

use serde_json::json;

use super::{Call, Caller, Cause, Failure, Output, Round};
use crate::catalog::{Catalog, Interface};

impl Call {
    /// Suggestions for `argument` of the prompt or resource template that this names.
    pub async fn complete(
        &self,
        catalog: &Catalog,
        argument: &str,
        typed: &str,
        caller: &Caller<'_>,
    ) -> Result<Output, Failure> {
        caller.audit.begin(catalog)?;
        let suggestions = async {
            let (grace_over, Self { interface, key, .. }) = (caller.shutdown.grace_over(), self);
            let Some(offer) = catalog.index().await.get(*interface, key) else {
                return Err(Failure(Cause::NotServed, catalog.unknown(*interface, key).await));
            };
            let arguments = self.arguments.clone().into();
            let round = Round { call: self, caller, catalog, offer, arguments };
            round.admit(true)?;
            let code = offer.plugin.build.code.clone().await.map_err(Cause::Refused.of())?;
            if !code.exports(Interface::Completions) {
                return Ok(Output::default());
            }
            let context = json!({ "kind": interface.noun(), "argument": argument, "value": typed });
            match round.run(Interface::Completions, &context, grace_over).await? {
                Ok(reply) => Output::check(reply, offer.item()).map_err(Cause::Error.of()),
                Err(_questions) => Ok(Output::default()),
            }
        };
        caller.audit.end(suggestions.await)
    }
}
