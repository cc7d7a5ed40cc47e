//! `toolcrib inspect`, and what is said about files that aren't plugins.

use std::fs;

use crate::assert_contains;
use crate::harness::{Home, fixture, patched};

const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
/// A section that defines a `stream`.
const STREAM_TYPE: &[u8] = &[7, 3, 1, 0x66, 0];

/// A component whose one export is an empty interface.
fn exporting(name: &str) -> Vec<u8> {
    let instance = [5, 3, 1, 1, 0];
    let export = [11, name.len() as u8 + 6, 1, 0, name.len() as u8];
    [COMPONENT_HEADER, &instance, &export, name.as_bytes(), &[5, 0, 0]].concat()
}

#[test]
fn it_shows_tools_and_needs_with_a_block_that_works_when_pasted() {
    let mut home = Home::new();
    home.config("a config that isn't read");
    home.write("it's \"${a}\"/my weather.v2.wasm", fs::read(fixture("fetch")).unwrap());
    let shown = home.run(&["inspect", "it's \"${a}\"/my weather.v2.wasm"]).ok();
    assert_contains!(
        shown,
        "Tools:\n  my_weather_v2__send url=… [method=…]",
        "      Keeps this many responses open at once.\n",
        "\nenv = { REGION = \"${REGION}\" }\n",
        "\nhttp = [\"https://api.weather.example\"]\n",
    );
    home.config(shown[shown.find("[plugins.").unwrap()..].replace("# sha256", "sha256"));
    home.env.push(("REGION".into(), "north".into()));
    let listed = home.run(&["list", "--json"]).ok();
    assert_contains!(listed, "my_weather_v2__send", r#""openWorldHint": true"#);
}

#[test]
fn tools_that_wait_for_a_grant_are_shown_with_it() {
    let fs = concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/prebuilt/fs.wasm");
    let shown = Home::new().run(&["inspect", fs]).ok();
    assert_contains!(shown, "fs__cat", "fs__edit", "\nread = [\"FOLDER\"]\nwrite = [\"FOLDER\"]\n");
}

#[test]
fn needs_that_are_only_guessed_from_imports_are_commented_out() {
    let shown = Home::new().run(&["inspect", fixture("plain").to_str().unwrap()]).ok();
    assert_contains!(shown, "plain__read_text path=…", "Left out:", "`paint` is skipped");
    assert_contains!(shown, "\n# read = [\"FOLDER\"]\n", "\n# env = ");
    assert!(!shown.contains("http ="));
}

#[test]
fn a_file_that_is_not_a_plugin_gets_advice_from_inspect_and_from_the_server() {
    let hello = fs::read(fixture("hello")).unwrap();
    let files: [(&[u8], &str); 18] = [
        (b"", "the file is empty"),
        (b"\0as", "cut short"),
        (&hello[..hello.len() / 2], "cut short"),
        (&[COMPONENT_HEADER, &[4, 9], COMPONENT_HEADER].concat(), "cut short"),
        (b"\0asm\x01\0\0\0", "core WebAssembly module, not a component. In Rust, build with"),
        (b"(component)", "`wasm-tools parse`"),
        (b"\n<!DOCTYPE html>", "Download the raw file"),
        (b"version https://git-lfs.github.com/spec/v1", "`git lfs pull`"),
        (b"\x7fELF", "it isn't WebAssembly"),
        (&[COMPONENT_HEADER, STREAM_TYPE].concat(), "it needs WASI 0.3"),
        (COMPONENT_HEADER, "it exports no functions"),
        (&exporting("wasi:cli/run@0.2.0"), "it is a command"),
        (&exporting("wasi:http/incoming-handler@0.2.0"), "it is a web server"),
        (&exporting("toolcrib:plugin/tools@0.1.0"), "doesn't match this toolcrib's contract"),
        (&patched("hello", "@0.1.0", "@0.9.0"), "its `toolcrib:plugin/tools@0.9.0` doesn't match"),
        (&patched("hello", "structured", "structures"), "doesn't match this toolcrib's contract"),
        (&patched("plain", "wasi:config", "acme:config"), "`acme:config/store@0.2.0-draft`, which"),
        (&patched("plain", "store@0.2.0", "store@0.3.0"), "toolcrib runs WASI 0.2"),
    ];
    let home = Home::new();
    for (bytes, advice) in files {
        home.write("odd.wasm", bytes);
        assert_contains!(home.run(&["inspect", "odd.wasm"]).err(), "odd.wasm", advice);
        assert_contains!(home.run(&["call", "--plugin", "odd.wasm", "odd__a"]).err(), advice);
    }
    assert_contains!(home.run(&["inspect", "absent.wasm"]).err(), "can't read");
}
