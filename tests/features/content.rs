//! What a tool can return and report.

use super::in_both_eras;
use crate::assert_contains;
use crate::harness::{Client, Home, json};

#[test]
fn every_kind_of_content_arrives() {
    in_both_eras("", |client, _, _| {
        let expected = json!([
            { "type": "text", "text": "Ünïcode\n\"quoted\"" },
            { "type": "image", "data": "cG5n", "mimeType": "image/png" },
            { "type": "audio", "data": "d2F2", "mimeType": "audio/wav" },
            { "type": "resource", "resource": { "uri": "notes://today", "mimeType": "text/plain", "text": "milk" } },
            { "type": "resource", "resource": { "uri": "notes://scan", "mimeType": "image/png", "blob": "cG5n" } },
            { "type": "resource_link", "uri": "notes://today", "name": "Today" },
        ]);
        assert_eq!(client.call("features__media", json!({})).0["content"], expected);
    });
}

#[test]
fn content_that_is_newer_than_the_client_becomes_text() {
    let home = Home::with("features", "");
    let mut client = Client::spawn(home.command(&[]));
    client.initialize("2024-11-05", json!({}));
    let text = client.call("features__media", json!({})).ok();
    assert_contains!(text, "[Audio (audio/wav)", "Today: notes://today");
}

#[test]
fn structured_output_is_published_and_checked() {
    in_both_eras("", |client, _, _| {
        let tool = client.tools().into_iter().find(|tool| tool["name"] == "features__score");
        assert_eq!(tool.unwrap()["outputSchema"]["properties"]["points"]["maximum"], 10);
        let result = client.call("features__score", json!({ "points": 7 }));
        assert_eq!(*result.structured(), json!({ "points": 7, "note": null }));
        assert_eq!(result.text(), r#"{"points":7,"note":null}"#);
        let broken = client.call("features__score", json!({ "points": 11 }));
        assert_contains!(broken.err(), "doesn't match its schema", "`points`");
        assert!(broken.0.get("structuredContent").is_none());
    });
}

#[test]
fn progress_rises_and_precedes_the_result_for_a_client_that_asked() {
    in_both_eras("", |client, _, _| {
        let arguments = json!({ "done": [1, 3, 3, 2, 4.5] });
        client.call("features__steps", arguments.clone()).ok();
        assert!(client.unread.is_empty(), "{:?}", client.unread);

        let meta = json!({ "progressToken": "mine" });
        client.result(
            "tools/call",
            json!({ "name": "features__steps", "arguments": arguments, "_meta": meta }),
        );
        let reports: Vec<_> =
            client.unread.drain(..).map(|mut sent| sent["params"].take()).collect();
        let expected = [1.0, 3.0, 4.5].map(|done| {
            json!({ "progressToken": "mine", "progress": done, "total": 10.0, "message": format!("step {done}") })
        });
        assert_eq!(reports, expected);

        client.result("resources/read", json!({ "uri": "pages://book/1", "_meta": meta }));
        assert_eq!(client.next("notifications/progress")["params"]["progress"], 1.0);
    });
}

#[test]
fn what_2026_07_28_deprecates_is_not_offered() {
    let home = Home::with("features", "");
    let mut client = Client::spawn(home.command(&[]));
    let greeting = client.initialize("2025-11-25", json!({ "roots": {}, "sampling": {} }));
    assert!(greeting["capabilities"].get("logging").is_none());
    assert_eq!(client.error("logging/setLevel", json!({ "level": "info" }))["code"], -32601);
    client.call("features__media", json!({})).ok();
    assert!(client.unread.is_empty(), "{:?}", client.unread);
}
