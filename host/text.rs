//! Pieces of messages for people and models.

use std::borrow::Cow;

use icu_properties::props::{BinaryProperty, DefaultIgnorableCodePoint};

/// The candidate that `wrong` was most likely meant to be.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = shorten(wrong, 100).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // Models often leave out the plugin's prefix.
        let bare = candidate.split_once("__").map_or(&*candidate, |(_, name)| name);
        let similar = |name| strsim::normalized_damerau_levenshtein(&wrong, name);
        let abbreviated = wrong.len() > 2 && bare.starts_with(&wrong) || wrong.starts_with(bare);
        similar(&candidate).max(similar(bare)).max(if abbreviated { 0.6 } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 >= 0.5).then_some(best.1)
}

/// A sentence to append, with its leading space, or nothing when no candidate is near.
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(wrong, candidates).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

pub fn shorten(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Escapes the characters that could hide or reorder text on a screen. Lines and tabs stay.
pub fn visible(text: &str) -> String {
    escape(text, |character| character.escape_unicode().to_string())
}

/// Like `visible`, for text that must not start a line of its own.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', "\\n")
}

/// Like `visible`, for a message whose later lines must not pass for other messages.
pub fn indented(text: &str) -> String {
    visible(text.trim_end_matches('\n')).replace('\n', "\n    ")
}

/// Like `visible`, with JSON's own escapes, so that it parses to the same value.
pub fn visible_json(json: &str) -> String {
    escape(json, |character| {
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
    })
}

fn escape(text: &str, spell: fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_visible(character) { shown.push(character) } else { shown += &spell(character) }
    }
    shown
}

fn is_visible(character: char) -> bool {
    match character {
        '\n' | '\t' | ' '..='~' => true,
        _ if DefaultIgnorableCodePoint::for_char(character) => false,
        // After a letter, Rust's escaping spares combining marks.
        _ => format!("a{character}").escape_debug().count() == 2,
    }
}
