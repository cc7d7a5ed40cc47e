//! One request of a plugin's, with its redirects and its response.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::header::{AUTHORIZATION, CONTENT_LENGTH, COOKIE, LOCATION};
use http::request::Parts;
use http::{Method, Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::fault::{Fault, MAX_BODY_BYTES, MAX_REDIRECTS};
use super::route::{PROXIES, Route};
use super::{Grant, Origin};
use crate::capabilities::Denials;

/// The first makes a tunnel. The others echo the request, added headers and all.
const REFUSED_METHODS: [&str; 3] = ["CONNECT", "TRACE", "TRACK"];

#[derive(Clone)]
pub struct Exchange {
    pub grant: Arc<Grant>,
    pub denials: Denials,
    /// Moves on at each redirect.
    pub url: Url,
}

impl Exchange {
    pub async fn run(
        mut self,
        request: Request<WasiBody>,
        options: RequestOptions,
        place: Option<OwnedSemaphorePermit>,
    ) -> Result<Response<WasiBody>, Error> {
        let place = place.ok_or_else(|| self.fail(Fault::TooManyOpen))?;
        // The pool doesn't say when it has connected, so the two limits count as one.
        let patience = (options.first_byte_timeout)
            .map(|time| time.saturating_add(options.connect_timeout.unwrap_or_default()));
        let response = within(patience, self.follow(request)).await;
        let response = Response::from(response.map_err(|fault| self.fail(fault))?);
        Ok(response.map(|body| self.download(body, options.between_bytes_timeout, place)))
    }

    async fn follow(&mut self, request: Request<WasiBody>) -> Result<reqwest::Response, Fault> {
        let (mut head, body) = request.into_parts();
        if has_refused_method(&head) {
            return Err(Fault::BadMethod);
        }
        let mut body = (!body.is_end_stream()).then(|| self.clone().upload(body));
        for _ in 0..=MAX_REDIRECTS {
            let route = Route::to(&self.url, &self.grant, &PROXIES)?;
            let mut request = reqwest::Request::new(head.method.clone(), self.url.clone());
            *request.body_mut() = body.take();
            *request.headers_mut() = head.headers.clone();
            if let Some(added) = self.grant.headers.get(&Origin::of(&self.url)) {
                request.headers_mut().extend(added.clone());
            }
            let client = route.client().await.map_err(Fault::Transport)?;
            let response = client.execute(request).await?;
            let Some(next) = redirect_target(&head.method, &response) else { return Ok(response) };
            head.headers.remove(CONTENT_LENGTH);
            if next.origin() != self.url.origin() {
                head.headers.remove(AUTHORIZATION);
                head.headers.remove(COOKIE);
            }
            self.url = next;
        }
        Err(Fault::TooManyRedirects)
    }

    fn upload(self, body: WasiBody) -> reqwest::Body {
        let mut sent = 0;
        reqwest::Body::wrap_stream(body.into_data_stream().map(move |chunk| {
            sent += chunk.as_ref().map_or(0, Bytes::len);
            if sent > MAX_BODY_BYTES { Err(self.fail(Fault::RequestTooLarge)) } else { chunk }
        }))
    }

    fn download(
        self,
        body: reqwest::Body,
        patience: Option<Duration>,
        place: OwnedSemaphorePermit,
    ) -> WasiBody {
        let frames = stream::try_unfold((body, 0, place), move |(mut body, before, place)| {
            within(patience, async move {
                let Some(frame) = body.frame().await.transpose()? else { return Ok(None) };
                let received = before + Frame::data_ref(&frame).map_or(0, Bytes::len);
                if received > MAX_BODY_BYTES {
                    return Err(Fault::ResponseTooLarge);
                }
                Ok(Some((frame, (body, received, place))))
            })
        });
        StreamBody::new(frames).map_err(move |fault| self.fail(fault)).boxed_unsync()
    }

    fn fail(&self, fault: Fault) -> Error {
        fault.report(&self.url, &self.grant, &self.denials)
    }
}

fn has_refused_method(head: &Parts) -> bool {
    // Some frameworks take the method from a header such as `X-HTTP-Method-Override`.
    let overrides = head.headers.iter().filter(|(name, _)| name.as_str().contains("-method"));
    let mut methods = overrides.flat_map(|(_, value)| value.to_str()).chain([head.method.as_str()]);
    methods.any(|method| REFUSED_METHODS.contains(&&*method.trim().to_uppercase()))
}

/// A body is streamed and can't be sent twice, so other methods' redirects are left to the plugin.
fn redirect_target(method: &Method, response: &reqwest::Response) -> Option<Url> {
    let is_followed = matches!(*method, Method::GET | Method::HEAD)
        && matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| is_followed)?;
    response.url().join(str::from_utf8(location.as_bytes()).ok()?).ok()
}

async fn within<T>(
    limit: Option<Duration>,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.unwrap_or(Err(Fault::TimedOut)),
        None => work.await,
    }
}
