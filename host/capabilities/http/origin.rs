//! An entry of `http`: one origin, or a wildcard over names.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use url::{Host, Url};

use crate::text::shorten;

/// An origin, such as "https://api.example.com" or "http://localhost:8080". "https://*.example.com"
/// covers subdomains, and "https://*" every name, as long as their addresses are public.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Origin(Url);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // The text isn't repeated: it may hold a password or a key.
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(r#"expected an origin, such as "https://api.example.com""#)?;
        if has_userinfo(&url) {
            return Err("an origin has no user or password. Put them in `headers`".to_owned());
        }
        let origin = Self::of(&url);
        if origin.0 != url {
            let origin = origin.to_string();
            let origin = shorten(&origin, 300);
            return Err(format!(
                r#"a grant covers a whole origin, with no path: write "{origin}""#
            ));
        }
        let is_sound = match origin.wildcard_suffix() {
            Some("") => true,
            Some(suffix) => suffix.len() > 1 && suffix.starts_with('.') && !suffix.contains('*'),
            None => !origin.host().contains('*'),
        };
        let fault = r#"`*` stands only for the start of a name, as in "https://*.example.com""#;
        if is_sound { Ok(origin) } else { Err(fault.to_owned()) }
    }
}

impl Origin {
    /// The origin of an `http` or `https` URL.
    pub fn of(url: &Url) -> Self {
        let origin = Url::parse(&url.origin().ascii_serialization());
        Self(origin.unwrap_or_else(|_| url.clone()))
    }

    pub fn is_wildcard(&self) -> bool {
        self.wildcard_suffix().is_some()
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            _ => self.host() == "localhost" || self.host().ends_with(".localhost"),
        }
    }

    /// A wildcard covers only names: an address in a URL is never looked up, so never checked.
    pub fn covers(&self, other: &Self) -> bool {
        let Some(suffix) = self.wildcard_suffix() else { return self == other };
        (self.0.scheme(), self.0.port()) == (other.0.scheme(), other.0.port())
            && other.0.domain().is_some_and(|name| name.ends_with(suffix) && name != suffix)
    }

    fn wildcard_suffix(&self) -> Option<&str> {
        self.host().strip_prefix('*')
    }

    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

pub fn has_userinfo(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(entry: &str, url: &str) -> bool {
        Origin::try_from(entry.to_owned()).unwrap().covers(&Origin::of(&url.parse().unwrap()))
    }

    #[test]
    fn an_origin_is_its_scheme_host_and_port_however_they_are_spelt() {
        assert!(covers("HTTPS://Api.Example:443/", "https://api.example/a?b"));
        assert!(covers("https://bücher.example", "https://xn--bcher-kva.example"));
        assert!(covers("http://[::1]:81", "http://[0:0::1]:81"));
        for other in ["http://a.example", "https://a.example:444", "https://b.a.example"] {
            assert!(!covers("https://a.example", other), "{other}");
        }
    }

    #[test]
    fn a_wildcard_covers_only_names_below_it() {
        assert!(covers("https://*.a.example", "https://c.b.a.example"));
        assert!(covers("https://*", "https://a.example"));
        for other in [
            "https://a.example",
            "https://.a.example",
            "https://ba.example",
            "https://b.a.example.c",
            "http://b.a.example",
            "https://b.a.example:444",
        ] {
            assert!(!covers("https://*.a.example", other), "{other}");
        }
        for address in ["127.0.0.1", "2130706433", "0x7f.1", "127.0.0.1.", "[::1]"] {
            assert!(!covers("https://*", &format!("https://{address}")), "{address}");
        }
    }
}
