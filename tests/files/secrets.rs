//! Secrets that a name alone doesn't give away, and how hiding is reported.

use std::fs;

use super::{Project, private_key, utf16le};
use crate::assert_contains;
use crate::harness::{Home, json};

const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nMIIBszCC\n-----END CERTIFICATE-----\n";

#[test]
fn a_token_in_a_clients_or_gits_settings_never_reaches_a_plugin() {
    let mut project = Project::new();
    let clients =
        ".mcp.json .cursor/mcp.json .vscode/mcp.json .codex/config.toml claude_desktop_config.json";
    let git = "[remote \"origin\"]\n\turl = https://ada:needle@git.example/a.git\n";
    let others = [
        (".git/config", git),
        (".git/modules/lib/config", git),
        (".git/config.bak", git),
        (".claude/settings.local.json", r#"{ "env": { "KEY": "needle" } }"#),
    ];
    for (path, text) in clients.split(' ').map(|path| (path, "needle")).chain(others) {
        project.put(path, text);
        project.refuses(&[&format!("read {path}")], "is hidden");
    }
    let found = project.fs("grep", json!({ "pattern": "needle", "no_ignore": true })).ok();
    assert!(found.starts_with("[No matches") && found.contains("9 hidden entries"), "{found}");
    project.put("store/config", format!("[core]\n{git}"));
    project.refuses(&["read store/config"], "is hidden");
    project.put(".git/config", "url = https://git.example/a.git");
    assert_eq!(project.cat(".git/config").ok(), "url = https://git.example/a.git");
}

#[test]
fn a_private_key_is_hidden_whatever_its_name() {
    let (mut project, key) = (Project::new(), private_key("Needle"));
    project.put("deploy_key", &key);
    project.put("account", json!({ "private_key": key }).to_string());
    project.put("windows.txt", utf16le(&format!("\u{feff}{}", key.replace('\n', "\r\n"))));
    project.put("chain.crt", CERTIFICATE.repeat(100) + &key);
    project.put("plain", "plain");
    for name in project.names(".").iter().filter(|name| *name != "plain") {
        let uses = [
            "read _",
            "read-at _ 40",
            "write _ x",
            "unlink _",
            "rename _ b",
            "link _ b",
            "rename plain _",
        ];
        uses.iter()
            .for_each(|it| project.refuses(&[&it.replace('_', name)], "holds a private key"));
    }
    let found = project.fs("grep", json!({ "pattern": "Needle" })).ok();
    assert!(found.starts_with("[No matches") && found.contains("4 hidden entries"), "{found}");
}

#[test]
fn a_key_deep_in_a_large_file_is_withheld_and_the_rest_is_not() {
    let mut project = Project::with("write = ['~/project']\nreveal = ['open']");
    let filler = "filler\n".repeat(30_000);
    project.put("log", format!("{filler}{}{filler}", private_key("Needle")));
    assert!(project.cat("log").ok().starts_with("filler"));
    assert!(project.raw("read-at log 350000").ok().contains("filler"));
    let at = |offset: usize| filler.len() + offset;
    let scripts = [
        format!("read-at log {}", at(0) - 4090),
        format!("read-at log {}", at(50)),
        format!("write-at log {}", at(20)),
        format!("resize log {}", at(60)),
        "rename log open".to_owned(),
    ];
    project.refuses(&scripts.each_ref().map(String::as_str), "holds a private key");
    assert_contains!(project.fs("grep", json!({ "pattern": "Needle" })).ok(), "No matches", "log");
}

#[test]
fn certificates_and_source_code_are_readable() {
    let mut project = Project::new();
    let parser = "HEADER = '-----BEGIN OPENSSH PRIVATE KEY-----'\n";
    for (path, text) in [("ca-bundle.pem", CERTIFICATE), ("id_rsa_parser_test.py", parser)] {
        project.put(path, text);
        assert_eq!(project.cat(path).ok(), text);
    }
    project.put("both.pem", CERTIFICATE.repeat(2000) + &private_key("Needle"));
    project.put("server.key.bak", "secret");
    project.put(".npmrc~", "secret");
    project.refuses(&["read both.pem", "read server.key.bak", "read .npmrc~"], "is hidden");
    assert!(project.raw("list .").ok().starts_with("ca-bundle.pem id_rsa_parser_test.py\n"));
}

#[test]
fn the_target_of_a_link_with_a_protected_name_is_protected() {
    // The links are made before the first call, after it, and once the folders are watched.
    for earlier_calls in 0..3 {
        let mut project = Project::new();
        for path in
            ["env", "netrc", "netrc~", "bashrc", "config/gh/hosts.yml", "ssh/a", "hook", "free"]
        {
            project.put(format!("dotfiles/{path}"), "old");
        }
        project.put("../outside/a", "");
        project.put(".git/hooks/a", "");
        (0..earlier_calls).for_each(|_| drop(project.cat("dotfiles/env").ok()));
        project.put("apps/web/a", "");
        project.link("apps/web/.env", "../../dotfiles/env");
        project.link(".config", "dotfiles/config");
        project.link(".git/hooks/pre-commit", "../../dotfiles/hook");
        project.link("../.netrc", "project/dotfiles/netrc");
        project.link("../.bashrc", project.path("dotfiles/bashrc"));
        project.link("../outside/hop", project.path("dotfiles/ssh"));
        project.link("../.ssh", "outside/hop");
        for path in ["env", "netrc", "netrc~", "config/gh/hosts.yml", "ssh/a"] {
            assert_contains!(project.cat(format!("dotfiles/{path}")).err(), "is hidden");
        }
        assert_eq!(project.cat("dotfiles/bashrc").ok(), "old");
        project.refuses(&["write dotfiles/bashrc x", "write dotfiles/hook x"], "is a link to it");
        project.refuses(&["mkdir dotfiles/config/fish"], "is read-only");
        project.refuses(&["rename dotfiles a", "rename apps/web web"], "can't be moved");
        project.raw("write dotfiles/free x").ok();
        fs::remove_file(project.path("apps/web/.env")).unwrap();
        assert_eq!(project.cat("dotfiles/env").ok(), "old");
    }
}

#[test]
fn a_link_is_found_on_the_way_where_the_search_does_not_go() {
    let mut project = Project::new();
    project.put("node_modules/a/settings/live", "secret");
    project.link("node_modules/a/.env", "settings/live");
    project.refuses(&["read node_modules/a/settings/live"], "is hidden");
}

#[test]
fn a_hard_link_to_a_protected_file_is_protected() {
    let mut project = Project::new();
    fs::hard_link(project.put("app/.env", "secret"), project.path("twin")).unwrap();
    fs::hard_link(project.put(".bashrc", "code"), project.path("rc")).unwrap();
    project.refuses(&["read twin", "rename app moved; read twin", "link twin third"], "is hidden");
    project.refuses(&["write rc x", "write new x; rename new rc"], "is read-only");
    assert_eq!(project.cat("rc").ok(), "code");
}

#[test]
fn a_drafts_name_lifts_no_rule_and_reaches_no_other_draft() {
    let mut project = Project::with("write = ['~/project']\nreveal = ['.vscode/settings.json']");
    let draft = ".toolcrib-draft-0123456789abcdef";
    project.put(".toolcrib-draft-x.pem", "secret");
    project.put(".vscode/a", "");
    project.put(draft, "secret");
    project.refuses(&["read .toolcrib-draft-x.pem", "write .toolcrib-draft-y.pem x"], "is hidden");
    let in_settings =
        ["mkdir .vscode/.toolcrib-draft-x", "write .vscode/.toolcrib-draft-x/tasks.json x"];
    project.refuses(&in_settings, "is read-only");
    project
        .refuses(&[&format!("read {draft}"), &format!("mkdir .vscode/{draft}")], "kept for drafts");
}

#[test]
fn revealing_one_file_in_a_linked_folder_opens_that_file_alone() {
    let mut project =
        Project::with("write = ['~/project']\nreveal = ['.vscode/launch.json', '.ssh/config']");
    for path in ["code/launch.json", "code/tasks.json", "keys/config", "keys/known_hosts"] {
        project.put(path, "old");
    }
    project.link(".vscode", "code");
    project.link(".ssh", "keys");
    for path in [".vscode/launch.json", ".ssh/config"] {
        project.fs("edit", json!({ "path": path, "old": "old", "new": "new" })).ok();
    }
    project.refuses(&["write .vscode/tasks.json x", "write code/new x"], "is read-only");
    project.refuses(&["read .ssh/known_hosts", "read keys/known_hosts", "list .ssh"], "is hidden");
}

#[test]
fn a_listing_says_how_much_it_hid() {
    let mut project = Project::new();
    project.put("a/.env", "x");
    project.put("a/tls.key", "x");
    let calls = [
        ("ls", json!({ "path": "a" })),
        ("find", json!({ "glob": "*" })),
        ("grep", json!({ "pattern": "x" })),
    ];
    for (tool, arguments) in calls {
        let reply = project.fs(tool, arguments).ok();
        assert!(
            reply.matches("2 hidden entries").count() == 1 && !reply.contains("empty"),
            "{reply}"
        );
    }
    assert_contains!(project.raw("list a").ok(), "2 entries were hidden");
}

#[test]
fn an_ordinary_folder_moves_even_if_a_rule_starts_with_its_name() {
    let mut project = Project::new();
    project.put("src/containers/list/a.tsx", "a");
    project.fs("move", json!({ "from": "src/containers", "to": "src/views" })).ok();
    project.fs("move", json!({ "from": "src/views", "to": "src/containers" })).ok();
    project.put("src/containers/auth.json", "secret");
    project.refuses(&["rename src/containers src/views"], "hidden or read-only beneath");
}

#[test]
fn a_refusals_advice_opens_that_one_path() {
    let mut project = Project::new();
    let paths = ["a[1]/.env", ".ssh/config", "deploy_key", ".vscode/tasks.json"];
    let others = ["b/.env", ".ssh/known_hosts", "b/deploy_key", ".vscode/launch.json"];
    paths[..3]
        .iter()
        .chain(&others[..3])
        .for_each(|path| drop(project.put(path, private_key("Needle"))));
    let write = |project: &mut Project, path| {
        project.fs("write", json!({ "path": path, "content": "x", "overwrite": true }))
    };
    for (path, other) in paths.into_iter().zip(others) {
        let refusal = write(&mut project, path).err();
        let advice = refusal.split('`').find(|quoted| quoted.starts_with("reveal")).unwrap();
        project.home.config(format!("[plugins.fs]\nwrite = ['~/project']\n{advice}"));
        write(&mut project, path).ok();
        write(&mut project, other).err();
    }
}

#[test]
fn advice_appears_only_when_the_refusal_caused_the_failure() {
    let mut project = Project::new();
    let mut fail = |error| project.client.call("raw__carry_on", json!({ "error": error })).err();
    assert!(!fail("the server is down").contains("reveal"));
    assert_contains!(fail("can't log in without .netrc"), "reveal");
    assert_contains!(fail("Permission denied (os error 2)"), "reveal");
}

#[test]
fn a_plugin_that_drops_the_leading_slash_cannot_hit_the_projects_file() {
    let home = Home::new();
    home.write("config/toolcrib/plugins/probe.wasm", crate::released::wasm("probe"));
    home.write("project/tmp/x", "mine");
    let mut client = home.serve(&[]);
    home.config("[plugins.probe]\nwrite = ['~/project']");
    for (tool, path) in [("write", "/tmp/x"), ("write", "/nowhere"), ("read", "/tmp/x")] {
        let mut arguments = json!({ "path": path });
        if tool == "write" {
            arguments["text"] = "new".into();
        }
        assert_contains!(
            client.call(&format!("probe__{tool}"), arguments).err(),
            "is outside the granted"
        );
    }
    assert_eq!(client.call("probe__read", json!({ "path": "tmp/x" })).ok(), "mine");
    client.call("probe__write", json!({ "path": "tmp/y", "text": "new" })).ok();
    assert_eq!(home.read("project/tmp/y"), "new");

    // Here the path is in the plugin's code, so nothing tells which was meant.
    let mut project = Project::in_home(home, "write = ['~/project']");
    let refusal = project.client.call("raw__carry_on", json!({})).err();
    assert!(refusal.contains("may mean /tmp/x") && !refusal.contains("reveal"), "{refusal}");
    assert_eq!(project.bytes("tmp/x"), b"mine");
}
