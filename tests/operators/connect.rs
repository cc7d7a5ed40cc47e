//! `connect`, and shell completions.

use std::process::Command;

use super::CONFIG;
use crate::assert_contains;
use crate::harness::*;

/// The clients whose entry has `command`, `args` and `env`. opencode's has another shape.
const CLIENTS: [&str; 6] = ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"];

/// The server's entry, from where that client looks for it.
fn entry(home: &Home, client: &str, flags: &[&str]) -> Value {
    let printed = home.run(&[&["connect", client], flags].concat()).ok();
    let (settings, key): (Value, _) = match client {
        "codex" => (toml::from_str(&printed).unwrap(), "mcp_servers"),
        "vscode" => (serde_json::from_str(&printed).unwrap(), "servers"),
        "opencode" => (serde_json::from_str(&printed).unwrap(), "mcp"),
        _ => (serde_json::from_str(&printed).unwrap(), "mcpServers"),
    };
    settings[key]["toolcrib"].clone()
}

#[test]
fn the_settings_start_the_server_from_anywhere_with_no_environment() {
    let home = Home::with("hello", "# mine");
    home.write("my \"docs\"/note", "hi");
    for client in CLIENTS {
        let entry = entry(&home, client, &["--read", "my \"docs\""]);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut command = Command::new(text(&entry["command"]));
        command
            .args(entry["args"].as_array().unwrap().iter().map(text))
            .current_dir("/")
            .env_clear();
        command.envs(entry["env"].as_object().unwrap().iter().map(|(name, it)| (name, text(it))));
        assert_eq!(entry["args"][2], json!(home.path(CONFIG)));
        let mut server = Client::spawn(command).open(Era::Old, json!({}));
        assert_contains!(server.call("fs__cat", json!({ "path": "note" })).ok(), "hi");
        server.call("hello__greet", json!({ "name": "Ada" })).ok();
    }
}

#[test]
fn variables_are_forwarded_by_name_in_each_clients_way() {
    let mut home = Home::with("hello", "# ${NOT_ME}\n[plugins.hello]\nenv.A = '${KEY} $${NOR_ME}'");
    home.env.push(("KEY".into(), "s3cret".into()));
    let forwarded = CLIENTS.map(|client| {
        let ran = home.run(&["connect", client]);
        let all = ran.stdout + &ran.stderr;
        assert!(!all.contains("s3cret") && !all.contains("_ME"), "{all}");
        let entry = entry(&home, client, &[]);
        entry.get("env_vars").unwrap_or(&entry["env"]["KEY"]).clone()
    });
    let expected =
        json!(["${KEY}", "<the value of KEY>", "${env:KEY}", "${env:KEY}", ["KEY"], "${KEY}"]);
    assert_eq!(json!(forwarded), expected);
}

#[test]
fn opencode_gets_one_command_line_and_its_own_form_of_variables() {
    let mut home = Home::with("hello", "[plugins.hello]\nenv.A = '${KEY}'");
    home.env.push(("KEY".into(), "s3cret".into()));
    let (entry, other) = (entry(&home, "opencode", &[]), entry(&home, "cursor", &[]));
    assert_eq!(entry["type"], "local");
    assert_eq!(entry["command"], json!([other["command"], "serve", "--config", home.path(CONFIG)]));
    assert_eq!(entry["environment"]["KEY"], "{env:KEY}");
    assert_eq!(entry["environment"]["XDG_CACHE_HOME"], other["env"]["XDG_CACHE_HOME"]);
}

#[test]
fn the_plugins_are_compiled_before_the_clients_first_start() {
    let mut home = Home::with("hello", "plugins.calc.enabled = false\nplugins.gpu.enabled = false");
    home.cache = home.path("cache");
    home.run(&["connect", "codex"]).ok();
    let compiled = Ran::of(home.program("find").args(["cache", "-name", "*.code"])).ok();
    assert_eq!(compiled.lines().count(), 1);
}

#[test]
fn a_config_that_is_not_there_is_not_named() {
    assert_eq!(entry(&Home::new(), "cursor", &[])["args"], json!(["serve"]));
}

#[test]
fn a_path_that_the_client_would_expand_is_refused() {
    for (client, path) in [("gemini", "$HOME"), ("opencode", "{env:A}"), ("opencode", "{file:a}")] {
        assert_contains!(Home::new().run(&["connect", client, "--read", path]).err(), "variable");
    }
}

#[test]
fn claude_codes_command_survives_the_shell() {
    let home = Home::new();
    let flags = ["--read", "it's $mine"];
    let printed = home.run(&[&["connect", "claude-code"][..], &flags].concat()).stderr;
    let line = printed.lines().find(|line| line.contains("claude mcp add-json")).unwrap();
    let script = format!("claude() {{ printf %s \"$6\"; }}; {line}");
    let passed = Ran::of(home.program("sh").args(["-c", &script])).ok();
    assert_eq!(
        serde_json::from_str::<Value>(&passed).unwrap(),
        entry(&home, "claude-code", &flags)
    );
}

#[test]
fn a_running_server_is_reached_by_its_url_and_token() {
    let (home, url) = (Home::new(), "http://127.0.0.1:8765/mcp");
    let bearer = |variable| json!({ "Authorization": format!("Bearer ${{{variable}}}") });
    let opencodes_bearer = json!({ "Authorization": "Bearer {env:TOOLCRIB_TOKEN}" });
    let page = json!({ "output_token_limit": 10_000 });
    let tools = "calc__add calc__convert calc__eval fs__cat fs__edit fs__find fs__grep fs__ls \
                 gpu__find gpu__status";
    let tools: Value = tools.split(' ').map(|tool| (tool, page.clone())).collect();
    for (client, expected) in [
        ("claude-code", json!({ "type": "http", "url": url, "headers": bearer("TOOLCRIB_TOKEN") })),
        ("cursor", json!({ "url": url, "headers": bearer("env:TOOLCRIB_TOKEN") })),
        ("vscode", json!({ "type": "http", "url": url, "headers": bearer("env:TOOLCRIB_TOKEN") })),
        ("codex", json!({ "url": url, "bearer_token_env_var": "TOOLCRIB_TOKEN", "tools": tools })),
        ("opencode", json!({ "type": "remote", "url": url, "headers": opencodes_bearer })),
        ("gemini", json!({ "httpUrl": url, "headers": bearer("TOOLCRIB_TOKEN") })),
    ] {
        assert_eq!(entry(&home, client, &["--http", "8765"]), expected);
    }
    assert_contains!(home.run(&["connect", "claude-desktop", "--http", "8765"]).err(), "no URL");
    for (address, cause) in [
        ("87650", "takes a port"),
        ("https://me:pw@tools.example", "password"),
        ("https://tools.example/$HOME", "variable"),
    ] {
        assert_contains!(home.run(&["connect", "gemini", "--http", address]).err(), cause);
    }
}

#[test]
fn bash_completes_commands_and_clients() {
    let home = Home::new();
    home.write("completions", home.run(&["completions", "bash"]).ok());
    let script = r#". ./completions
        COMP_WORDS=(toolcrib conn) COMP_CWORD=1; _toolcrib toolcrib conn toolcrib; echo "${COMPREPLY[@]}"
        COMP_WORDS=(toolcrib connect cu) COMP_CWORD=2; _toolcrib toolcrib cu connect; echo "${COMPREPLY[@]}""#;
    assert_eq!(Ran::of(home.program("bash").args(["-c", script])).ok(), "connect\ncursor\n");
}
