use std::sync::Arc;

use http::{Request, Response};
use tokio::sync::Semaphore;
use wasmtime::component::Linker;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use super::Grant;
use super::exchange::Exchange;
use super::fault::MAX_OPEN_REQUESTS;
use crate::capabilities::{Denials, Scope, State};

pub struct Host {
    context: WasiHttpCtx,
    sender: Sender,
}

struct Sender {
    grant: Arc<Grant>,
    denials: Denials,
    /// Made by the first request, since most calls make none.
    places: Option<Arc<Semaphore>>,
}

impl Host {
    pub fn new(grant: &Arc<Grant>, scope: &Scope) -> Self {
        let sender = Sender { grant: grant.clone(), denials: scope.denials.clone(), places: None };
        Self { context: WasiHttpCtx::new(), sender }
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let Host { context, sender } = &mut self.hosts.http;
        WasiHttpCtxView { ctx: context, hooks: sender, table: &mut self.table }
    }
}

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Sender {
    /// The client takes it from the URL that was checked. A plugin is forbidden to set it.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let places = self.places.get_or_insert_with(|| Semaphore::new(MAX_OPEN_REQUESTS).into());
        let place = places.clone().try_acquire_owned().ok();
        let (grant, denials) = (self.grant.clone(), self.denials.clone());
        Box::new(async move {
            let url = request.uri().to_string().parse().or(Err(Error::HttpRequestUriInvalid))?;
            let exchange = Exchange { grant, denials, url };
            let response = exchange.run(request, options.unwrap_or_default(), place).await?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}
