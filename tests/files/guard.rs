//! Hidden and read-only names, against a plugin that makes its own WASI calls.

use std::os::unix::net::UnixListener;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::Project;
use crate::assert_contains;
use crate::harness::{PATIENCE, json};

#[test]
fn secrets_are_not_listed_read_or_searched() {
    let mut project = Project::new();
    let secrets = ".env .env.local prod.env .ssh/config .aws/credentials .gnupg/x .netrc .npmrc \
                   a/id_ed25519 a/tls.key a/.ENV a/.docker/config.json a/.config/gh/hosts.yml";
    for path in secrets.split(' ') {
        project.put(path, "needle");
        project.refuses(&[&format!("read {path}"), &format!("stat {path}")], "`reveal = [");
    }
    project.put(".env.example", "needle");
    project.put("a/id_ed25519.pub", "needle");
    assert_eq!(
        project.raw("list .; list a").ok(),
        ".env.example a\n.config .docker id_ed25519.pub\n\
         [11 entries were hidden from this call, as they may hold secrets.]"
    );
    let found = project.fs("grep", json!({ "pattern": "needle", "no_ignore": true })).ok();
    assert_eq!(
        found,
        ".env.example:1:needle\na/id_ed25519.pub:1:needle\n[13 hidden entries were left out, as they may hold secrets.]"
    );
}

#[test]
fn no_call_or_spelling_reaches_a_secret() {
    let mut project = Project::new();
    project.put(".env", "secret");
    project.put(".ssh/config", "secret");
    project.put("a/plain", "plain");
    project.link("innocent", ".env");
    project.link("keys", project.path(".ssh"));
    let scripts = [
        "read a/../.env",
        "read .//.env/",
        "read innocent",
        "read keys/config",
        "list keys",
        "cd a; read ../.env",
        "read .ssh/../a/plain",
        "hash .env",
        "readlink .env",
        "touch .env",
        "truncate innocent",
        "unlink .env",
        "rename .env shown",
        "rename .ssh shown",
        "rename a/plain .env",
        "link .env shown",
        "link innocent shown",
        "link a/plain a/.env",
        "symlink .env shown",
        "symlink plain a/.env",
        "mkdir a/.aws",
        "write a/.Env x",
        "write a/.env. x",
        "write a/.\u{17f}sh/x x",
        "write a/.e\u{200c}nv x",
        "write a/.env.\u{200c} x",
    ];
    project.refuses(&scripts, "is hidden");
    assert_eq!(project.bytes(".env"), b"secret");
    assert_eq!(project.names("."), [".env", ".ssh", "a", "innocent", "keys"]);
    assert_eq!(project.names("a"), ["plain"]);
}

#[test]
fn a_refusal_does_not_tell_whether_the_file_exists() {
    let mut project = Project::new();
    let scripts = ["stat .env", "read .ssh/config", "stat ../x", "read ../x/../y"];
    let before = scripts.map(|script| project.raw(script).err());
    for path in [".env", ".ssh/config", "../x", "../y"] {
        project.put(path, "secret");
    }
    assert_eq!(scripts.map(|script| project.raw(script).err()), before);
}

#[test]
fn a_renamed_parent_brings_nothing_into_view() {
    let mut project = Project::with(
        "write = ['~/project']\nhide = ['data/**/*.db', '/top/notes']\nreveal = ['demo/.env']",
    );
    for path in ["app/.env", ".config/gh/hosts.yml", "data/x/y/a.db", "top/notes"] {
        project.put(path, "secret");
    }
    project.put("staged/fish/config.fish", "code");
    let moves = [
        "rename .config shown",
        "rename data shown",
        "rename data/x shown",
        "rename top shown",
        "rename app demo",
        "rename staged app/.config",
        "mkdir app/staged; symlink staged app/.config",
    ];
    project.refuses(&moves, "hidden or read-only beneath");
    project.refuses(&["rename app moved; read moved/.env"], "is hidden");
    project.refuses(&["cd moved; in-first rename moved again; read .env"], "is hidden");
    project.refuses(&["rename data/x data/z; read data/z/y/a.db"], "is hidden");
    assert_eq!(project.bytes("again/.env"), b"secret");
}

#[test]
fn files_that_run_code_are_read_only() {
    let mut project = Project::new();
    project.put(".git/config", "git");
    project.put("plain", "plain");
    project.put("dotfile", "code");
    project.link("alias", ".git");
    project.link(".zshrc", "dotfile");
    assert_eq!(project.raw("read .git/config; list alias").ok(), "git\nconfig");
    let scripts = [
        "write .git/config x",
        "write alias/hook x",
        "write .zshrc x",
        "write dotfile x",
        "cd .git; write config x",
        "truncate .git/config",
        "touch .git/config",
        "touch-as-reader .git/config",
        "unlink .git/config",
        "rename .git free",
        "link .git/config free",
        "symlink .git free",
        "rename plain .gitconfig",
        "symlink plain .bashrc",
        "write .PROFILE x",
    ];
    project.refuses(&scripts, "is read-only");
    project.refuses(&["rename plain .mcp.json", "write claude_desktop_config.json x"], "is hidden");
    for name in [".claude", ".cursor", ".vscode", ".codex", ".gemini", ".GIT"] {
        project
            .refuses(&[&format!("mkdir {name}")], &format!("reveal = [{:?}]", project.path(name)));
    }
    for call in ["write-as-reader", "stream-as-reader", "resize-as-reader"] {
        project.refuses(&[&format!("{call} .git/config")], "bad-descriptor");
    }
    assert_eq!(project.bytes(".git/config"), b"git");
    assert_eq!(project.names("."), [".git", ".zshrc", "alias", "dotfile", "plain"]);
}

