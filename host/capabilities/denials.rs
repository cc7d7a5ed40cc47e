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
    texts: Vec<Note>,
}

struct Note {
    text: String,
    /// A refused path's last name, and how languages word the error that the guest got.
    clues: Option<(String, &'static [&'static str])>,
}

impl Denials {
    /// `text` may quote the call's arguments. `kind` can't, so the audit log always holds it.
    pub fn note(&self, kind: &'static str, text: impl Into<String>) {
        self.add(Some(kind), Note { text: text.into(), clues: None });
    }

    /// For a path that a wider grant would allow.
    pub fn note_path(
        &self,
        kind: &'static str,
        text: &str,
        path: &str,
        symptoms: &'static [&'static str],
    ) {
        let name = path.rsplit('/').next().unwrap_or(path).to_owned();
        self.add(Some(kind), Note { text: text.to_owned(), clues: Some((name, symptoms)) });
    }

    /// For a failure that the sandbox didn't cause, such as a server that is down.
    pub fn explain(&self, text: impl Into<String>) {
        self.add(None, Note { text: text.into(), clues: None });
    }

    fn add(&self, kind: Option<&'static str>, note: Note) {
        let Notes { kinds, texts } = &mut *self.0.lock().unwrap();
        kinds.extend(kind.filter(|kind| !kinds.contains(kind)));
        texts.retain(|earlier| earlier.text != note.text);
        // The last refusals are the likeliest causes of a failure.
        if texts.len() == MAX_NOTES {
            texts.remove(0);
        }
        texts.push(note);
    }

    /// The notes that explain why a call with these `arguments` failed with `error`.
    ///
    /// Libraries try files such as `.netrc`, and go on without them. So a refused path counts only
    /// if the error names it, or if nothing was refused after it and the error or an argument fits.
    pub fn causes(&self, error: &str, arguments: &[String]) -> Vec<String> {
        let (texts, lower) = (&self.0.lock().unwrap().texts, error.to_lowercase());
        let is_cause = |(position, note): &(usize, &Note)| {
            let Some((name, symptoms)) = &note.clues else { return true };
            let is_named = |text: &str| {
                let is_outside_a_name = |it: char| !it.is_alphanumeric() && it != '_';
                let stands_alone = |(at, _)| {
                    let (before, after) =
                        (text[..at].chars().next_back(), text[at + name.len()..].chars().next());
                    before.into_iter().chain(after).all(is_outside_a_name)
                };
                text.match_indices(name.as_str()).any(stands_alone)
            };
            let fits = || {
                symptoms.iter().any(|it| lower.contains(it))
                    || arguments.iter().any(|it| is_named(it))
            };
            is_named(error) || position + 1 == texts.len() && fits()
        };
        texts.iter().enumerate().filter(is_cause).map(|(_, note)| note.text.clone()).collect()
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().kinds.clone()
    }

    pub fn list(&self) -> Vec<String> {
        self.0.lock().unwrap().texts.iter().map(|note| note.text.clone()).collect()
    }
}

/// The sentence that tells an operator how to give `plugin` a grant.
pub fn remedy(plugin: &str, line: &str) -> String {
    format!("The operator can add `{line}` under [plugins.{plugin}] in toolcrib's config.")
}
