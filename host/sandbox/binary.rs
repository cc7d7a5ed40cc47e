//! A plugin's file before it is compiled: whether it is a whole component, and its custom sections.

use anyhow::{Result, bail, ensure};
use wasmparser::{Parser, Payload};

const CUT_SHORT: &str = "it is cut short or damaged. Copy, download or build it again";

/// Each is empty if it is missing.
#[derive(Default)]
pub struct Sections<'a> {
    pub docs: &'a [u8],
    /// A second component, which the plugin can hand a call over to.
    pub deferred: &'a [u8],
}

/// Fails unless `wasm` is a whole component.
pub fn vet(wasm: &[u8]) -> Result<Sections<'_>> {
    ensure!(Parser::is_component(wasm), "{}", what_else(wasm));
    let (mut depth, mut sections) = (0, Sections::default());
    let (mut has_signed_part, mut is_signed) = (false, false);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload {
            Err(error) => bail!("{CUT_SHORT}: {error}"),
            Ok(Payload::Version { .. }) => depth += 1,
            Ok(Payload::End(_)) => depth -= 1,
            // Between two sections of a part, wasmparser takes the end of the file for the part's.
            Ok(
                Payload::ModuleSection { unchecked_range: part, .. }
                | Payload::ComponentSection { unchecked_range: part, .. },
            ) => ensure!(part.end <= wasm.len(), CUT_SHORT),
            Ok(Payload::CustomSection(section)) => match (depth, section.name()) {
                (1, "package-docs") => sections.docs = section.data(),
                (1, "toolcrib:deferred") => sections.deferred = section.data(),
                (1, "producers") => is_signed = true,
                (2, "producers") => has_signed_part |= is_by_wit_component(section.data()),
                _ => {}
            },
            Ok(_) => {}
        }
    }
    // Cut between two sections, a component is still valid, but has fewer exports. Every toolchain
    // uses wit-component, which signs the parts and then, last of all, the whole.
    ensure!(
        is_signed || !has_signed_part,
        "{CUT_SHORT}: its closing `producers` section is missing"
    );
    Ok(sections)
}

fn is_by_wit_component(producers: &[u8]) -> bool {
    String::from_utf8_lossy(producers).contains("wit-component")
}

fn what_else(bytes: &[u8]) -> &'static str {
    match bytes.trim_ascii_start() {
        _ if Parser::is_core_wasm(bytes) => {
            "it is a core WebAssembly module, not a component. In Rust, build with `--target \
             wasm32-wasip2`. Otherwise, wrap it with `wasm-tools component new` or `jco new`. A \
             module made for Extism or a browser must be ported: start with `toolcrib new`"
        }
        [] => "the file is empty. Copy, download or build it again",
        start if start.len() < 8 && start.starts_with(b"\0") => CUT_SHORT,
        [0, b'a', b's', b'm', ..] => {
            "it is in another version of the component format. Build it again with current tools"
        }
        [b'(', ..] | [b';', b';', ..] => {
            "it is WebAssembly text. Turn it into a binary with `wasm-tools parse`"
        }
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => "it is an archive. Unpack the .wasm from it",
        [b'<', ..] => "it is a web page, not WebAssembly. Download the raw file instead",
        start if start.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer. Fetch the file with `git lfs pull`"
        }
        _ => {
            "it isn't WebAssembly. A plugin is a .wasm component: `toolcrib dev` builds one from \
             its source"
        }
    }
}
