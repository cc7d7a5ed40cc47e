use super::{Limit, Rules, Suspect};
use crate::capabilities::files::Grant;
use crate::capabilities::{Capability, Context, OwnFiles};

/// A grant to write `/proj/app`, with toolcrib's config in `/proj/app/etc`.
fn grant(hide: &[&str], reveal: &[&str], more_folders: &[&str]) -> Grant {
    let write = [&["/proj/app"], more_folders].concat();
    let keys = toml::from_str(&format!("write = {write:?}\nhide = {hide:?}\nreveal = {reveal:?}"));
    let own = OwnFiles { hidden: vec!["/proj/app/etc/crib.toml".into()], ..OwnFiles::default() };
    let context = Context { plugin: "test", base: "".as_ref(), own_files: &own };
    Grant::new(keys.unwrap(), &Default::default(), &context).unwrap()
}

#[track_caller]
fn assert_limit(rules: &Rules, limit: Limit, paths: &str) {
    for path in paths.split(", ") {
        let verdict = rules.judge(&format!("/proj/app/{path}"));
        assert_eq!(verdict.by_name.max(verdict.own), limit, "{path}");
    }
}

#[test]
fn a_limit_holds_at_any_depth_in_any_spelling_and_for_all_beneath() {
    let grant = grant(&[], &[], &[]);
    let hidden = ".env, a/b/.ENV, .env., .ssh/a/b, a/.config/gh/hosts.yml, .git/hooks/.env";
    assert_limit(grant.rules(), Limit::Hidden, hidden);
    assert_limit(grant.rules(), Limit::ReadOnly, ".git, a/.Git/hooks/x, .config/fish/a");
    assert_limit(grant.rules(), Limit::None, "env, .config, gh, .config/a/gh, .gitignore");
}

#[test]
fn clients_settings_are_hidden() {
    let hidden = ".mcp.json, .cursor/mcp.json, .vscode/mcp.json, .codex/config.toml, \
                  claude_desktop_config.json, .gemini/settings.json, .kiro/settings/mcp.json, \
                  .config/Code/User/mcp.json, .codeium/windsurf/mcp_config.json, opencode.json";
    assert_limit(grant(&[], &[], &[]).rules(), Limit::Hidden, hidden);
}

#[test]
fn a_backup_of_a_hidden_file_is_hidden() {
    let grant = grant(&["payroll.csv"], &[], &[]);
    let backups = "server.key.bak, .npmrc~, .npmrc.~2~, #.netrc#, .netrc.swp, .token.json.swp, \
                   .npmrc.bak.2027-01-04, .pgpass_old, .pgpass.1, token (1).json, token copy 2.json, \
                   token - Copy.json, secrets.bak.yaml, .ssh.old/config, .docker.bak/config.json, \
                   .docker/config.json.orig, secrets_LOCAL_1234.yaml, .npmrc.2027-01-04T10:00:00, \
                   .npmrc___jb_old___, Copy of token.json, token (Ada's conflicted copy).json, \
                   token.sync-conflict-20270104-100000-ABCDEFG.json, ..env.un~, payroll.csv.bak2, etc/crib.toml.bak";
    assert_limit(grant.rules(), Limit::Hidden, backups);
    assert_limit(grant.rules(), Limit::None, "main.rs.bak, notes~, .bashrc.bak, .git.old, old, ~");
}

#[test]
fn source_code_and_examples_are_not_hidden() {
    let grant = grant(&[], &[], &[]);
    let ordinary = "id_rsa_parser_test.py, id_ed25519.go, id_rsa.pub, .env.example, .env.d.ts, \
                    token.py, secrets.rs, token_test.json, token-1.json, src/user/mcp.json, src/containers/List.tsx, key.ts";
    assert_limit(grant.rules(), Limit::None, ordinary);
    assert_limit(grant.rules(), Limit::Hidden, "id_rsa, id_rsa_work, id_rsa.txt, id_rsa.bak");
}

