//! Answers MCP requests from the catalog, whatever the transport.

use std::sync::{Arc, Once};

use futures::FutureExt;
use rmcp::model::*;
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::changes::{self, Subscriptions};
use super::content;
use super::paging::page;
use super::server::{Context, Ending, Server, is_old_era, version};
use crate::call::{Cause, Failure};
use crate::catalog::Interface;

const MAX_SUBSCRIPTIONS: usize = 1000;
const MAX_URI_BYTES: usize = 8 << 10;

type Answer<T> = Result<T, ErrorData>;

/// One client's connection or session.
pub struct Handler {
    server: Arc<Server>,
    subscriptions: Arc<Subscriptions>,
    announcing: Once,
    /// Cancelled when the handler is dropped, to end its announcements.
    gone: DropGuard,
}

impl Handler {
    pub fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            subscriptions: Arc::default(),
            announcing: Once::new(),
            gone: CancellationToken::new().drop_guard(),
        }
    }

    async fn list<T: serde::de::DeserializeOwned>(
        &self,
        interface: Interface,
        templates: bool,
        request: Option<PaginatedRequestParams>,
    ) -> Answer<(Vec<T>, Option<String>)> {
        let catalog = self.server.catalogs.current().await;
        page(
            catalog.index().await.list(interface).filter(|offer| offer.is_template() == templates),
            request,
        )
    }

    /// An old-era client hears of every change without asking.
    fn start_announcing(&self, client: rmcp::Peer<RoleServer>) {
        let (server, subscriptions) = (self.server.clone(), self.subscriptions.clone());
        let seen = server.catalogs.latest();
        tokio::spawn(self.gone.token().clone().run_until_cancelled_owned(async move {
            changes::announce(&server.catalogs, seen, &subscriptions, |change| {
                client.send_notification(change)
            })
            .await;
        }));
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        // A reload can add any of these, and capabilities can't change afterwards.
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.announcing.call_once(|| self.start_announcing(context.peer));
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListToolsResult> {
        let (tools, next_cursor) = self.list(Interface::Tools, false, request).await?;
        Ok(ListToolsResult { tools, next_cursor, ..Default::default() })
    }

    /// rmcp asks on every HTTP call, only to check the arguments that a schema repeats in headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let catalog = self.server.catalogs.latest();
        let offer = catalog.find(Interface::Tools, name).now_or_never()?.ok()?;
        let described = names_a_header(&offer.item().input_schema.json).then(|| offer.describe());
        serde_json::from_value(described?).ok()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        let CallToolRequestParams { name, arguments, request_state, input_responses, .. } = request;
        let call = self.server.call(Interface::Tools, name.into(), arguments, &context)?;
        let conversation = self.server.rounds.resume(request_state, input_responses)?;
        let result = match self.server.converse(&call, conversation, &context).await {
            Ok(Ending::Done(output)) => content::tool_result(output, &version(&context)),
            Ok(Ending::InputRequired(result)) => return Ok(result.into()),
            Err(failure @ Failure(Cause::NotServed, _)) => return Err(failure.into()),
            Err(failure @ Failure(Cause::CannotAsk, _)) if !is_old_era(&context) => {
                return Err(failure.into());
            }
            // As a result, the model sees the message and can try again.
            Err(Failure(_, message)) => Err(message),
        };
        let mut result = result.unwrap_or_else(content::tool_error);
        if context.client_info().is_some_and(|client| client.name.starts_with("gemini-cli")) {
            content::fit_gemini_cli(&mut result);
        }
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListPromptsResult> {
        let (prompts, next_cursor) = self.list(Interface::Prompts, false, request).await?;
        Ok(ListPromptsResult { prompts, next_cursor, ..Default::default() })
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        let call =
            self.server.call(Interface::Prompts, request.name, request.arguments, &context)?;
        let conversation =
            self.server.rounds.resume(request.request_state, request.input_responses)?;
        Ok(match self.server.converse(&call, conversation, &context).await? {
            Ending::Done(output) => content::prompt_result(output, &version(&context))
                .map_err(Cause::Error.of())?
                .into(),
            Ending::InputRequired(result) => result.into(),
        })
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let (resources, next_cursor) = self.list(Interface::Resources, false, request).await?;
        Ok(ListResourcesResult { resources, next_cursor, ..Default::default() })
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        let (resource_templates, next_cursor) =
            self.list(Interface::Resources, true, request).await?;
        Ok(ListResourceTemplatesResult { resource_templates, next_cursor, ..Default::default() })
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        let call = self.server.call(Interface::Resources, request.uri, None, &context)?;
        let conversation =
            self.server.rounds.resume(request.request_state, request.input_responses)?;
        match self.server.converse(&call, conversation, &context).await {
            Ok(Ending::Done(output)) => {
                Ok(content::resource_result(output, &call.key).map_err(Cause::Error.of())?.into())
            }
            Ok(Ending::InputRequired(result)) => Ok(result.into()),
            Err(Failure(Cause::NotServed, message)) => Err(ErrorData::resource_not_found(
                message,
                Some(serde_json::json!({ "uri": call.key })),
            )),
            Err(failure) => Err(failure.into()),
        }
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Answer<CompleteResult> {
        let (interface, key) = match request.r#ref {
            Reference::Prompt(prompt) => (Interface::Prompts, prompt.name),
            Reference::Resource(template) => (Interface::Resources, template.uri),
            _ => return Ok(CompleteResult::default()),
        };
        let chosen = request.context.and_then(|context| context.arguments).unwrap_or_default();
        let chosen = chosen.into_iter().map(|(name, value)| (name, value.into()));
        let call = self.server.call(interface, key, Some(chosen.collect()), &context)?;
        let output = self.server.complete(&call, &request.argument, &context).await?;
        Ok(content::completion_result(output).map_err(Cause::Error.of())?)
    }

    async fn subscribe(&self, request: SubscribeRequestParams, _: Context) -> Answer<()> {
        let mut subscriptions = self.subscriptions.lock().unwrap();
        if subscriptions.len() >= MAX_SUBSCRIPTIONS || request.uri.len() > MAX_URI_BYTES {
            return Err(ErrorData::invalid_params(
                "A client may follow 1,000 resources, with URIs of up to 8 KiB.",
                None,
            ));
        }
        subscriptions.insert(request.uri);
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Answer<()> {
        self.subscriptions.lock().unwrap().remove(&request.uri);
        Ok(())
    }

    /// rmcp takes a request whose parameters it can't read for one of an unknown method.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Answer<CustomResult> {
        let method = request.method;
        let expected = match method.as_str() {
            "prompts/get" => "a `name`, and an object as `arguments`",
            "resources/read" => "a `uri`",
            "resources/subscribe" | "resources/unsubscribe" if is_old_era(&context) => "a `uri`",
            "completion/complete" => "a `ref`, and an `argument` with a `name` and a `value`",
            "subscriptions/listen" if !is_old_era(&context) => "an object as `notifications`",
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method, None)),
        };
        Err(ErrorData::invalid_params(format!("{method} takes {expected}."), None))
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.retain(|uri| uri.len() <= MAX_URI_BYTES);
            uris.truncate(MAX_SUBSCRIPTIONS);
        }
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let uris = context.accepted().resource_subscriptions.iter().flatten().cloned();
        let subscriptions = Subscriptions::new(uris.collect());
        let catalogs = &self.server.catalogs;
        // The sink drops whatever the client's filter doesn't ask for.
        let send = |change| context.sink().send(change);
        tokio::select! {
            () = changes::announce(catalogs, catalogs.latest(), &subscriptions, send) => {}
            () = context.cancelled() => {}
            () = self.server.shutdown.begun() => {}
        }
        Ok(())
    }
}

fn names_a_header(schema: &serde_json::Value) -> bool {
    let mut keywords = schema.as_object().into_iter().flatten();
    keywords.any(|(keyword, value)| keyword == "x-mcp-header" || names_a_header(value))
}

impl From<Failure> for ErrorData {
    fn from(Failure(cause, message): Failure) -> Self {
        match cause {
            Cause::NotServed | Cause::BadArguments => Self::invalid_params(message, None),
            Cause::CannotAsk => {
                let needed = ClientCapabilities::builder().enable_elicitation().build();
                Self { message: message.into(), ..Self::missing_required_client_capability(needed) }
            }
            _ => Self::internal_error(message, None),
        }
    }
}
