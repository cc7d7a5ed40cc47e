//! Plugins that were built for the released contract, `toolcrib:plugin@0.1.0`, keep working.
//!
//! The files in `fixtures/released` are never rebuilt.

use std::path::Path;

use crate::assert_contains;
use crate::harness::{Home, json};

pub fn wasm(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released");
    std::fs::read(folder.join(format!("{name}.wasm"))).unwrap()
}

#[test]
fn released_plugins_load_and_answer() {
    let home = Home::new();
    for (name, file) in
        [("probe", "probe"), ("features", "features"), ("plain", "plain"), ("old", "fs")]
    {
        home.write(format!("config/toolcrib/plugins/{name}.wasm"), wasm(file));
    }
    home.config("[plugins.old]\nwrite = ['~/project']");
    home.write("project/a", "old");
    let mut client = home.serve(&[]);
    assert_eq!(client.call("probe__repeat", json!({ "text": "a", "times": 2 })).ok(), "aa");
    assert_contains!(client.tool_names().join(" "), "features__", "plain__");
    assert_contains!(client.result("prompts/list", json!({})), "features__");
    client.call("old__edit", json!({ "path": "a", "old": "old", "new": "new" })).ok();
    assert_eq!(client.call("old__cat", json!({ "path": "a" })).ok(), "new");
    home.run(&["undo", "project/a"]).ok();
    assert_eq!(home.read("project/a"), "old");
}
