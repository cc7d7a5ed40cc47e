//! Whether a URL may be fetched, and by which of the pooled clients.

use std::sync::LazyLock;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, redirect};
use tokio::sync::OnceCell;
use url::Url;

use super::address::PublicOnly;
use super::fault::Fault;
use super::origin::has_userinfo;
use super::{Grant, Origin};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_PER_ORIGIN: usize = 8;

/// The same settings that the `Listed` client follows.
pub static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_system);

/// Each has its own pool, so a wildcard never gets a connection that skipped the address rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// To an origin that the operator named, whatever its address.
    Listed,
    /// The same, but never by a proxy, whose loopback is another machine's.
    Loopback,
    Wildcard,
}

impl Route {
    pub fn to(url: &Url, grant: &Grant, proxies: &Matcher) -> Result<Self, Fault> {
        if !matches!(url.scheme(), "http" | "https") || has_userinfo(url) {
            return Err(Fault::BadUrl);
        }
        let origin = Origin::of(url);
        // A proxy looks the name up itself, where the address rule can't see the answer.
        let is_proxied =
            || origin.to_string().parse().is_ok_and(|uri| proxies.intercept(&uri).is_some());
        match () {
            () if !grant.covers(&origin) => Err(Fault::NotGranted),
            () if origin.is_wildcard() => Err(Fault::BadUrl),
            () if grant.origins.contains(&origin) && origin.is_loopback() => Ok(Self::Loopback),
            () if grant.origins.contains(&origin) => Ok(Self::Listed),
            () if is_proxied() => Err(Fault::WildcardByProxy),
            () => Ok(Self::Wildcard),
        }
    }

    pub async fn client(self) -> anyhow::Result<&'static Client> {
        static CLIENTS: [OnceCell<Client>; 3] = [const { OnceCell::const_new() }; 3];
        // Building one reads the system's certificates.
        let build = async || Ok(tokio::task::spawn_blocking(move || self.build()).await??);
        CLIENTS[self as usize].get_or_try_init(build).await
    }

    fn build(self) -> reqwest::Result<Client> {
        let builder = crate::net::client_builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE_PER_ORIGIN);
        match self {
            Self::Listed => builder.build(),
            Self::Loopback => builder.no_proxy().build(),
            Self::Wildcard => builder.no_proxy().dns_resolver(PublicOnly).build(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_origin_that_is_named_in_full_escapes_the_address_rule() {
        let origins = ["https://*.example", "https://named.example", "http://localhost:81"];
        let origins = origins.map(|origin| origin.to_owned().try_into().unwrap()).into();
        let grant = Grant { origins, ..Grant::default() };
        let proxies = Matcher::builder().all("http://proxy").no("near.example").build_lossy();
        let route = |url: &str| Route::to(&url.parse().unwrap(), &grant, &proxies);
        assert!(matches!(route("https://named.example/a"), Ok(Route::Listed)));
        assert!(matches!(route("http://localhost:81"), Ok(Route::Loopback)));
        assert!(matches!(route("https://near.example"), Ok(Route::Wildcard)));
        assert!(matches!(route("https://far.example"), Err(Fault::WildcardByProxy)));
        assert!(matches!(route("https://*.example"), Err(Fault::BadUrl)));
        assert!(matches!(route("blob:https://named.example"), Err(Fault::BadUrl)));
        assert!(matches!(route("http://localhost:82"), Err(Fault::NotGranted)));
    }
}
