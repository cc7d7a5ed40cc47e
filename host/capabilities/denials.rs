//! What the sandbox refused during one call.

use std::sync::{Arc, Mutex};

const MAX_NOTES: usize = 8;

/// A guest sees only an error code, so the host keeps the cause and the remedy, and adds them to the
/// error if the call fails.
#[derive(Clone, Default)]
pub struct Denials(Arc<Mutex<Vec<String>>>);

impl Denials {
    pub fn note(&self, text: impl Into<String>) {
        let (text, mut notes) = (text.into(), self.0.lock().unwrap());
        if !notes.contains(&text) {
            // The last refusals are the likeliest causes of a failure.
            if notes.len() == MAX_NOTES {
                notes.remove(0);
            }
            notes.push(text);
        }
    }

    pub fn list(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// The sentence that tells an operator how to give `plugin` a grant.
pub fn remedy(plugin: &str, line: &str) -> String {
    format!("The operator can add `{line}` under [plugins.{plugin}] in toolcrib's config.")
}