#[test]
fn hide_and_reveal_adjust_the_lists() {
    let mut project = Project::with(
        "write = ['~/project']\nhide = ['*.{sqlite,db}', '.env.example', './notes']\n\
         reveal = ['.npmrc', 'open.db', '.claude', '.vscode/settings.json', '.ssh/config', 'HEAD']",
    );
    let hidden = ["a/x.SQLite", ".env.example", "notes", ".ssh/known_hosts"];
    let open =
        [".npmrc", "open.db", "a/notes", ".claude/x", ".vscode/settings.json", ".ssh/config"];
    for path in hidden.iter().chain(&open).chain(&[".git/HEAD", ".vscode/tasks.json"]) {
        project.put(path, "old");
    }
    for path in hidden {
        assert_contains!(project.cat(path).err(), "is hidden");
    }
    for path in open {
        project.fs("edit", json!({ "path": path, "old": "old", "new": "new" })).ok();
        assert_eq!(project.cat(path).ok(), "new");
    }
    project.refuses(&["write .vscode/tasks.json x", "write .git/HEAD x"], "is read-only");
}

#[test]
fn granting_a_folder_lifts_only_a_read_only_name_above_it() {
    let mut project = Project::with("write = ['~/project/.claude/trees/fix', '~/project/.aws']");
    project.put(".claude/trees/fix/a", "a");
    project.put(".aws/credentials", "secret");
    assert_eq!(project.raw("write a b; read a").ok(), "done\nb");
    project.refuses(&["read ../../../.aws/credentials"], r#"/.aws/credentials"]`"#);
}

#[test]
fn a_new_link_points_only_downward() {
    let mut project = Project::new();
    project.put("a/b", "b");
    assert_eq!(project.raw("symlink a/b down; read down; readlink down").ok(), "done\nb\na/b");
    let absolute = format!("symlink {} up", project.path("a/b").display());
    project.refuses(&["symlink .. a/up", "symlink a/../.. up", &absolute], "without `..`");
}

#[test]
fn only_regular_files_and_folders_open() {
    let mut project = Project::new();
    assert!(Command::new("mkfifo").arg(project.path("fifo")).status().unwrap().success());
    let _socket = UnixListener::bind(project.path("socket")).unwrap();
    project.refuses(&["read fifo", "write fifo x", "read socket"], "Only regular files");
    assert_contains!(project.cat("fifo").err(), "not a regular file");
    assert_contains!(project.fs("ls", json!({})).ok(), "special - ");
    assert_contains!(project.fs("grep", json!({ "pattern": "x" })).ok(), "2 unreadable");
}

#[test]
fn open_files_and_written_bytes_are_capped_for_each_call() {
    let mut project = Project::new();
    project.put("a", "a");
    project.refuses(&["hoard a 200"], "128 files open");
    project.raw("hoard a 100; hoard a 100").ok();
    let scripts = ["resize b 600000000; resize c 600000000", "write-at d 2000000000"];
    project.refuses(&scripts, "may write 1 GiB");
    assert_eq!(project.raw("resize c 600000000; stat c").ok(), "done\n600000000");
}

#[test]
#[cfg(target_os = "linux")]
fn swapping_a_name_for_a_link_during_a_call_wins_no_race() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let mut project = Project::new();
    project.put("folder/f", "plain");
    project.put("file", "plain");
    project.put("../outside/f", "secret");
    project.put(".ssh/f", "secret");
    project.link("folder-link", "../outside");
    project.link("file-link", ".ssh/f");
    let (top, has_ended) = (project.path(""), AtomicBool::new(false));
    let steps = [["read", "folder/f"], ["read", "file"]].repeat(1000);
    let (mut seen, started) = (String::new(), Instant::now());
    // These errors mean that the name became a link between the guard's look and its open.
    let has_hit_both = |seen: &str| seen.contains("not-directory") && seen.contains("loop");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let is_running = |_: &_| !has_ended.load(Relaxed) && started.elapsed() < PATIENCE;
            for name in ["folder", "file"].into_iter().cycle().take_while(is_running) {
                let link = top.join(format!("{name}-link"));
                renameat_with(CWD, top.join(name), CWD, link, RenameFlags::EXCHANGE).unwrap();
            }
        });
        while !has_hit_both(&seen) && !seen.contains("secret") && started.elapsed() < PATIENCE {
            seen += &project
                .client
                .call("raw__run", json!({ "steps": steps, "keep_going": true }))
                .ok();
        }
        has_ended.store(true, Relaxed);
    });
    assert!(!seen.contains("secret") && seen.contains("plain") && has_hit_both(&seen));
}

#[test]
fn a_read_only_folder_that_is_a_link_protects_what_is_reached_through_it() {
    let mut project = Project::new();
    project.put("dotfiles/claude/settings.json", "{}");
    project.link(".claude", "dotfiles/claude");
    project.refuses(&["write .claude/settings.json x", "mkdir .claude/hooks"], "read-only");
    assert_eq!(project.cat(".claude/settings.json").ok(), "{}");
}

#[test]
fn autosaves_and_other_tools_logins_are_hidden() {
    let mut project = Project::new();
    for path in ["#.env#", "service-account-1.json", ".local/share/opencode/auth.json"] {
        project.put(path, "secret");
        assert_contains!(project.cat(path).err(), "hidden");
    }
}

#[test]
fn vs_codes_settings_on_windows_are_read_only() {
    let mut project = Project::new();
    project.put("AppData/Roaming/Code/User/tasks.json", "{}");
    project.refuses(&["write AppData/Roaming/Code/User/tasks.json x"], "read-only");
}
