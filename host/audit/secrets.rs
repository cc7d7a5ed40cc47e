//! Keeps the config's secrets out of text that came from a client or a plugin.

use std::cmp::Reverse;

use serde_json::Value;

use crate::numbers;
use crate::text::shorten;

const MASK: &str = "[secret]";
/// Masking a value such as `1` or `on` would garble every line.
const MIN_SECRET_BYTES: usize = 4;
const MAX_CHARACTERS: usize = 16_000;

pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(mut values: Vec<String>) -> Self {
        values.retain(|value| value.len() >= MIN_SECRET_BYTES);
        // One secret may hold another.
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    /// Masks before it shortens, so that no cut leaves a part of a secret.
    pub fn clean_text(&self, text: &str, characters: usize) -> String {
        shorten(&self.mask_text(text), characters).into_owned()
    }

    /// A value that is too long becomes the start of its JSON text.
    pub fn clean(&self, value: &Value) -> Value {
        let masked = self.mask(value);
        let text = masked.to_string();
        let shortened = shorten(&text, MAX_CHARACTERS);
        if shortened == text { masked } else { shortened.into() }
    }

    fn mask(&self, value: &Value) -> Value {
        if let Some(digits) = numbers::marked(value) {
            return self.mask_text(digits).into();
        }
        match value {
            Value::String(text) => self.mask_text(text).into(),
            Value::Number(number) if self.mask_text(&number.to_string()).contains(MASK) => {
                MASK.into()
            }
            Value::Array(items) => items.iter().map(|item| self.mask(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (self.mask_text(key), self.mask(value))).collect()
            }
            _ => value.clone(),
        }
    }

    fn mask_text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| {
            // An error may quote an argument as JSON.
            let quoted = Value::from(secret.as_str()).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            let text = if escaped == secret { text } else { text.replace(escaped, MASK) };
            text.replace(secret, MASK)
        })
    }
}
