//! JSON numbers that parsing would change.
//!
//! serde_json reads `1.10` as 1.1, and rounds what doesn't fit 64 bits. Before arguments are parsed,
//! each such number becomes a marked string, so that the argument check can give the plugin its
//! digits as a string, or refuse it.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use serde_json::{Number, Value};

/// A noncharacter, which Unicode sets aside for a program's own use.
const MARK: char = '\u{fdd0}';
/// Follows the mark. A user's text may hold any character, but not what this process drew at random.
static SEAL: LazyLock<String> =
    LazyLock::new(|| format!("{:016x}", RandomState::new().hash_one(MARK)));

/// Marks the numbers of a JSON text that wouldn't be written back as they came.
pub fn mark(json: &str) -> Cow<'_, str> {
    let (mut marked, mut copied) = (String::new(), 0);
    // A number in a key's place must stay the mistake that it is.
    let is_value = |token: &Range<usize>| !json[token.end..].trim_ascii_start().starts_with(':');
    for token in number_tokens(json)
        .filter(|token| changes_when_parsed(&json[token.clone()]) && is_value(token))
    {
        marked += &json[copied..token.start];
        marked += &format!("\"{MARK}{}{}\"", *SEAL, &json[token.clone()]);
        copied = token.end;
    }
    if copied == 0 { json.into() } else { (marked + &json[copied..]).into() }
}

/// The digits of a number that [`mark`] marked.
pub fn marked(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK)?.strip_prefix(&*SEAL)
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
