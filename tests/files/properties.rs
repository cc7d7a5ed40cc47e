//! Seeded random tests of the two promises that matter most.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::{Project, utf16be, utf16le};
use crate::harness::json;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Every file beneath `folder`, with its bytes.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match path.symlink_metadata().unwrap().is_dir() {
        true => snapshot(&path).into_iter().chain([(path, Vec::new())]).collect(),
        false => BTreeMap::from([(path.clone(), fs::read(&path).unwrap_or_default())]),
    };
    entries.flat_map(contents).collect()
}

#[test]
fn no_path_reaches_a_byte_outside_the_grant_or_hidden_in_it() {
    const NAMES: &[&str] = &[
        "..", "..", ".", "", "a", "a", "b", "f", "f", "up", "out", "abs", "key", "project",
        "project2", ".env", ".ENV", ".config", "gh",
    ];
    const CALLS: &[&str] = &[
        "read", "read", "read", "list", "write", "mkdir", "rename", "rename", "link", "symlink",
        "unlink", "rmdir", "truncate", "cd",
    ];
    let mut project = Project::new();
    let outside = project.home.path("project2");
    // The undo store will be made here.
    project.home.write(".local/state/other", "");
    let mut reads_inside = 0;
    for seed in 0..40 {
        fs::remove_dir_all(project.path("")).unwrap();
        for path in [".env", "a/.env", ".config/gh/f", "../project2/f", "../project2/a/SECRET"] {
            project.put(path, "SECRET");
        }
        for path in ["f", "a/f", "a/b/f"] {
            project.put(path, "plain");
        }
        project.link("a/up", "..");
        project.link("a/b/out", "../../../project2");
        project.link("abs", &outside);
        project.link("key", "a/.env");
        let before = (snapshot(&outside), project.names(".."));

        let rng = &mut Rng::with_seed(seed);
        let path = |rng: &mut Rng| {
            let names: Vec<_> = (0..rng.usize(1..4)).map(|_| pick(rng, NAMES)).collect();
            // Absolute paths stay in the scratch home, in case the guard is broken.
            let home = outside.parent().unwrap().to_str().unwrap();
            format!("{}/{}", pick(rng, &[".", ".", ".", "a", home]), names.join("/"))
        };
        let step = |_| match pick(rng, CALLS) {
            "write" => json!(["write", path(rng), "plain"]),
            call @ ("rename" | "link" | "symlink") => json!([call, path(rng), path(rng)]),
            call => json!([call, path(rng)]),
        };
        let steps: Vec<_> = (0..500).map(step).collect();
        let seen = project.client.call("raw__run", json!({ "steps": steps, "keep_going": true }));
        let seen = seen.ok();
        assert!(!seen.contains("SECRET") && !seen.to_lowercase().contains(".env"), "seed {seed}");
        assert!((snapshot(&outside), project.names("..")) == before, "seed {seed}");
        reads_inside += seen.matches("plain").count();
    }
    assert!(reads_inside > 40, "only {reads_inside} reads succeeded");
}

#[test]
fn an_edit_changes_nothing_but_its_match() {
    const PIECES: &[&str] = &["a", "b ", "é", "語", "😀", "\t", "\n", "\r\n", "\u{a0a}", "\rx"];
    let mut project = Project::new();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = |most| (0..rng.usize(..most)).map(|_| pick(rng, PIECES)).collect::<String>();
        let (old, new) = (format!("<{}>", text(6)), text(6));
        let (before, after) = (text(400), text(400));
        let store = match seed % 4 {
            0 => |text: &str| text.into(),
            1 => |text: &str| format!("\u{feff}{text}").into_bytes(),
            2 => |text: &str| utf16le(&format!("\u{feff}{text}")),
            _ => |text: &str| utf16be(&format!("\u{feff}{text}")),
        };
        project.put("a", store(&format!("{before}{old}{after}")));
        let lf = |text: &str| text.replace("\r\n", "\n");
        project.fs("edit", json!({ "path": "a", "old": lf(&old), "new": new })).ok();

        let edited = project.bytes("a");
        let suffix = &store(&after)[store("").len()..];
        assert!(edited.starts_with(&store(&before)) && edited.ends_with(suffix), "seed {seed}");
        assert_eq!(project.cat("a").ok(), lf(&format!("{before}{new}{after}")), "seed {seed}");
    }
}
