//! What no grant and no `reveal` reaches.

use std::fs;
use std::os::unix::fs::symlink;

use super::Project;
use crate::assert_contains;
use crate::harness::{Home, fixture, json};

const ONE_HIDDEN: &str = "[1 entry was hidden from this call, as it may hold secrets.]";
const EVERYTHING: &str = "write = ['~/project', '/']\nreveal = ['*', '/**']";

#[test]
fn the_config_the_cache_and_the_system_are_hidden() {
    let mut project = Project::with(EVERYTHING);
    project.put("../open", "open");
    project.link("sneaky", "../config/toolcrib");
    assert_eq!(project.raw("read ../open; list ../config").ok(), format!("open\n\n{ONE_HIDDEN}"));
    let cache = format!("list {}/toolcrib", project.home.cache.display());
    let scripts = [
        "read ../config/toolcrib/config.toml",
        "read sneaky/config.toml",
        "write ../config/toolcrib/plugins/new.wasm x",
        "mkdir ../config/TOOLCRIB",
        &cache,
        "read /proc/self/environ",
        "stat /sys",
        "read /dev/null",
    ];
    project.refuses(&scripts, "and hidden. No grant changes that");
    assert!(!project.raw("list /").ok().split(' ').any(|name| name == "proc"));
    project.refuses(&["rename ../config ../moved"], "can't be moved");
    let binary = format!("touch {}", env!("CARGO_BIN_EXE_toolcrib"));
    project.refuses(&[&binary], "is toolcrib's code");
}

#[test]
fn a_config_and_a_plugin_inside_a_grant_cannot_be_replaced() {
    let home = Home::new();
    let wasm = home.write("project/build/v1/raw.wasm", fs::read(fixture("raw")).unwrap());
    symlink("build/v1", home.path("project/current")).unwrap();
    fs::hard_link(wasm, home.path("project/twin")).unwrap();
    let config = "[plugins.raw]\nsource = '../current/raw.wasm'\nwrite = ['..']\nreveal = ['*']";
    let config = home.write("project/etc/crib.toml", config);
    fs::hard_link(config, home.path("project/backup")).unwrap();
    home.write("project/mine", "x");
    let mut project = Project { client: home.serve(&["--config", "project/etc/crib.toml"]), home };

    project.refuses(&["read etc/crib.toml", "rename mine etc/crib.toml", "read backup"], "hidden");
    let writes = [
        "write current/raw.wasm x",
        "write twin x",
        "unlink build/v1/raw.wasm",
        "link build/v1/raw.wasm other",
        "rename mine build/v1/raw.wasm",
        "mkdir etc/plugins",
    ];
    project.refuses(&writes, "is toolcrib's code");
    let moves = ["rename etc x", "rename build x", "unlink current", "rename mine current"];
    project.refuses(&moves, "can't be moved");
    assert_eq!(project.bytes("twin"), fs::read(fixture("raw")).unwrap());
    assert_eq!(
        project.raw("write build/v1/beside x; list etc").ok(),
        format!("done\n\n{ONE_HIDDEN}")
    );
}

#[test]
fn a_granted_folder_that_is_swapped_for_a_link_leads_nowhere() {
    let mut project = Project::new();
    project.put("a", "inside");
    assert_eq!(project.cat("a").ok(), "inside");
    project.home.write("elsewhere/a", "secret");
    fs::rename(project.home.path("project"), project.home.path("old")).unwrap();
    symlink("elsewhere", project.home.path("project")).unwrap();
    assert_contains!(project.fs("cat", json!({ "path": "a" })).err(), "None of the granted");
}
