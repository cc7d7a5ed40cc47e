//! What the sandbox refused during one call.

use std::sync::{Arc, Mutex};

const MAX_NOTES: usize = 8;

/// A guest sees only an error code, so the host keeps the cause and the remedy, and adds them to the
/// error if the call fails.
#[derive(Clone, Default)]
pub struct Denials(Arc<Mutex<Notes>>);

#[derive(Default)]
struct Notes {
    kinds: Vec<&'static str>,
    texts: Vec<String>,
}

impl Denials {
    /// `text` may quote the call's arguments. `kind` can't, so the audit log always holds it.
    pub fn note(&self, kind: &'static str, text: impl Into<String>) {
        self.explain(text);
        let kinds = &mut self.0.lock().unwrap().kinds;
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }

    /// For a failure that the sandbox didn't cause, such as a server that is down.
    pub fn explain(&self, text: impl Into<String>) {
        let (text, texts) = (text.into(), &mut self.0.lock().unwrap().texts);
        if !texts.contains(&text) {
            // The last refusals are the likeliest causes of a failure.
            if texts.len() == MAX_NOTES {
                texts.remove(0);
            }
            texts.push(text);
        }
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().kinds.clone()
    }

    pub fn list(&self) -> Vec<String> {
        self.0.lock().unwrap().texts.clone()
    }
}

/// The sentence that tells an operator how to give `plugin` a grant.
pub fn remedy(plugin: &str, line: &str) -> String {
    format!("The operator can add `{line}` under [plugins.{plugin}] in toolcrib's config.")
}
