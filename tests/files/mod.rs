//! The file guard, through raw WASI calls, and the `fs` tools.

mod append;
mod cat;
mod documents;
mod edit;
mod edits;
mod grants;
mod guard;
mod gzip;
mod hostile;
mod logs;
mod names;
mod own_files;
mod paging;
mod properties;
mod races;
mod search;
mod secrets;
mod trees;
mod undo;
mod write;

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Client, Home, ToolResult, Value, json};

/// A server whose `fs` and `raw` plugins have the same grants, around the folder `~/project`.
struct Project {
    client: Client,
    home: Home,
}

impl Project {
    fn new() -> Self {
        Self::with(r#"write = ["~/project"]"#)
    }

    fn with(grants: &str) -> Self {
        Self::in_home(Home::new(), grants)
    }

    fn in_home(home: Home, grants: &str) -> Self {
        fs::create_dir_all(home.path("project")).unwrap();
        home.install("raw", "raw");
        home.config(format!("[plugins.fs]\n{grants}\n[plugins.raw]\n{grants}\n"));
        Self { client: home.serve(&[]), home }
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home.path("project").join(relative)
    }

    fn put(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        self.home.write(self.path(relative), contents)
    }

    fn link(&self, relative: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(relative)).unwrap();
    }

    fn bytes(&self, relative: &str) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    /// What is really in a folder.
    fn names(&self, relative: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(relative)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    #[track_caller]
    fn fs(&mut self, tool: &str, arguments: Value) -> ToolResult {
        self.client.call(&format!("fs__{tool}"), arguments)
    }

    #[track_caller]
    fn cat(&mut self, path: impl AsRef<Path>) -> ToolResult {
        self.fs("cat", json!({ "path": path.as_ref() }))
    }

    /// Runs raw WASI calls, written as `rename a b; read b`.
    #[track_caller]
    fn raw(&mut self, script: &str) -> ToolResult {
        let id = self.start_raw(script);
        self.client.finish_call(id)
    }

    fn start_raw(&mut self, script: &str) -> u64 {
        let steps: Vec<Vec<_>> = script.split("; ").map(|step| step.split(' ').collect()).collect();
        self.client.start_call("raw__run", json!({ "steps": steps }))
    }

    /// Asserts that the guard, and not the disk, refuses each script.
    #[track_caller]
    fn refuses(&mut self, scripts: &[&str], cause: &str) {
        for script in scripts {
            crate::assert_contains!(self.raw(script).err(), cause);
        }
    }

    /// The lines of every page of a listing, without its notes.
    #[track_caller]
    fn all_pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut lines = Vec::new();
        loop {
            let page = self.fs(tool, arguments.clone()).ok();
            assert_fits_every_client(&page);
            lines.extend(page.lines().filter(|line| !line.starts_with('[')).map(str::to_owned));
            let Some(cursor) = cursor_in(&page) else { return lines };
            arguments["cursor"] = cursor.into();
        }
    }

    /// The text of each page that `cat` gives, following its cursors.
    #[track_caller]
    fn cat_pages(&mut self, mut arguments: Value) -> Vec<String> {
        let mut pages = Vec::new();
        loop {
            let page = self.fs("cat", arguments.clone()).ok();
            assert_fits_every_client(&page);
            let Some((text, note)) = page.rsplit_once("\n[Stopped ") else {
                pages.push(page);
                return pages;
            };
            pages.push(text.to_owned());
            arguments = json!({ "path": arguments["path"], "cursor": note.split('"').nth(1) });
        }
    }
}

/// The cursor that leads on from `page`.
fn cursor_in(page: &str) -> Option<&str> {
    page.rsplit_once("pass cursor=\"")?.1.split('"').next()
}

/// Codex and Gemini CLI cut a reply at 40,000 bytes of JSON, and opencode at 2,000 lines.
#[track_caller]
fn assert_fits_every_client(page: &str) {
    assert!(json!(page).to_string().len() < 39_000 && page.lines().count() < 2000);
}

/// Text in the shape of a key, with `word` in its body.
fn private_key(word: &str) -> String {
    let (label, line) = ("OPENSSH PRIVATE KEY-----", format!("{word}0123456789").repeat(4));
    format!("-----BEGIN {label}\n{line}\n{line}\n-----END {label}\n")
}

fn utf16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn utf16be(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

/// 日本語
const SHIFT_JIS: &[u8] = b"\x93\xfa\x96\x7b\x8c\xea";
