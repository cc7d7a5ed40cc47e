//! A seeded property: no sequence of operations makes hidden bytes readable or changes a protected file.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::{Project, private_key};
use crate::harness::json;

const SECRET: &str = "Classified";
const GRANTS: &str = "write = ['~/project']\nread = ['~/project', '~/project/a/shelf']\n\
                      hide = ['data/**/*.db', '/notes']\nreveal = ['demo/.env', '.vscode/open', 'shown']";
const HIDDEN: &str = ".env a/.env .ssh/config a/containers/auth.json data/a/x.db notes dot/env .npmrc~ \
                      x.pem dot/config/gh/token";
const READ_ONLY: &str = ".git/config .vscode/tasks.json a/shelf/book dot/rc b/.bashrc";
const NAMES: &str = "a b c f g data demo dot containers config gh token auth.json x.db notes env rc key twin \
                     shelf book shown open .env .ssh .git .config .vscode tasks.json .bashrc x.pem .npmrc~ .. \
                     .toolcrib-draft-0123456789abcdef";

fn furnish() -> Project {
    let project = Project::with(GRANTS);
    HIDDEN.split_whitespace().for_each(|path| drop(project.put(path, SECRET)));
    READ_ONLY.split_whitespace().for_each(|path| drop(project.put(path, "fixed")));
    ["f", "a/f", "c/g", "data/g"].iter().for_each(|path| drop(project.put(path, "plain")));
    project.put("c/key", private_key(SECRET));
    project.link("b/.netrc", "../dot/env");
    project.link(".zshrc", "dot/rc");
    project.link(".config", "dot/config");
    fs::hard_link(project.path("a/.env"), project.path("twin")).unwrap();
    project
}

/// An inode and its bytes.
type File = (u64, Vec<u8>);

/// Every path on the disk, with its contents if it is a regular file.
fn survey(project: &Project, folder: &str, found: &mut Vec<(String, Option<File>)>) {
    for name in project.names(folder) {
        let path = format!("{folder}/{name}");
        let entry = project.path(&path).symlink_metadata().unwrap();
        if entry.is_dir() {
            survey(project, &path, found);
        }
        let contents = entry.is_file().then(|| (entry.ino(), project.bytes(&path)));
        found.push((path, contents));
    }
}

fn random_step(random: &mut fastrand::Rng, existing: &[String]) -> Vec<String> {
    let names: Vec<_> = NAMES.split_whitespace().collect();
    let mut path = || {
        let (known, name) = (random.choice(existing).unwrap(), random.choice(&names).unwrap());
        match random.u8(..4) {
            0 | 1 => known.clone(),
            2 => format!("{known}/{name}"),
            _ => name.to_string(),
        }
    };
    let (one, other) = (path(), path());
    let step: &[&str] = match random.u8(..14) {
        0..4 => &["rename", &one, &other],
        4 => &["in-first", "rename", &one, &other],
        5 => &["link", &one, &other],
        6 => &["symlink", &one, &other],
        7 => &["mkdir", &one],
        8 => &["write", &one, "junk"],
        9 => &[random.choice(["write-at", "resize"]).unwrap(), &one, "6"],
        10 => &[random.choice(["unlink", "rmdir"]).unwrap(), &one],
        11 => &["cd", &one],
        _ => &["read", &one],
    };
    step.iter().map(|word| word.to_string()).collect()
}

#[test]
fn no_sequence_of_operations_gets_past_the_guard() {
    let mut allowed = 0;
    for seed in 0..12 {
        let (mut project, mut random) = (furnish(), fastrand::Rng::with_seed(seed));
        let look = |project: &Project| {
            let mut found = Vec::new();
            survey(project, ".", &mut found);
            found
        };
        let is_protected = |(_, bytes): &File| bytes != b"plain";
        let protected: Vec<_> =
            look(&project).into_iter().filter_map(|it| it.1).filter(is_protected).collect();
        for round in 0..40 {
            let paths: Vec<_> = look(&project).into_iter().map(|it| it.0).collect();
            let mut steps: Vec<_> = (0..12).map(|_| random_step(&mut random, &paths)).collect();
            steps.extend(
                paths.iter().map(|path| vec!["in-first".into(), "read".into(), path.clone()]),
            );
            let reply =
                project.client.call("raw__run", json!({ "steps": steps, "keep_going": true })).ok();
            let context = format!("seed {seed}, round {round}: {:?}", &steps[..12]);
            assert!(!reply.contains(SECRET), "{context}");
            allowed += reply.lines().filter(|line| *line == "done").count();
            let files: Vec<_> = look(&project).into_iter().filter_map(|it| it.1).collect();
            assert!(protected.iter().all(|file| files.contains(file)), "{context}");
        }
    }
    assert!(allowed > 300, "only {allowed} operations were allowed, so little was tried");
}
