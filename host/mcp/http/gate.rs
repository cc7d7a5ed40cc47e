//! The checks on a request's headers: Host, Origin and the token.

use std::net::IpAddr;

use http::header::{self, AUTHORIZATION, HOST, HeaderName, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderValue, StatusCode};

use super::policy::Policy;
use super::refusal::{Refusal, Response, plain};
use crate::principal::Principal;
use crate::text::shorten;

/// Stops a web page that has pointed its own name at this machine. No page can do so with an address.
pub fn check_host(headers: &HeaderMap, policy: &Policy) -> Result<(), Refusal> {
    let authority = text(headers, HOST).parse::<Authority>().map_err(|_| {
        Refusal::new(StatusCode::BAD_REQUEST, "The Host header is missing or malformed.")
    })?;
    let host = authority.host().trim_end_matches('.');
    if policy.hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(host))
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    {
        return Ok(());
    }
    Err(not_listed("Host", host, "hosts"))
}

/// The request's Origin, if it is one of `origins`. The server's own needs no entry.
pub fn check_origin(headers: &HeaderMap, policy: &Policy) -> Result<Option<HeaderValue>, Refusal> {
    let Some(value) = headers.get(ORIGIN) else { return Ok(None) };
    let origin = text(headers, ORIGIN);
    if policy.origins.iter().any(|allowed| allowed == origin) {
        return Ok(Some(value.clone()));
    }
    match origin.split_once("://") {
        Some(("http" | "https", host)) if host.eq_ignore_ascii_case(text(headers, HOST)) => {
            Ok(None)
        }
        _ => Err(not_listed("Origin", origin, "origins")),
    }
}

pub fn check_token(headers: &HeaderMap, policy: &Policy) -> Result<Principal, Refusal> {
    let sent = text(headers, AUTHORIZATION).split_once(' ');
    let why = match sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) if policy.accepts(token.trim()) => return Ok(Principal::Token),
        Some(_) => "The bearer token is wrong.",
        None => "Send the header `Authorization: Bearer TOKEN`.",
    };
    let place = "The token is `token` under [http] in toolcrib's config, or else in the file that \
                 the server named when it started.";
    Err(Refusal::new(StatusCode::UNAUTHORIZED, format!("{why} {place}")))
}

/// A browser asks first, and without the token, whether a page may send its request.
pub fn preflight(headers: &HeaderMap) -> Response {
    let mut response = plain(StatusCode::NO_CONTENT, "");
    let allowed = response.headers_mut();
    allowed.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, DELETE"),
    );
    if let Some(wanted) = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        allowed.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}

/// Lets the page at `origin` read the response.
pub fn share_with(origin: HeaderValue, response: &mut Response) {
    response.headers_mut().extend([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Mcp-Session-Id")),
        (header::VARY, HeaderValue::from_static("Origin")),
    ]);
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn not_listed(header: &str, value: &str, setting: &str) -> Refusal {
    let why = format!(
        "The {header} {:?} isn't allowed. The operator can add it to `{setting}` under [http] in \
         toolcrib's config.",
        shorten(value, 300)
    );
    Refusal::new(StatusCode::FORBIDDEN, why)
}
