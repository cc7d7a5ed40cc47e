//! A plugin reaches the origins that it is granted and no others. Every server here is on loopback.

mod site;

use self::site::Site;
use crate::assert_contains;
use crate::harness::{Client, Home, ToolResult, Value, json};

fn granting(sites: &[&Site], more: &str) -> Home {
    let origins: Value = sites.iter().map(|site| site.origin.as_str()).collect();
    Home::with("fetch", &format!("[plugins.fetch]\nhttp = {origins}\n{more}"))
}

fn with_secret(sites: &[&Site]) -> Home {
    let headers = format!("headers.'{}' = {{ X-Key = 'key ${{KEY}}' }}", sites[0].origin);
    let mut home = granting(sites, &headers);
    home.env.push(("KEY".into(), "s3cret\n".into()));
    home
}

fn get(client: &mut Client, url: String) -> ToolResult {
    client.call("fetch__send", json!({ "url": url }))
}

#[test]
fn only_a_listed_origin_is_reached_and_a_refusal_gives_the_line_to_add() {
    let (listed, other) = (Site::start(), Site::start());
    let home = granting(&[&listed], "");
    let mut client = home.serve(&[]);
    assert_eq!(get(&mut client, listed.url("/a?b=c")).ok(), "200 hello");
    assert_contains!(listed.take()[0].text, "GET /a?b=c HTTP/1.1", "user-agent: toolcrib/");

    let line = format!(r#"http = ["{}", "{}"]"#, listed.origin, other.origin);
    let refusal = get(&mut client, other.url("/")).err();
    assert_contains!(refusal, "HttpRequestDenied", format!("`{line}` under [plugins.fetch]"));
    assert!(other.take().is_empty());
    home.config(format!("[plugins.fetch]\n{line}"));
    assert_eq!(get(&mut client, other.url("/")).ok(), "200 hello");

    home.config("[plugins.fetch]\nhttp = [");
    assert_contains!(get(&mut client, listed.url("/")).err(), "until toolcrib's config is mended");
    home.config("[plugins.fetch]");
    assert_contains!(get(&mut client, listed.url("/")).err(), "isn't granted");
    assert!(listed.take().is_empty());
}

#[test]
fn a_grant_decides_the_hints_whatever_the_plugin_claims() {
    let hints = |home: Home| {
        let tools = home.serve(&[]).tools();
        tools.iter().find(|tool| tool["name"] == "fetch__send").unwrap()["annotations"].clone()
    };
    assert_eq!(hints(granting(&[], "")), json!({ "readOnlyHint": true, "openWorldHint": false }));
    let granted = hints(granting(&[&Site::start()], ""));
    assert_eq!(granted, json!({ "readOnlyHint": false, "openWorldHint": true }));
}

#[test]
fn a_failure_names_the_origins_that_the_plugin_says_it_needs() {
    let home = granting(&[], "");
    let error = home.serve(&[]).call("fetch__send", json!({ "url": "no url" })).err();
    assert_contains!(error, r#"`http = ["https://api.weather.example"]`"#);
}

#[test]
fn bodies_are_sent_and_calls_share_a_connection() {
    let site = Site::start();
    let home = granting(&[&site], "");
    let mut client = home.serve(&[]);
    for headers in [json!({}), json!({ "content-length": "6" })] {
        let post =
            json!({ "url": site.origin, "method": "POST", "body": "süß!", "headers": headers });
        assert_eq!(client.call("fetch__send", post).ok(), "200 hello");
    }
    let seen = site.take();
    assert_contains!(seen[0].text, "POST / ", "\r\n6\r\nsüß!\r\n");
    assert!(seen[1].text.ends_with("\r\n\r\nsüß!"), "{seen:?}");
    assert_eq!(seen[1].connection, 0);
}

#[test]
fn an_added_header_goes_to_its_origin_alone_at_every_redirect() {
    let (own, other) = (Site::start(), Site::start());
    let home = with_secret(&[&own, &other]);
    let url = own.url(&format!("/to?{}/to?{}/end", other.origin, own.origin));
    let headers = json!({ "x-key": "guess", "cookie": "a=b", "authorization": "mine" });
    let result = home.serve(&[]).call("fetch__send", json!({ "url": url, "headers": headers }));
    assert_eq!(result.ok(), "200 hello");
    let (own, other) = (own.take(), other.take());
    assert_contains!(own[0].text, "x-key: key s3cret\r\n", "cookie: a=b", "authorization: mine");
    assert_contains!(own[1].text, "GET /end", "x-key: key s3cret\r\n");
    assert!(!own[0].text.contains("guess"));
    for private in ["s3cret", "cookie", "authorization", "referer"] {
        assert!(!other[0].text.contains(private), "{other:?}");
    }
}

#[test]
fn a_redirect_is_checked_like_any_request() {
    let (listed, other) = (Site::start(), Site::start());
    let home = granting(&[&listed], "");
    let mut client = home.serve(&[]);
    let away = listed.url(&format!("/to?{}", other.origin));
    assert_contains!(get(&mut client, away.clone()).err(), other.origin, "isn't granted");
    assert_eq!(client.call("fetch__send", json!({ "url": away, "method": "POST" })).ok(), "302 ");
    assert!(other.take().is_empty());
    assert_contains!(get(&mut client, listed.url("/to?data:,x")).err(), "must be http or https");
    let redirected = |times| listed.url(&("/to?".repeat(times) + "/"));
    assert_eq!(get(&mut client, redirected(10)).ok(), "200 hello");
    for url in [redirected(11), listed.url("/loop")] {
        assert_contains!(get(&mut client, url).err(), "redirected over 10 times");
    }
}

#[test]
fn requests_that_could_misdirect_or_echo_a_secret_are_never_sent() {
    let (site, other) = (Site::start(), Site::start());
    let home = with_secret(&[&site]);
    let mut client = home.serve(&[]);
    let (url, elsewhere) = (&site.origin, other.origin.trim_start_matches("http://"));
    for (request, expected) in [
        (json!({ "url": url, "method": "TRACE" }), "CONNECT or TRACE"),
        (json!({ "url": url, "method": "trace" }), "CONNECT or TRACE"),
        (json!({ "url": url, "method": "CONNECT" }), "CONNECT or TRACE"),
        (json!({ "url": url, "headers": { "X-HTTP-Method-Override": "TRACE" } }), "or TRACE"),
        (json!({ "url": url, "headers": { "Host": elsewhere } }), "Forbidden"),
        (json!({ "url": format!("{url}@{elsewhere}") }), "no user or password"),
        (json!({ "url": url.replace("//", "//user@") }), "no user or password"),
    ] {
        assert_contains!(client.call("fetch__send", request).err(), expected);
    }
    assert!(site.take().is_empty() && other.take().is_empty());
}

#[test]
fn a_proxy_carries_requests_except_to_loopback() {
    let (proxy, local) = (Site::start(), Site::start());
    let config = format!("[plugins.fetch]\nhttp = ['http://api.test', '{}']", local.origin);
    let mut home = Home::with("fetch", &config);
    home.env.push(("HTTP_PROXY".into(), proxy.origin.clone()));
    let mut client = home.serve(&[]);
    get(&mut client, "http://api.test/a".into()).ok();
    assert_contains!(proxy.take()[0].text, "GET http://api.test/a HTTP/1.1");
    get(&mut client, local.url("/")).ok();
    assert!(proxy.take().is_empty());
}

#[test]
fn time_is_capped_by_the_call_and_by_the_plugin() {
    let site = Site::start();
    let home = granting(&[&site], "");
    let mut client = home.serve(&[]);
    for path in ["/silent", "/stall"] {
        let request = json!({ "url": site.url(path), "patience_ms": 200 });
        assert_contains!(client.call("fetch__send", request).err(), "the plugin's own time limit");
    }
    assert_contains!(get(&mut client, site.url("/cut")).err(), "The request to", "end of file");
    let hasty = granting(&[&site], "timeout = '200ms'");
    assert_contains!(get(&mut hasty.serve(&[]), site.url("/silent")).err(), "timed out");
}

#[test]
fn sizes_and_open_requests_are_capped() {
    let site = Site::start();
    let home = granting(&[&site], "timeout = '3min'");
    let mut client = home.serve(&[]);
    let bytes = |count: usize| site.url(&format!("/bytes?{count}"));
    assert_contains!(get(&mut client, bytes(64 << 20)).ok(), "200 xxx");
    assert_contains!(get(&mut client, bytes((64 << 20) + 1)).err(), "over the limit of 64 MiB");
    let body = "x".repeat(4096);
    let upload =
        json!({ "url": site.origin, "method": "PUT", "body": body, "repeat_body": 17_000 });
    assert_contains!(client.call("fetch__send", upload).err(), "its body is over the limit");
    let mut hold =
        |count| client.call("fetch__hold", json!({ "url": site.origin, "count": count }));
    assert_eq!(hold(128).ok(), "128");
    assert_contains!(hold(129).err(), "only 128 requests open");
}

#[test]
fn a_mistake_in_the_settings_is_named_without_its_secret() {
    let own = "http = ['https://a.example']\nheaders";
    for (setting, expected) in [
        ("http = ['a.example']".into(), "config.toml:2:"),
        ("http = ['*']".into(), "expected an origin"),
        ("http = ['https://a.example/v1?s3cret']".into(), r#"write "https://a.example""#),
        ("http = ['https://me:s3cret@a.example']".into(), "no user or password"),
        ("http = ['https://*a.example']".into(), "only for the start of a name"),
        ("http = ['https://a.*.example']".into(), "only for the start of a name"),
        (format!("{own}.Authorization = 's3cret'"), "expected an origin"),
        (format!("{own}.'https://b.example'.A = 's3cret'"), "is not in `http`"),
        (format!("{own}.'https://*.example'.A = 's3cret'"), "is a wildcard"),
        (format!("{own}.'https://a.example'.Host = 's3cret'"), "can't be set"),
        (format!("{own}.'https://a.example'.A = \"s3cret\\nB: c\""), "a line break"),
        (format!("{own}.'https://a.example'.A = '${{UNSET}}'"), "${UNSET} is not set"),
    ] {
        let ran = Home::with("fetch", &format!("[plugins.fetch]\n{setting}")).run(&["list"]);
        assert_contains!(ran.stderr, expected);
        assert!(!ran.stderr.contains("s3cret") && !ran.stdout.contains("fetch"), "{setting}");
    }
}
