//! Several servers, and other programs, on one folder at once.

use std::fs::{self, File};
use std::io::Write;
use std::time::Instant;

use super::Project;
use crate::assert_contains;
use crate::harness::{Client, Era, PATIENCE, ToolResult, Value, json};

impl Project {
    /// Another server on the same folder. It shares no state folder, as one in a container doesn't.
    fn second_server(&self) -> Client {
        let mut command = self.home.command(&[]);
        command.env("XDG_STATE_HOME", self.home.path("other-state"));
        Client::spawn(command).open(Era::Old, json!({}))
    }

    /// Sends every server its calls without waiting for any, and gives the results by call.
    pub(super) fn race(
        &mut self,
        count: usize,
        tool: &str,
        arguments: impl Fn(usize, usize) -> Value,
    ) -> Vec<[ToolResult; 2]> {
        let mut servers = [&mut self.second_server(), &mut self.client];
        // Both must have their code loaded, or the first would be done before the second began.
        for server in &mut servers {
            server.call("fs__ls", json!({})).ok();
            server.call("raw__run", json!({ "steps": [] })).ok();
        }
        let send =
            |call| [0, 1].map(|server| servers[server].start_call(tool, arguments(server, call)));
        let ids: Vec<_> = (0..count).map(send).collect();
        ids.into_iter()
            .map(|ids| [0, 1].map(|server| servers[server].finish_call(ids[server])))
            .collect()
    }

    /// Runs `script` up to its `await go`, then `meanwhile`, then the rest.
    fn interrupt(&mut self, script: &str, meanwhile: impl FnOnce(&mut Self)) -> ToolResult {
        let id = self.start_raw(script);
        self.client.wait_for_log("waiting");
        meanwhile(self);
        self.put("go", "");
        let result = self.client.finish_call(id);
        fs::remove_file(self.path("go")).unwrap();
        result
    }
}

fn succeeded(result: &ToolResult) -> bool {
    result.0["isError"] == false
}

#[test]
fn every_edit_of_two_servers_lands_also_through_two_hard_links() {
    for names in [["a", "a"], ["a", "twin"]] {
        let mut project = Project::new();
        let lines = |word| (0..200).map(|n| format!("<{word} {n}>\n")).collect::<String>();
        let file = project.put("a", lines("old"));
        if names[1] == "twin" {
            fs::hard_link(file, project.path("twin")).unwrap();
        }
        let edit = |server: usize, call| {
            let n = 2 * call + server;
            json!({ "path": names[server], "old": format!("<old {n}>"), "new": format!("<new {n}>") })
        };
        project.race(100, "fs__edit", edit).iter().flatten().for_each(|result| drop(result.ok()));
        assert_eq!(project.bytes("a"), lines("new").as_bytes());
        assert!(project.names(".").iter().all(|name| names.contains(&&**name)));
    }
}

#[test]
fn any_plugin_counts_rightly_from_two_servers() {
    let mut project = Project::new();
    let results = project.race(50, "raw__increment", |_, _| json!({ "path": "count" }));
    let mut counts: Vec<u32> =
        results.iter().flatten().map(|it| it.ok().parse().unwrap()).collect();
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=100));
    assert_eq!(project.bytes("count"), b"100");
}

#[test]
fn one_of_two_servers_creates_a_file_and_the_other_is_told() {
    let mut project = Project::new();
    // Every other file needs a new folder too.
    let path = |call: usize| format!("{}/{call}", if call.is_multiple_of(2) { 0 } else { call });
    let write = |server: usize, call| json!({ "path": path(call), "content": server.to_string() });
    for (call, results) in project.race(150, "fs__write", write).iter().enumerate() {
        let winner = results.iter().position(succeeded).unwrap();
        assert_contains!(results[1 - winner].err(), "already exists");
        assert_eq!(project.bytes(&path(call)), winner.to_string().as_bytes());
    }
}

#[test]
fn one_of_two_moves_to_one_path_is_refused() {
    let mut project = Project::new();
    let source = |server, call| format!("{server}-{call}");
    (0..600).for_each(|n| drop(project.put(source(n % 2, n / 2), source(n % 2, n / 2))));
    let rename = |server, call| json!({ "from": source(server, call), "to": call.to_string() });
    for (call, results) in project.race(300, "fs__move", rename).iter().enumerate() {
        let winner = results.iter().position(succeeded).unwrap();
        assert_contains!(results[1 - winner].err(), "already exists");
        assert_eq!(project.bytes(&call.to_string()), source(winner, call).as_bytes());
        assert!(project.path(source(1 - winner, call)).exists());
    }
}

