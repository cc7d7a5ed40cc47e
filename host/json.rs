//! A look at JSON text before it is parsed.

const MAX_VALUES: usize = 2_000_000;
pub const VALUE_LIMIT: &str = "the limit of 2,000,000 JSON values";
/// What a parsed value takes, however short its text is.
const VALUE_BYTES: usize = 72;

pub fn has_too_many_values<'a>(texts: impl IntoIterator<Item = &'a str> + Clone) -> bool {
    texts.clone().into_iter().map(str::len).sum::<usize>() > MAX_VALUES
        && texts.into_iter().map(count_values).sum::<usize>() > MAX_VALUES
}

/// About how much memory `json` takes once it is parsed.
pub fn parsed_bytes(json: &str) -> usize {
    json.len() + count_values(json) * VALUE_BYTES
}

/// An empty array or object counts as two.
fn count_values(json: &str) -> usize {
    1 + unquoted(json).filter(|(_, byte)| matches!(byte, b',' | b'[' | b'{')).count()
}

/// The bytes outside strings, with their positions.
pub fn unquoted(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut bytes, mut in_string) = (json.bytes().enumerate(), false);
    std::iter::from_fn(move || {
        loop {
            match bytes.next()? {
                (_, b'"') => in_string = !in_string,
                (_, b'\\') => drop(bytes.next()),
                found if !in_string => return Some(found),
                _ => {}
            }
        }
    })
}
