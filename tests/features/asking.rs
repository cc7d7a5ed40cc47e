//! A plugin's questions, written once and carried in both eras.

use super::in_both_eras;
use crate::approvals::decide;
use crate::assert_contains;
use crate::harness::{Client, ERAS, Era, Home, ToolResult, Value, json};

/// Makes a request, and lets `user` answer each form that it brings. Gives the last reply.
fn converse(
    client: &mut Client,
    era: Era,
    method: &str,
    mut params: Value,
    mut user: impl FnMut(&Value) -> Value,
) -> Value {
    let mut id = client.start(method, params.clone());
    loop {
        let message = client
            .wait_for(|message| message["id"] == id || message["method"] == "elicitation/create");
        if message.get("method").is_some() {
            assert_eq!(era, Era::Old);
            client.answer(&message, user(&message["params"]));
        } else if let Some(forms) = message["result"]["inputRequests"].as_object() {
            assert_eq!(
                (era, &message["result"]["resultType"]),
                (Era::New, &json!("input_required"))
            );
            params["inputResponses"] =
                forms.iter().map(|(key, form)| (key.clone(), user(&form["params"]))).collect();
            params["requestState"] = message["result"]["requestState"].clone();
            id = client.start(method, params.clone());
        } else {
            return message;
        }
    }
}

fn call(
    client: &mut Client,
    era: Era,
    tool: &str,
    arguments: Value,
    user: impl FnMut(&Value) -> Value,
) -> ToolResult {
    let params = json!({ "name": format!("features__{tool}"), "arguments": arguments });
    ToolResult(converse(client, era, "tools/call", params, user)["result"].take())
}

fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

#[test]
fn a_tool_asks_twice_with_forms_made_from_its_types() {
    in_both_eras("", |client, era, _| {
        let mut forms = Vec::new();
        let result = call(client, era, "order", json!({ "dish": "soup" }), |form| {
            forms.push(form.clone());
            accept(match forms.len() {
                1 => json!({ "size": "large", "count": 2 }),
                _ => json!({ "text": "no salt" }),
            })
        });
        assert_eq!(result.ok(), "2 Large soup, tip None, no salt");
        assert_eq!((forms.len(), &forms[0]["message"]), (2, &json!("How much soup?")));
        let schema = &forms[0]["requestedSchema"];
        assert_eq!(schema["required"], json!(["size", "count"]));
        assert_eq!(schema["properties"]["size"]["enum"], json!(["small", "large"]));
        assert_eq!(schema["properties"]["count"]["description"], "How many.");
        assert_eq!(schema["properties"]["tip"], json!({ "type": "number" }));
        let fields: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        assert_eq!(fields, ["size", "count", "tip"]);
    });
}

#[test]
fn the_plugin_hears_a_refusal_and_a_bad_answer_is_an_error() {
    in_both_eras("", |client, era, _| {
        let mut order = |answer: Value| {
            call(client, era, "order", json!({ "dish": "soup" }), |_| answer.clone())
        };
        assert_eq!(order(json!({ "action": "decline" })).ok(), "declined");
        assert_eq!(order(json!({ "action": "cancel" })).ok(), "cancelled");
        assert_contains!(order(accept(json!({ "size": "huge", "count": 1 }))).err(), "huge");
    });
}

#[test]
fn several_questions_share_a_round_and_the_state_comes_back() {
    in_both_eras("", |client, era, _| {
        let user = |form: &Value| accept(json!({ "yes": form["message"] == "second" }));
        assert_eq!(
            call(client, era, "survey", json!({}), user).ok(),
            r#"[false, true] Some("kept")"#
        );
    });
}

#[test]
fn prompts_and_resources_ask_too_and_a_form_may_be_left_empty() {
    in_both_eras("", |client, era, _| {
        let params = json!({ "name": "features__asking_prompt" });
        let reply =
            converse(client, era, "prompts/get", params, |_| accept(json!({ "text": "hi" })));
        assert_eq!(reply["result"]["messages"][0]["content"]["text"], "hi");
        let params = json!({ "uri": "notes://remark" });
        let reply =
            converse(client, era, "resources/read", params, |_| json!({ "action": "accept" }));
        assert_eq!(reply["result"]["contents"][0]["text"], "no remark");
    });
}

#[test]
fn endless_questions_and_forms_that_mcp_forbids_are_stopped() {
    in_both_eras("", |client, era, _| {
        let nagged = call(client, era, "nag", json!({}), |_| accept(json!({})));
        assert_contains!(nagged.err(), "after 20 rounds");
        let nested = json!({ "type": "object", "properties": { "inner": { "type": "object" } } });
        let result =
            call(client, era, "ask_form", json!({ "schema": nested }), |_| panic!("it was asked"));
        assert_contains!(result.err(), "isn't a form that MCP allows");
    });
}

#[test]
fn a_client_that_cannot_ask_is_told_so_and_the_plugin_can_tell() {
    in_both_eras("", |client, _, _| {
        assert_eq!(client.call("features__may_ask", json!({})).ok(), "true")
    });
    let home = Home::with("features", "");
    for era in ERAS {
        let mut client = home.serve_in(era, &[]);
        assert_eq!(client.call("features__may_ask", json!({})).ok(), "false");
        if era == Era::Old {
            assert_contains!(client.call("features__survey", json!({})).err(), "elicitation");
        } else {
            let error = client.error("tools/call", json!({ "name": "features__survey" }));
            assert_eq!(error["code"], -32021);
            assert!(error["data"]["requiredCapabilities"]["elicitation"].is_object());
        }
    }
}

#[test]
fn a_state_holds_only_unaltered_and_for_its_own_call() {
    let home = Home::with("features", "");
    let mut client = Client::spawn(home.command(&[])).open(Era::New, json!({ "elicitation": {} }));
    let order = |dish: &str| json!({ "name": "features__order", "arguments": { "dish": dish } });
    let state = client.result("tools/call", order("soup"))["requestState"].take();
    let answered = |dish, state: Value| {
        let mut params = order(dish);
        params["inputResponses"] = json!({ "order": { "action": "decline" } });
        params["requestState"] = state;
        params
    };
    let mut altered = state.as_str().unwrap().to_owned();
    let middle = altered.len() / 2..altered.len() / 2 + 1;
    altered.replace_range(middle.clone(), if &altered[middle] == "A" { "B" } else { "A" });
    assert_eq!(client.error("tools/call", answered("soup", altered.into()))["code"], -32602);
    let other = client.result("tools/call", answered("stew", state.clone()));
    assert_eq!(other["inputRequests"]["order"]["params"]["message"], "How much stew?");
    assert_eq!(ToolResult(client.result("tools/call", answered("soup", state))).ok(), "declined");
}

#[test]
fn a_plugins_question_can_be_answered_ahead_but_an_approval_cannot() {
    let home = Home::with("features", "[plugins.features]\ntools.media = 'ask'");
    let mut client = Client::spawn(home.command(&[])).open(Era::New, json!({ "elicitation": {} }));
    let answers = json!({ "first": accept(json!({ "yes": true })), "approval": decide("allow") });
    let survey = client
        .result("tools/call", json!({ "name": "features__survey", "inputResponses": answers }));
    assert_eq!(Vec::from_iter(survey["inputRequests"].as_object().unwrap().keys()), ["second"]);
    let media = client
        .result("tools/call", json!({ "name": "features__media", "inputResponses": answers }));
    assert!(media["inputRequests"]["approval"].is_object(), "{media}");
}
