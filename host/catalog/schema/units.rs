//! Numbers that a model wrote with their unit, such as `memory_gb: "40GB"`.
//!
//! A unit is dropped only if it is the one that the argument is in. None is ever converted.

use serde_json::Value;

/// In a schema, more ways to write the argument's unit. Clients never see it.
pub const KEYWORD: &str = "x-units";

/// The spellings on one line mean the same.
const SPELLINGS: [&[&str]; 9] = [
    &["kb", "kilobyte"],
    &["mb", "megabyte"],
    &["gb", "gigabyte"],
    &["tb", "terabyte"],
    &["ms", "millisecond"],
    &["s", "sec", "second"],
    &["min", "minute"],
    &["h", "hr", "hour"],
    &["%", "percent"],
];

/// The number in `text`, if the rest is the unit that `name` ends in, or one that a schema lists.
pub fn without_unit<'a>(text: &'a str, name: &str, schemas: &[&Value]) -> Option<&'a str> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | '.' | '-'))?);
    let unit = unit.trim_start();
    let listed = schemas.iter().filter_map(|schema| schema[KEYWORD].as_array()).flatten();
    let is_listed = listed.filter_map(Value::as_str).any(|it| it.eq_ignore_ascii_case(unit));
    (crate::numbers::is_number(number) && (is_listed || is_named(unit, name))).then_some(number)
}

fn is_named(unit: &str, name: &str) -> bool {
    // `Gb` is bits, and `GB` bytes.
    let is_bits = unit.ends_with('b') && unit.starts_with(char::is_uppercase);
    let (unit, word) = (singular(unit), singular(last_word(name)));
    let on_one_line = |line: &&[&str]| line.contains(&&*unit) && line.contains(&&*word);
    // In `temperature_min`, that is the minimum. In a short unit, such as mW, the case may matter.
    !is_bits
        && word != "min"
        && (SPELLINGS.iter().any(on_one_line) || unit == word && word.len() > 2)
}

/// Of `timeout_ms` or `timeoutMs`.
fn last_word(name: &str) -> &str {
    let name = name.rsplit(['_', '-']).next().unwrap_or(name);
    let hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    name.as_bytes().windows(2).rposition(hump).map_or(name, |at| &name[at + 1..])
}

/// In lower case. `ms` is no plural.
fn singular(word: &str) -> String {
    let word = word.to_ascii_lowercase();
    word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(&word).to_owned()
}