#[test]
fn another_programs_save_during_a_call_is_never_overwritten() {
    let mut project = Project::new();
    let in_place: fn(&mut Project) = |project| drop(project.put("a", "theirs"));
    let by_rename: fn(&mut Project) =
        |project| fs::rename(project.put("a.new", "theirs"), project.path("a")).unwrap();
    let changes =
        ["write a mine", "write b mine; rename b a", "write-at a 0", "resize a 1", "unlink a"];
    for (save, change) in [in_place, by_rename].into_iter().flat_map(|it| changes.map(|c| (it, c)))
    {
        project.put("a", "before");
        let refusal = project.interrupt(&format!("read a; await go; {change}"), save).err();
        assert_contains!(refusal, "Another program changed");
        assert_eq!(project.bytes("a"), b"theirs", "{change}");
    }
}

#[test]
fn a_file_that_appears_during_a_call_is_never_replaced() {
    let mut project = Project::new();
    for (look, path, change) in [
        ("stat", "a", "write a x"),
        ("stat", "b", "write x x; rename x b"),
        ("stat", "c/d", "write c/d x"),
        // libc's `stat` begins with this.
        ("hash", "e", "write e x"),
    ] {
        let steps = format!("{look} {path}; await go; {change}");
        let steps: Vec<Vec<_>> = steps.split("; ").map(|step| step.split(' ').collect()).collect();
        let id =
            project.client.start_call("raw__run", json!({ "steps": steps, "keep_going": true }));
        project.client.wait_for_log("waiting");
        project.put(path, "theirs");
        project.put("go", "");
        assert!(project.client.finish_call(id).ok().ends_with("exist"));
        assert_eq!(project.bytes(path), b"theirs");
        fs::remove_file(project.path("go")).unwrap();
    }
}

#[test]
fn overwriting_an_unread_save_is_reported_and_can_be_undone() {
    let mut project = Project::new();
    // File times can lag behind the clock, so it saves until they have moved on.
    let save = |project: &mut Project| {
        let now = std::time::SystemTime::now();
        while project.put("a", "theirs").metadata().unwrap().modified().unwrap() < now {}
    };
    assert_contains!(
        project.interrupt("await go; write a mine", save).ok(),
        "saved by something else"
    );
    project.home.run(&["undo", "project/a"]).ok();
    assert_eq!(project.bytes("a"), b"theirs");
}

