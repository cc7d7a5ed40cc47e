//! Cranelift's cache of single functions, for plugins that carry an interpreter.
//!
//! An edit to a Python or JavaScript plugin changes its data, but hardly any of its code. So the
//! compiled functions are kept in one entry for each interpreter. Cranelift names each function by a
//! SHA-256 digest of its input, so plugins can share the entry.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Mutex;

use serde_bytes::{ByteBuf, Bytes};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

/// With less code than this, compiling is quick, and caching each function would only slow it.
const MIN_CODE_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub struct Functions {
    known: HashMap<ByteBuf, ByteBuf>,
    fresh: Mutex<Vec<(ByteBuf, ByteBuf)>>,
}

/// A digest of the component's largest block of code, if that is large.
pub fn interpreter(wasm: &[u8]) -> Option<String> {
    let sections = Parser::new(0).parse_all(wasm).map_while(Result::ok);
    let code = sections.filter_map(|section| match section {
        Payload::CodeSectionStart { range, .. } => wasm.get(range),
        _ => None,
    });
    let largest = code.max_by_key(|code| code.len()).filter(|code| code.len() >= MIN_CODE_BYTES)?;
    Some(hex::encode(Sha256::digest(largest)))
}

impl Functions {
    pub fn from_entry(entry: &[u8]) -> Self {
        let known = postcard::from_bytes::<Vec<_>>(entry).into_iter().flatten().collect();
        Self { known, fresh: Mutex::default() }
    }

    /// The entry for the first plugin of its interpreter. Later ones add too little to write it again.
    pub fn new_entry(&self) -> Option<Vec<u8>> {
        let fresh = self.fresh.lock().unwrap();
        self.known.is_empty().then(|| postcard::to_allocvec(&*fresh).ok())?
    }
}

impl wasmtime::CacheStore for Functions {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.known.get(Bytes::new(key)).map(|code| code[..].into())
    }

    fn insert(&self, key: &[u8], value: Vec<u8>) -> bool {
        self.fresh.lock().unwrap().push((ByteBuf::from(key), value.into()));
        true
    }
}
