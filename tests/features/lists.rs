//! Lists are paged and stable, and they and subscriptions follow a reload.

use super::{in_both_eras, listed, read};
use crate::harness::{Client, ERAS, Era, Home, fixture, json};

const UPDATED: &str = "notifications/resources/updated";

/// Asks for every kind of change, and for `uris`.
fn follow(client: &mut Client, era: Era, uris: &[&str]) {
    client.tools();
    match era {
        Era::Old => uris
            .iter()
            .for_each(|uri| drop(client.result("resources/subscribe", json!({ "uri": uri })))),
        Era::New => {
            let wanted = json!({
                "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true,
                "resourceSubscriptions": uris,
            });
            client.start("subscriptions/listen", json!({ "notifications": wanted }));
            client.next("notifications/subscriptions/acknowledged");
        }
    }
}

#[test]
fn every_list_and_subscription_follows_a_new_build() {
    in_both_eras("", |client, era, home| {
        follow(client, era, &["notes://today", "greeting://Ada", "unknown://x"]);
        home.install("rival", "features");
        for list in ["tools", "resources", "prompts"] {
            client.next(&format!("notifications/{list}/list_changed"));
        }
        let updated = [(); 2].map(|()| client.next(UPDATED)["params"]["uri"].take());
        assert_eq!(updated, ["greeting://Ada", "notes://today"]);
        assert_eq!(read(client, "notes://today")["text"], "the rival's notes");
        assert_eq!(listed(client, "prompts/list", "prompts", "name"), ["features__review"]);
        assert_eq!(
            listed(client, "resources/list", "resources", "uri"),
            ["greeting://rival", "notes://today"]
        );
        client.close();
        assert!(!client.unread.iter().any(|message| message["method"] == UPDATED));
    });
}

#[test]
fn another_plugins_reload_updates_no_resource() {
    in_both_eras("", |client, era, home| {
        follow(client, era, &["notes://today"]);
        home.install("hello", "hello");
        client.next("notifications/tools/list_changed");
        client.close();
        assert!(
            !client.unread.iter().any(|message| message.get("method").is_some()),
            "{:?}",
            client.unread
        );
    });
}

#[test]
fn unsubscribing_ends_the_updates() {
    let home = Home::with("features", "");
    let mut client = home.serve(&[]);
    follow(&mut client, Era::Old, &["notes://scan", "notes://today"]);
    client.result("resources/unsubscribe", json!({ "uri": "notes://scan" }));
    home.config("[plugins.features]\nenabled = false");
    assert_eq!(client.next(UPDATED)["params"]["uri"], "notes://today");
}

#[test]
fn pages_neither_skip_nor_repeat_across_a_reload() {
    let copies = |numbers: std::ops::Range<u32>| -> String {
        let source = fixture("features");
        numbers.map(|number| format!("[plugins.p{number:03}]\nsource = {source:?}\n")).collect()
    };
    for era in ERAS {
        let home = Home::with("features", "");
        // Compiles the code that all the copies share.
        home.run(&["list"]).ok();
        for (method, list, count) in
            [("tools/list", "tools", 110), ("prompts/list", "prompts", 170)]
        {
            home.config(copies(0..count));
            let mut client = home.serve_in(era, &[]);
            let mut page = client.result(method, json!({}));
            assert_eq!(page, client.result(method, json!({})));
            assert_eq!(page[list].as_array().unwrap().len(), 500);

            home.config(copies(5..count));
            let mut names = Vec::new();
            loop {
                names.extend(
                    page[list].as_array().unwrap().iter().map(|entry| entry["name"].to_string()),
                );
                let Some(cursor) = page.get("nextCursor") else { break };
                page = client.result(method, json!({ "cursor": cursor }));
            }
            assert!(names.is_sorted_by(|one, next| one < next));
            assert_eq!(
                names.iter().filter(|name| name.starts_with("\"p")).count() as u32,
                count * if list == "tools" { 10 } else { 3 }
            );
            assert_eq!(client.error(method, json!({ "cursor": "made up" }))["code"], -32602);
        }
    }
}
