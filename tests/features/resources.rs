//! Resources, templates, and which plugin a URI belongs to.

use super::{completion, in_both_eras, listed, read};
use crate::assert_contains;
use crate::harness::{ERAS, Era, Home, json, patched};

#[test]
fn resources_and_templates_are_listed_apart() {
    in_both_eras("[plugins.gpu]\nenabled = false", |client, _, _| {
        let resources = client.result("resources/list", json!({}))["resources"].take();
        let today = json!({
            "uri": "notes://today", "name": "features__today", "title": "Today",
            "description": "What to buy.", "mimeType": "text/plain",
        });
        assert_eq!((resources.as_array().unwrap().len(), &resources[3]), (4, &today));
        assert_eq!(
            listed(client, "resources/templates/list", "resourceTemplates", "uriTemplate"),
            ["disk://{+path}", "disk://{+path}?save", "greeting://{name}", "pages://book/{number}"]
        );
    });
}

#[test]
fn text_and_binary_resources_are_read() {
    in_both_eras("", |client, _, _| {
        let text = json!({ "uri": "notes://today", "mimeType": "text/plain", "text": "milk" });
        assert_eq!(read(client, "notes://today"), text);
        let binary = json!({ "uri": "notes://scan", "mimeType": "image/png", "blob": "cG5n" });
        assert_eq!(read(client, "notes://scan"), binary);
    });
}

#[test]
fn a_templates_variables_are_decoded_and_typed() {
    in_both_eras("", |client, _, _| {
        let greeting = read(client, "greeting://Zo%C3%AB%20B");
        assert_eq!(greeting["text"], "Hello, Zoë B!");
        assert_eq!(greeting["uri"], "greeting://Zo%C3%AB%20B");
        assert_eq!(read(client, "greeting://007")["text"], "Hello, 007!");
        assert_eq!(read(client, "greeting://world")["text"], "Hello, everyone!");
        let error = client.error("resources/read", json!({ "uri": "disk:///a\nb" }));
        assert_eq!(error["code"], -32603, "it matches the template, and the plugin finds no file");
        assert_eq!(read(client, "pages://book/12")["text"], "page 12");
        let error = client.error("resources/read", json!({ "uri": "pages://book/twelve" }));
        assert_eq!(error["code"], -32602);
        assert_contains!(error["message"], "number", "integer");
    });
}

#[test]
fn a_template_cannot_name_a_variable_twice() {
    let home = Home::new();
    let wasm = patched("rival", "search://all{?query}", "s://{query}/{query}/");
    home.write("config/toolcrib/plugins/rival.wasm", wasm);
    home.serve(&[]).wait_for_log("the variable `query` stands twice");
}

#[test]
fn a_missing_or_failing_resource_is_an_error() {
    in_both_eras("", |client, era, _| {
        for uri in ["notes://todya", "greeting://a/b", "greeting://", ""] {
            let error = client.error("resources/read", json!({ "uri": uri }));
            assert_eq!(error["code"], if era == Era::Old { -32002 } else { -32602 });
            assert_eq!(error["data"]["uri"], uri);
            assert_contains!(error["message"], "There is no resource", "notes://today");
        }
        let error = client.error("resources/read", json!({ "url": "notes://today" }));
        assert_eq!(error, json!({ "code": -32602, "message": "resources/read takes a `uri`." }));
        let error = client.error("resources/read", json!({ "uri": "pages://book/0" }));
        assert_eq!(error, json!({ "code": -32603, "message": "Pages count from 1." }));
    });
}

#[test]
fn a_templates_variable_is_completed_100_values_at_a_time() {
    in_both_eras("", |client, _, _| {
        let mut complete = |template: &str, variable, typed| {
            let params =
                completion(json!({ "type": "ref/resource", "uri": template }), variable, typed);
            client.result("completion/complete", params)["completion"].take()
        };
        assert_eq!(complete("greeting://{name}", "name", "A")["values"], json!(["Ada", "Alan"]));
        let many = complete("pages://book/{number}", "number", "");
        assert_eq!(many["values"].as_array().unwrap().len(), 100);
        assert_eq!((&many["total"], &many["hasMore"]), (&json!(150), &json!(true)));
    });
}

#[test]
fn uris_go_to_the_plugin_that_declared_them_and_clashes_are_reported_at_load() {
    for era in ERAS {
        let home = Home::with("features", "");
        home.install("rival", "rival");
        let mut client = home.serve_in(era, &[]);
        client.wait_for_log(
            "`pages://{title}/1` isn't served: it clashes with `pages://book/{number}`",
        );
        assert_contains!(
            client.log,
            "plugin rival: resource `notes://today` isn't served: it clashes with `notes://today` of plugin features",
            "`greeting://rival` isn't served: it clashes with `greeting://{name}`",
            "search://all{?query}, a variable must be written {name} or {+name}",
        );
        assert_eq!(read(&mut client, "notes://today")["text"], "milk");
        assert_eq!(read(&mut client, "greeting://rival")["text"], "Hello, rival!");
        assert_eq!(read(&mut client, "pages://book/1")["text"], "page 1");
        assert_eq!(read(&mut client, "greeting://Ada/formal")["text"], "Dear Ada");
    }
}

#[test]
fn bare_names_that_clash_are_reported_at_load() {
    let home = Home::with("features", "[plugins]\nfeatures.prefix = false\nrival.prefix = false");
    home.install("rival", "rival");
    let mut client = home.serve(&[]);
    client.wait_for_log("plugin rival: tool `media` isn't served: it clashes");
    client.wait_for_log("plugin rival: prompt `review` isn't served: it clashes");
    assert_contains!(client.call("media", json!({})).ok(), "Ünïcode");
}
