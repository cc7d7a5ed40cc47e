//! A kill at any moment loses nothing, and what it leaves is cleared away.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::SystemTime;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::names;
use crate::assert_contains;
use crate::harness::{Client, Home, fixture, json};

const DRAFT: &str = ".toolcrib-draft-0123456789abcdef";
const GREET: &[&str] = &["call", "hello__greet", "name=Ada"];

/// Kills the command once it has changed `folders` so many times. False if it had ended by then.
fn kill_at_change(mut command: Command, folders: &[&Path], changes: usize) -> bool {
    let (sender, events) = mpsc::channel();
    let at_exit = sender.clone();
    let only_changes = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher =
        RecommendedWatcher::new(move |_| _ = sender.send(true), only_changes).unwrap();
    folders.iter().for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).unwrap());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut stdout, &mut std::io::sink());
        at_exit.send(false)
    });
    let was_running = events.iter().take(changes).all(|is_change| is_change);
    child.kill().unwrap();
    child.wait().unwrap();
    was_running
}

/// An empty draft is spared for its first minute.
fn let_a_while_pass(folder: &Path) {
    for name in names(folder).iter().filter(|name| name.starts_with(".toolcrib-draft-")) {
        File::open(folder.join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
}

fn private_folder(path: PathBuf) -> PathBuf {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&path).unwrap();
    path
}

#[test]
fn a_kill_in_a_write_an_edit_or_a_move_leaves_every_file_whole() {
    let home = Home::new();
    let (project, text) = (home.path("project"), |word: &str| word.repeat(30_000));
    for round in 0..18 {
        home.write("project/a", text("old"));
        let call: &[&str] = match round % 3 {
            0 => &["fs__write", "path=a", &format!("content={}", text("new")), "overwrite=true"],
            1 => &["fs__edit", "path=a", "old=old", "new=new", "all=true"],
            _ => &["fs__move", "from=a", "to=b"],
        };
        let command = home.command(&[&["call", "--write", "project"], call].concat());
        kill_at_change(command, &[&project], fastrand::usize(1..4));
        let _ = fs::rename(project.join("b"), project.join("a"));
        assert!([text("old"), text("new")].contains(&home.read("project/a")), "round {round}");
    }
    let mut client = home.serve(&["--write", "project"]);
    assert_eq!(client.call("fs__find", json!({ "glob": "*" })).ok().trim(), "a");
    let_a_while_pass(&project);
    client.call("fs__write", json!({ "path": "b", "content": "" })).ok();
    assert_eq!(names(&project), ["a", "b"]);
}

#[test]
fn a_kill_in_add_or_remove_leaves_the_config_as_it_was_or_as_it_should_be() {
    let (home, hello) = (Home::new(), fixture("hello"));
    let (add, remove) = (["add", hello.to_str().unwrap()], ["remove", "hello"]);
    let config = home.config("# Mine\n");
    let store = private_folder(home.path(".local/share/toolcrib/store"));
    let folders = [config.parent().unwrap(), &store];
    let without = home.read(&config);
    for command in [add, remove, add] {
        home.run(&command).ok();
    }
    let (with, stored) = (home.read(&config), names(&store));
    for (command, from) in [(remove, &with), (add, &without)] {
        for changes in 1.. {
            home.config(from);
            let was_running = kill_at_change(home.command(&command), &folders, changes);
            match home.read(&config) {
                text if text == with => drop(home.run(GREET).ok()),
                text => assert_eq!(text, without),
            }
            if !was_running {
                break;
            }
        }
    }
    folders.into_iter().for_each(let_a_while_pass);
    home.run(&remove).ok();
    home.run(&add).ok();
    assert_eq!((names(folders[0]), names(&store)), (vec!["config.toml".to_owned()], stored));
}

#[test]
fn a_kill_in_a_cache_write_costs_only_time() {
    let mut home = Home::with("hello", "");
    for round in 0..3 {
        home.cache = home.path(format!("cache-{round}"));
        let cache = private_folder(home.cache.join("toolcrib"));
        kill_at_change(home.command(GREET), &[&cache], fastrand::usize(2..10));
        assert_eq!(home.run(GREET).ok(), "Hello, Ada!\n");
    }
}

fn start_saving(home: &Home) -> (Client, u64) {
    let mut client = home.serve(&[]);
    let id = client.start_call("unruly__save", json!({ "text": [[DRAFT, 1]] }));
    client.wait_for_log("saving");
    (client, id)
}

#[test]
fn a_draft_is_unlisted_and_goes_once_its_writer_has_been_killed_and_no_sooner() {
    let home = Home::with("unruly", "[plugins.unruly]\nwrite = ['~/project']\ntimeout = '1h'");
    home.write("project/.toolcrib-draft-notes", "mine");
    let fs = |call: &[&str]| home.run(&[&["call", "--write", "project"], call].concat()).ok();
    let (writer, _) = start_saving(&home);
    assert!(!fs(&["fs__ls"]).contains(DRAFT));
    fs(&["fs__write", "path=a", "content=a"]);
    assert_eq!(home.read(format!("project/{DRAFT}")), "half");
    drop(writer);
    fs(&["fs__write", "path=b", "content=b"]);
    assert_eq!(names(&home.path("project")), [".toolcrib-draft-notes", "a", "b"]);
}

#[test]
fn a_call_that_is_stopped_takes_its_draft_with_it() {
    let home = Home::with("unruly", "[plugins.unruly]\nwrite = ['~/project']\ntimeout = '1h'");
    let project = private_folder(home.path("project"));
    let (mut client, id) = start_saving(&home);
    let (sender, changes) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    watcher.watch(&project, RecursiveMode::NonRecursive).unwrap();
    assert_contains!(names(&project).concat(), DRAFT);
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    while project.join(DRAFT).exists() {
        changes.recv_timeout(crate::harness::PATIENCE).unwrap().unwrap();
    }
}