#[test]
fn an_editor_that_keeps_saving_loses_nothing_to_edits() {
    let mut project = Project::new();
    let filler = "filler\n".repeat(100_000);
    for round in 0..20 {
        project.put("a", format!("{filler}old"));
        let theirs = project.put("a.new", format!("theirs\n{filler}old"));
        let id = project
            .client
            .start_call("fs__edit", json!({ "path": "a", "old": "old", "new": "new" }));
        // The editor saves at a different point of the edit each round.
        (0..round).for_each(|_| drop(project.client.result("ping", json!({}))));
        fs::rename(theirs, project.path("a")).unwrap();
        project.client.finish_call(id);
        assert!(project.bytes("a").starts_with(b"theirs"), "round {round}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_that_is_held_open_keeps_its_later_lines() {
    let mut project = Project::new();
    let mut log = File::options().append(true).open(project.put("log", "old\n")).unwrap();
    let edit = json!({ "path": "log", "old": "old", "new": "new" });
    assert_contains!(project.fs("edit", edit.clone()).err(), "open for writing");
    project.refuses(&["write log x", "unlink log"], "open for writing");
    project.raw("append log plugin\n").ok();
    log.write_all(b"later\n").unwrap();
    drop(log);
    project.fs("edit", edit).ok();
    assert_eq!(project.bytes("log"), b"new\nplugin\nlater\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_line_that_is_appended_while_a_file_is_written_in_place_is_kept() {
    use std::os::unix::fs::FileExt;

    // With a reader, the host can't keep other programs out while it writes.
    for has_reader in [false, true] {
        let mut project = Project::new();
        let path = project.put("a", format!("old\n{}", "filler\n".repeat(1_000_000)));
        fs::hard_link(&path, project.path("twin")).unwrap();
        let (reader, length) =
            (has_reader.then(|| File::open(&path).unwrap()), path.metadata().unwrap().len());
        let id = project
            .client
            .start_call("fs__edit", json!({ "path": "a", "old": "old", "new": "newer" }));
        let (started, mut first) = (Instant::now(), [b'o']);
        while path.metadata().unwrap().len() == length && first == [b'o'] {
            reader.iter().for_each(|reader| reader.read_exact_at(&mut first, 0).unwrap());
            assert!(started.elapsed() < PATIENCE);
        }
        File::options().append(true).open(&path).unwrap().write_all(b"later\n").unwrap();
        project.client.finish_call(id).ok();
        let saved = project.bytes("twin");
        assert!(saved.starts_with(b"newer\n") && saved.ends_with(b"filler\nlater\n"));
    }
}

#[test]
fn a_slow_call_holds_up_only_its_own_files() {
    let mut project = Project::new();
    project.put("a", "old");
    let mut queued = 0;
    let slow = project.interrupt("read a; await go; write a slow", |project| {
        queued = project.start_raw("read a");
        project.raw("write b quick").ok();
    });
    slow.ok();
    assert_eq!(project.client.finish_call(queued).ok(), "slow");
}

#[test]
fn two_calls_that_need_each_others_files_both_end() {
    let mut project = Project::new();
    let ids = [("a", "b"), ("b", "a")].map(|(first, second)| {
        project.put(first, first);
        let id = project.start_raw(&format!("read {first}; await go; read {second}"));
        project.client.wait_for_log("waiting");
        id
    });
    project.put("go", "");
    assert_eq!(ids.map(|id| project.client.finish_call(id).ok()), ["a\ndone\nb", "b\ndone\na"]);
}

#[test]
fn a_lock_dies_with_its_process() {
    let mut project = Project::new();
    project.put("a", "old");
    let mut other = project.second_server();
    project.start_raw("read a; await never");
    project.client.wait_for_log("waiting");
    let id = other.start_call("fs__edit", json!({ "path": "a", "old": "old", "new": "new" }));
    project.client.child.kill().unwrap();
    other.finish_call(id).ok();
    assert_eq!((project.bytes("a"), project.names(".")), (b"new".into(), vec!["a".into()]));
}

#[test]
fn a_call_that_fails_or_times_out_says_what_it_had_changed() {
    let mut project = Project::with("write = ['~/project']\ntimeout = '2s'");
    project.put("a", "old");
    project.put("b", "old");
    let [a, b, c] = ["a", "b", "c"].map(|name| project.path(name).display().to_string());
    let stopped =
        project.raw("write a new; unlink b; write c new; write d x; unlink d; await never");
    assert_contains!(stopped.err(), "timed out", format!("changed {a}, removed {b}, created {c}."));
    assert_contains!(project.raw("write a newer; read absent").err(), format!("had changed {a}."));
}

#[test]
fn a_call_that_times_out_waiting_for_a_file_says_so_and_never_lands() {
    let mut project = Project::new();
    project.put("a", "old");
    project.home.write("hasty.toml", "[plugins.fs]\nwrite = ['project']\ntimeout = '2s'");
    let mut hasty = project.home.serve(&["--config", "hasty.toml"]);
    let holder = project.interrupt("read a; await go", |_| {
        let edit = hasty.call("fs__edit", json!({ "path": "a", "old": "old", "new": "new" }));
        assert_contains!(edit.err(), "timed out", "waiting for");
    });
    holder.ok();
    // This one queues behind whatever is left of the first.
    hasty.call("fs__edit", json!({ "path": "a", "old": "old", "new": "x", "dry_run": true })).ok();
}

#[test]
fn an_edit_lands_exactly_when_it_says_so_whatever_its_deadline() {
    let mut project = Project::new();
    let filler = "filler\n".repeat(50_000);
    for milliseconds in [1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45, 70, 100, 20_000] {
        project
            .home
            .config(format!("[plugins.fs]\nwrite = ['~/project']\ntimeout = '{milliseconds}ms'"));
        let path = format!("{milliseconds}");
        project.put(&path, format!("{filler}old"));
        let result = project.fs("edit", json!({ "path": path, "old": "old", "new": "new" }));
        let claims_a_change = succeeded(&result) || result.text().contains("had changed");
        // A patient call gets the file only once the first has let go of it.
        let arguments = json!({ "path": path, "old": "new", "new": "x", "dry_run": true });
        project.home.config("[plugins.fs]\nwrite = ['~/project']");
        assert_eq!(succeeded(&project.fs("edit", arguments)), claims_a_change, "{}", result.0);
    }
}
