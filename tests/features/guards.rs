//! Resources, prompts and completions never write, and are no way around `ask` or `off`.

use super::{completion, in_both_eras, listed, prompt, read};
use crate::assert_contains;
use crate::harness::{ERAS, Home, json};

#[test]
fn only_tools_get_write_access() {
    for era in ERAS {
        let home = Home::with("features", "[plugins.features]\nwrite = ['~/work']");
        let path = home.write("work/note", "before").display().to_string();
        let mut client = home.serve_in(era, &[]);
        assert_eq!(read(&mut client, &format!("disk://{path}"))["text"], "before");

        let resource =
            client.error("resources/read", json!({ "uri": format!("disk://{path}?save") }));
        let saving = json!({ "name": "features__saving_prompt", "arguments": { "path": path } });
        for error in [resource, client.error("prompts/get", saving)] {
            assert_contains!(error["message"].to_string().to_lowercase(), "read-only");
        }
        let params = completion(prompt("features__saving_prompt"), "path", &path);
        assert_eq!(
            client.result("completion/complete", params)["completion"]["values"],
            json!(["refused"])
        );
        assert_eq!(home.read("work/note"), "before");

        client.call("features__save", json!({ "path": path })).ok();
        assert_eq!(home.read("work/note"), "saved");
    }
}

#[test]
fn a_guarded_tool_withholds_the_plugins_resources_prompts_and_completions() {
    for tools in ["save = 'ask'", "save = 'off'", "'*' = 'ask'"] {
        in_both_eras(&format!("[plugins.features]\ntools = {{ {tools} }}"), |client, _, _| {
            for (method, list) in [
                ("resources/list", "resources"),
                ("resources/templates/list", "resourceTemplates"),
                ("prompts/list", "prompts"),
            ] {
                assert!(listed(client, method, list, "name").is_empty());
            }
            for uri in ["notes://today", "greeting://Ada"] {
                let error = client.error("resources/read", json!({ "uri": uri }));
                assert_contains!(error["message"], "`resources = true` under [plugins.features]");
            }
            let error = client.error("prompts/get", json!({ "name": "features__asking_prompt" }));
            assert_contains!(error["message"], "`prompts = true` under [plugins.features]");
            let template = json!({ "type": "ref/resource", "uri": "greeting://{name}" });
            for reference in [prompt("features__review"), template] {
                assert_eq!(
                    client.error("completion/complete", completion(reference, "name", ""))["code"],
                    -32602
                );
            }
        });
    }
}

#[test]
fn the_operator_can_offer_or_withhold_each_kind_while_it_runs() {
    in_both_eras("[plugins.features]\ntools.save = 'ask'\nresources = true", |client, _, home| {
        assert_eq!(read(client, "notes://today")["text"], "milk");
        assert!(listed(client, "prompts/list", "prompts", "name").is_empty());
        home.config("[plugins.features]\nresources = false");
        client.error("resources/read", json!({ "uri": "notes://today" }));
        assert_eq!(listed(client, "prompts/list", "prompts", "name").len(), 3);
    });
}
