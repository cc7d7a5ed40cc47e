//! Keeps the config's secrets out of text that came from a client or a plugin.

use std::cmp::Reverse;

use serde_json::Value;

use crate::numbers;
use crate::text::shorten;

const MASK: &str = "[secret]";
/// Masking a value such as `1` or `on` would garble every line.
const MIN_SECRET_BYTES: usize = 4;
/// An error may quote only the start of a secret. This much of one is still masked.
const MIN_START_CHARACTERS: usize = 16;
const MAX_CHARACTERS: usize = 16_000;

pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(mut values: Vec<String>) -> Self {
        values.retain(|value| value.len() >= MIN_SECRET_BYTES);
        // An error may quote an argument as JSON.
        let quoted = Vec::from_iter(values.iter().map(|value| Value::from(&**value).to_string()));
        values.extend(quoted.iter().map(|quoted| quoted[1..quoted.len() - 1].to_owned()));
        // One secret may hold another.
        values.sort_by_key(|value| (Reverse(value.len()), value.clone()));
        values.dedup();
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
        // Whole secrets go first, since two may start alike.
        let text = self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        self.0.iter().fold(text, |text, secret| mask_starts(&text, secret))
    }
}

/// Masks each start of `secret`, for as far as the text goes on to match it.
fn mask_starts(mut text: &str, secret: &str) -> String {
    let cut = secret.char_indices().nth(MIN_START_CHARACTERS).map_or(secret.len(), |(at, _)| at);
    let (start, rest) = secret.split_at(cut);
    let mut masked = String::new();
    while let Some((before, after)) = text.split_once(start) {
        let matching = after.chars().zip(rest.chars()).take_while(|(found, own)| found == own);
        masked.extend([before, MASK]);
        text = &after[matching.map(|(found, _)| found.len_utf8()).sum()..];
    }
    masked + text
}
