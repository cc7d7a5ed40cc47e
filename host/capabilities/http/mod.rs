//! Outgoing HTTP, on wasi:http: only to the origins that the operator listed.

mod address;
mod exchange;
mod fault;
mod grant;
mod origin;
mod route;

use std::sync::Arc;

use http::{Request, Response};
use tokio::sync::Semaphore;
use wasmtime::component::Linker;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use self::exchange::{Exchange, MAX_OPEN_REQUESTS};
use self::fault::Fault;
pub use self::grant::{Grant, HeaderTable};
pub use self::origin::Origin;
use super::{Denials, Grants};

pub struct State {
    context: WasiHttpCtx,
    sender: Sender,
}

struct Sender {
    grants: Arc<Grants>,
    denials: Denials,
    /// Made by the first request, since most calls make none.
    places: Option<Arc<Semaphore>>,
}

impl State {
    pub fn new(grants: &Arc<Grants>, denials: &Denials) -> Self {
        let sender = Sender { grants: grants.clone(), denials: denials.clone(), places: None };
        Self { context: WasiHttpCtx::new(), sender }
    }
}

pub fn link(linker: &mut Linker<super::State>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

impl WasiHttpView for super::State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let State { context, sender } = &mut self.http;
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
        let (grants, denials) = (self.grants.clone(), self.denials.clone());
        Box::new(async move {
            let url = request.uri().to_string().parse().or(Err(Error::HttpRequestUriInvalid))?;
            let exchange = Exchange { grants, denials, url };
            let response = exchange.run(request, options.unwrap_or_default(), place).await?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}
