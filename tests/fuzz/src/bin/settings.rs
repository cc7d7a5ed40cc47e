//! The small parsers of the config and the flags, and the masking of its secrets. Each is given
//! `TEXT SUBJECT`: a setting, and something to match against it.

#![no_main]

use toolcrib::parsers::{
    Address, Destination, Digest, Memory, Remote, Secrets, Template, Timeout, origin, pattern,
};
use url::{Host, Url};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, subject) = input.split_once(' ').unwrap_or((input, "a"));
    for text in [text, input] {
        values(text);
        source(text);
        addresses(text);
    }
    hide(text, subject);
    grant(text, subject);
    let masked = Secrets::new(vec![text.to_owned()]).clean_text(subject, usize::MAX);
    assert!(text.len() < 4 || masked.split("[secret]").all(|between| !between.contains(text)));
});

/// Escaping makes any text stand for itself.
fn values(text: &str) {
    let escaped = Template::try_from(text.replace("${", "$${")).unwrap();
    assert_eq!(escaped.expand().unwrap(), text);
    if let Ok(template) = Template::try_from(text.to_owned()) {
        assert!(template.variables().iter().all(|name| text.contains(&format!("${{{name}}}"))));
    }
    let _ = Timeout::try_from(toml::Value::from(text));
    let _ = Memory::try_from(toml::Value::from(text));
    let _ = Digest::try_from(text.to_owned());
}

/// No password is kept, and plain HTTP stays on this machine.
fn source(text: &str) {
    let Ok(Some(remote)) = Remote::parse(text) else { return };
    assert!(!remote.stem().contains('/'));
    let Remote::Web(url) = &remote else { return };
    assert!(!origin::has_userinfo(url), "{remote}");
    let is_local = || origin::Origin::of(url).is_loopback();
    assert!(url.scheme() == "https" || url.scheme() == "http" && is_local(), "{remote}");
}

/// `--http` names a host or else loopback, and ssh never takes a destination for an option.
fn addresses(text: &str) {
    if let Ok(address) = text.parse::<Address>() {
        assert!(Host::parse(address.host()).is_ok());
        assert!(text.contains(':') || address.host() == "127.0.0.1");
    }
    if let Ok(destination) = Destination::try_from(text.to_owned()) {
        assert!(!text.starts_with('-') && !destination.host().starts_with('-'));
    }
}

/// The shortcuts agree with globset, and a name's spellings fold to one.
fn hide(text: &str, name: &str) {
    let folded = pattern::fold(name);
    assert_eq!(pattern::fold(&folded), folded);
    assert_eq!(pattern::fold(&name.to_lowercase()), folded);
    let Ok(pattern) = pattern::Pattern::try_from(text.to_owned()) else { return };
    for part in &pattern.parts {
        let mut ends =
            part.outer_bytes().into_iter().zip([folded.bytes().next(), folded.bytes().last()]);
        assert!(!part.matches(&folded) || ends.all(|(fixed, end)| fixed.or(end) == end));
    }
    if let [part @ (pattern::Part::Exact(_) | pattern::Part::Ends(..))] = &pattern.parts[..]
        && !(text.contains('/') || name.contains('/'))
        && let Ok(glob) = globset::Glob::new(&pattern::fold(text))
        && glob.glob() != "**"
    {
        assert_eq!(part.matches(&folded), glob.compile_matcher().is_match(&*folded));
    }
}

/// An origin reads back as itself, and covers only its own scheme, port and names.
fn grant(text: &str, url: &str) {
    let Ok(grant) = origin::Origin::try_from(text.to_owned()) else { return };
    assert_eq!(origin::Origin::try_from(grant.to_string()).as_ref(), Ok(&grant));
    let (granted, Ok(url)) = (Url::parse(text).unwrap(), Url::parse(url)) else { return };
    if !matches!(url.scheme(), "http" | "https") {
        return;
    }
    let is_below = match granted.host_str().unwrap().strip_prefix('*') {
        Some(suffix) => {
            url.domain().and_then(|it| it.strip_suffix(suffix)).is_some_and(|it| !it.is_empty())
        }
        None => granted.host() == url.host(),
    };
    let is_alike = (granted.scheme(), granted.port()) == (url.scheme(), url.port());
    assert_eq!(grant.covers(&origin::Origin::of(&url)), is_below && is_alike);
}
