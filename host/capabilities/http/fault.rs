//! Why a request failed: a code for the plugin, and a sentence for whoever reads the call's error.

use std::io;

use url::Url;
use wasmtime_wasi_http::Error;

use super::address::NotPublic;
use super::{Grant, Origin};
use crate::capabilities::{Denials, remedy};
use crate::text::shorten;

pub const MAX_BODY_BYTES: usize = 64 << 20;
pub const MAX_OPEN_REQUESTS: usize = 128;
pub const MAX_REDIRECTS: usize = 10;

pub enum Fault {
    NotGranted,
    WildcardByProxy,
    BadUrl,
    BadMethod,
    TooManyOpen,
    TooManyRedirects,
    RequestTooLarge,
    ResponseTooLarge,
    TimedOut,
    Transport(anyhow::Error),
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        // A query may hold a key.
        Self::Transport(error.without_url().into())
    }
}

impl Fault {
    pub fn report(self, url: &Url, grant: &Grant, denials: &Denials) -> Error {
        let origin = Origin::of(url);
        let name = shorten(&origin.to_string(), 300).into_owned();
        let allow = remedy(&grant.plugin, &format!("http = {}", grant.list_with(&[origin])));
        let allow = shorten(&allow, 2000);
        let over = format!("over the limit of {} MiB", MAX_BODY_BYTES >> 20);
        let kind = self.refusal();
        let (code, cause) = match self {
            Self::NotGranted => {
                (Error::HttpRequestDenied, format!("that origin isn't granted. {allow}"))
            }
            Self::WildcardByProxy => (
                Error::HttpRequestDenied,
                format!("a wildcard doesn't cover it, since a proxy hides its address. {allow}"),
            ),
            Self::Transport(error) if is_not_public(&error) => (
                Error::DestinationIpProhibited,
                format!("{NotPublic}, which no wildcard covers. {allow}"),
            ),
            Self::BadUrl => (
                Error::HttpRequestUriInvalid,
                "a URL must be http or https, name one host, and hold no user or password.".into(),
            ),
            Self::BadMethod => {
                (Error::HttpRequestMethodInvalid, "no grant allows CONNECT or TRACE.".into())
            }
            Self::TooManyOpen => (
                Error::ConnectionLimitReached,
                format!("a call may have only {MAX_OPEN_REQUESTS} requests open at once."),
            ),
            Self::TooManyRedirects => {
                (Error::LoopDetected, format!("it was redirected over {MAX_REDIRECTS} times."))
            }
            Self::RequestTooLarge => {
                (Error::HttpRequestBodySize(None), format!("its body is {over}."))
            }
            Self::ResponseTooLarge => {
                (Error::HttpResponseBodySize(None), format!("the response is {over}."))
            }
            Self::TimedOut => {
                (Error::ConnectionReadTimeout, "the plugin's own time limit for it passed.".into())
            }
            Self::Transport(error) => (transport_code(&error), format!("{}.", error.root_cause())),
        };
        let text = format!("The request to {name} failed: {cause}");
        match kind {
            Some(kind) => denials.note(kind, text),
            None => denials.explain(text),
        }
        code
    }

    /// What the sandbox refused, if the failure is its doing.
    fn refusal(&self) -> Option<&'static str> {
        match self {
            Self::NotGranted | Self::WildcardByProxy => Some("origin"),
            Self::Transport(error) => is_not_public(error).then_some("origin"),
            Self::TimedOut => None,
            _ => Some("request"),
        }
    }
}

fn is_not_public(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<NotPublic>())
}

fn transport_code(error: &anyhow::Error) -> Error {
    let client = error.downcast_ref::<reqwest::Error>();
    let system = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>());
    match system.map(io::Error::kind) {
        _ if client.is_some_and(reqwest::Error::is_timeout) => Error::ConnectionTimeout,
        Some(io::ErrorKind::ConnectionRefused) => Error::ConnectionRefused,
        Some(io::ErrorKind::ConnectionReset) => Error::ConnectionTerminated,
        _ if client.is_some_and(reqwest::Error::is_connect) => Error::DestinationUnavailable,
        _ => Error::HttpProtocolError,
    }
}
