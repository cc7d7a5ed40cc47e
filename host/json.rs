//! A look at JSON text before it is parsed.

/// Parsed, a value takes up to a hundred times the room of its text.
const MAX_VALUES: usize = 2_000_000;
pub const VALUE_LIMIT: &str = "the limit of 2,000,000 JSON values";

/// An empty array or object counts as two.
pub fn has_too_many_values<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_before_a_value = |(_, byte): &(_, u8)| matches!(byte, b',' | b'[' | b'{');
    let values = |json| 1 + unquoted(json).filter(is_before_a_value).count();
    texts.clone().map(str::len).sum::<usize>() > MAX_VALUES
        && texts.map(values).sum::<usize>() > MAX_VALUES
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