#[test]
fn some_names_leave_the_decision_to_the_contents() {
    let grant = grant(&[], &["open.pem"], &[]);
    let suspect = |path| grant.rules().judge(&format!("/proj/app/{path}")).suspect;
    assert_eq!(["ca.pem", "ca.pem.bak"].map(suspect), [Some(Suspect::Pem); 2]);
    let settings = [".git/config", ".git/modules/a/config", "bare.git/config", ".git/logs/HEAD"];
    assert_eq!(settings.map(suspect), [Some(Suspect::Settings); 4]);
    assert_eq!(["config", ".git/HEAD", "open.pem"].map(suspect), [None; 3]);
}

#[test]
fn a_drafts_prefix_lifts_no_rule() {
    let grant = grant(&[], &[".vscode/settings.json"], &[]);
    assert_limit(grant.rules(), Limit::Hidden, ".toolcrib-draft-x.key");
    assert_limit(grant.rules(), Limit::ReadOnly, ".vscode/.toolcrib-draft-x/tasks.json");
}

#[test]
fn revealing_a_name_lifts_its_own_limit_and_a_path_those_above_too() {
    let grant = grant(&["*.db"], &["HEAD", ".ssh", "open.db", ".vscode/tasks.json", "*.toml"], &[]);
    assert_limit(grant.rules(), Limit::None, ".ssh/config, open.db, .vscode/tasks.json");
    assert_limit(grant.rules(), Limit::ReadOnly, ".git/HEAD, .vscode, .vscode/launch.json");
    assert_limit(grant.rules(), Limit::Hidden, ".ssh/id_rsa, a.db, open.db.bak, etc/crib.toml");
}

#[test]
fn an_anchored_pattern_starts_at_a_granted_folder_or_at_the_top() {
    let grant = grant(&["/notes", "/proj/app/a/plans", "data/**/*.db"], &[], &[]);
    assert_limit(grant.rules(), Limit::Hidden, "notes, a/plans, data/x.db, a/data/b/c/x.db");
    assert_limit(grant.rules(), Limit::None, "a/notes, plans, x.db");
}

#[test]
fn a_grant_lifts_a_read_only_name_above_it_but_not_a_hidden_one() {
    let grant = grant(&[], &[], &["/proj/app/.claude/fix", "/proj/app/.aws/x"]);
    assert_limit(grant.rules(), Limit::None, ".claude/fix/a");
    assert_limit(grant.rules(), Limit::ReadOnly, ".claude/other, .claude/fix/.git");
    assert_limit(grant.rules(), Limit::Hidden, ".aws/x/a");
}

#[test]
fn a_path_belongs_to_the_innermost_grant_and_the_way_to_one_is_pinned() {
    let grant = grant(&[], &[], &["/proj/app/a/inner"]);
    let judge = |path| grant.rules().judge(path);
    let folders = ["/proj", "/proj/app2", "/proj/app/a", "/proj/app/a/inner/b"];
    assert_eq!(folders.map(|path| judge(path).folder), [None, None, Some(0), Some(1)]);
    let pinned = ["/proj/app/a", "/proj/app/etc", "/proj/app/b", "/proj/app/a/inner/b"];
    assert_eq!(pinned.map(|path| judge(path).is_pinned), [true, true, false, false]);
}

#[test]
fn a_links_target_takes_the_links_limit_and_the_rules_beneath_it() {
    let grant = grant(&[], &[".cursor/rules"], &[]);
    let rules = grant.rules();
    let mut target = rules.judge("/proj/app/shared");
    rules.extend_to_target(&rules.judge("/proj/app/.cursor"), &mut target);
    let limit = |name| rules.step(&target, "/proj/app/shared", name).by_name;
    assert_eq!(
        ["a", "mcp.json", "rules"].map(limit),
        [Limit::ReadOnly, Limit::Hidden, Limit::None]
    );
}
