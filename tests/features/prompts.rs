//! Prompts, their arguments, and completing those.

use super::{completion, in_both_eras, prompt};
use crate::assert_contains;
use crate::harness::json;

#[test]
fn a_prompt_lists_its_arguments_and_gets_them_typed() {
    in_both_eras("", |client, _, _| {
        let prompts = client.result("prompts/list", json!({}))["prompts"].take();
        let expected = json!({
            "name": "features__review", "title": "Review", "description": "Reviews some code.",
            "arguments": [
                { "name": "code", "description": "The code to review.", "required": true },
                { "name": "reviewer", "required": false },
                { "name": "depth", "required": false },
            ],
        });
        assert_eq!(prompts[1], expected);

        let arguments = json!({ "code": "1.10", "depth": "2" });
        let result = client
            .result("prompts/get", json!({ "name": "features__review", "arguments": arguments }));
        assert_eq!(result["description"], "Reviews some code.");
        let messages = json!([
            { "role": "user", "content": { "type": "text", "text": "Review 1.10 as None to depth Some(2)" } },
            { "role": "assistant", "content": { "type": "text", "text": "Gladly." } },
            { "role": "user", "content": { "type": "image", "data": "cG5n", "mimeType": "image/png" } },
        ]);
        assert_eq!(result["messages"], messages);
    });
}

/// Clients show a form of text fields, and send the blank ones too.
#[test]
fn an_optional_argument_that_was_left_blank_is_absent() {
    in_both_eras("", |client, _, _| {
        let arguments = json!({ "code": "", "reviewer": "", "depth": "" });
        let result = client
            .result("prompts/get", json!({ "name": "features__review", "arguments": arguments }));
        assert_eq!(result["messages"][0]["content"]["text"], "Review  as None to depth None");
    });
}

#[test]
fn a_wrong_name_or_argument_is_an_error_that_teaches() {
    in_both_eras("", |client, _, _| {
        for (name, arguments, expected) in [
            ("features__reveiw", json!({}), "Did you mean `features__review`?"),
            ("features__review", json!(null), "code (string, required)"),
            ("features__review", json!({ "code": "x", "dpeth": "1" }), "depth"),
        ] {
            let error =
                client.error("prompts/get", json!({ "name": name, "arguments": arguments }));
            assert_eq!(error["code"], -32602);
            assert_contains!(error["message"].as_str().unwrap(), expected);
        }
    });
}

#[test]
fn an_argument_is_completed_from_what_was_typed_and_chosen() {
    in_both_eras("", |client, _, _| {
        let mut params = completion(prompt("features__review"), "reviewer", "G");
        params["context"] = json!({ "arguments": { "code": "Gus" } });
        let result = client.result("completion/complete", params);
        assert_eq!(
            result["completion"],
            json!({ "values": ["Grace", "Gus"], "total": 2, "hasMore": false })
        );

        let none = client
            .result("completion/complete", completion(prompt("features__review"), "code", ""));
        assert_eq!(none["completion"]["values"], json!([]));
        let unknown =
            client.error("completion/complete", completion(prompt("nothing"), "code", ""));
        assert_eq!(unknown["code"], -32602);
    });
}
