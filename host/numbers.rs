//! JSON numbers that parsing would change.
//!
//! serde_json reads `1.10` as 1.1, and rounds what doesn't fit 64 bits. Before arguments are parsed,
//! each such number becomes a marked string, so that the argument check can give the plugin its
//! digits as a string, or refuse it.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Number, Value};

/// A noncharacter, which Unicode sets aside for a program's own use.
const MARK: &str = "\u{fdd0}";

/// Marks the numbers of a JSON text that wouldn't be written back as they came.
pub fn mark(json: &str) -> Cow<'_, str> {
    let (mut marked, mut copied) = (String::new(), 0);
    for token in number_tokens(json).filter(|token| changes_when_parsed(&json[token.clone()])) {
        marked += &json[copied..token.start];
        marked.extend(["\"", MARK, &json[token.clone()], "\""]);
        copied = token.end;
    }
    if copied == 0 { json.into() } else { (marked + &json[copied..]).into() }
}

/// The digits of a number that [`mark`] marked.
pub fn marked(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK).filter(|digits| is_number(digits))
}

/// The number that `text` spells, unless it would lose digits.
pub fn parse_exactly(text: &str) -> Option<Number> {
    let number: Number = text.parse().ok()?;
    (significant(&number.to_string())? == significant(text)?).then_some(number)
}

/// Whether `text` has a JSON number's form, whatever its size.
pub fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn changes_when_parsed(token: &str) -> bool {
    let short_integer = token.len() < 19 && token.bytes().all(|byte| byte.is_ascii_digit());
    let survives = || token.parse::<Number>().is_ok_and(|number| number.to_string() == token);
    !short_integer && !survives() && is_number(token)
}

/// A decimal's digits without the zeros at either end, and the power of ten of the last.
fn significant(number: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{}{fraction}", whole.trim_start_matches('-'));
    let kept = all.trim_end_matches('0');
    let shift = (all.len() - kept.len()) as i64 - fraction.len() as i64;
    let power =
        if kept.is_empty() { 0 } else { exponent.parse::<i64>().ok()?.checked_add(shift)? };
    Some((kept.trim_start_matches('0').to_owned(), power))
}

fn number_tokens(json: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    crate::json::unquoted(json).filter_map(move |(start, byte)| {
        if start < end || !matches!(byte, b'-' | b'0'..=b'9') {
            return None;
        }
        let in_number = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        end = start + json[start..].bytes().take_while(in_number).count();
        Some(start..end)
    })
}
