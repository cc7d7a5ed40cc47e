//! A plugin's file before it is compiled: what passes is a component in whole sections, and its doc
//! comments are one of them.

#![no_main]

use toolcrib::parsers::{Docs, binary};

/// Each outermost section's kind and bytes, read without wasmparser.
fn sections(mut rest: &[u8]) -> Vec<(u8, &[u8])> {
    let mut sections = Vec::new();
    while let [kind, after @ ..] = rest {
        let (size, after) = after.split_at(after.iter().position(|byte| *byte < 128).unwrap() + 1);
        let size = size.iter().rev().fold(0, |size, byte| size << 7 | usize::from(byte & 127));
        sections.push((*kind, &after[..size]));
        rest = &after[size..];
    }
    sections
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match binary::vet(bytes) {
        Ok(binary::Sections { docs, .. }) => {
            let section = [b"package-docs", docs].concat();
            let holds_docs = |(kind, bytes): &(u8, &[u8])| *kind == 0 && bytes.ends_with(&section);
            assert!(sections(&bytes[8..]).iter().any(holds_docs) || docs.is_empty());
        }
        Err(error) => assert!(error.to_string().len() < 500, "{error}"),
    }
    let docs = Docs::parse(bytes);
    for interface in [None, Some("i")] {
        docs.function(interface, "f");
        docs.named_type(interface, "t");
    }
});
