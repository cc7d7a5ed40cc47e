//! What the edits come to, as replacements in the file's text with LF endings.

use std::borrow::Cow;
use std::ops::Range;

/// A list of these is in order, and none overlaps another.
pub struct Change<'a> {
    pub range: Range<usize>,
    pub inserted: Cow<'a, str>,
}

/// Leaves out what `old` and `new` share at either end, so that those bytes are never rewritten.
pub fn at<'a>(starts: Vec<usize>, old: &str, new: &'a str) -> Vec<Change<'a>> {
    let prefix = shared_length(old.chars().zip(new.chars()));
    let suffix = shared_length(old[prefix..].chars().rev().zip(new[prefix..].chars().rev()));
    let change = |start| Change {
        range: start + prefix..start + old.len() - suffix,
        inserted: new[prefix..new.len() - suffix].into(),
    };
    starts.into_iter().map(change).collect()
}

fn shared_length(pairs: impl Iterator<Item = (char, char)>) -> usize {
    pairs.take_while(|(a, b)| a == b).map(|(shared, _)| shared.len_utf8()).sum()
}

/// How much longer the text gets.
pub fn growth(changes: &[Change]) -> i64 {
    changes.iter().map(|change| change.inserted.len() as i64 - change.range.len() as i64).sum()
}

/// The part of `text` that is `within`, with the changes made.
pub fn apply(text: &str, within: Range<usize>, changes: &[Change]) -> String {
    let mut changed = String::with_capacity((within.len() as i64 + growth(changes)) as usize);
    let mut copied = within.start;
    for Change { range, inserted } in changes {
        changed.extend([&text[copied..range.start], inserted]);
        copied = range.end;
    }
    changed + &text[copied..within.end]
}

/// The changes to the original that do what `earlier` and then `later` do. `middle` is the text
/// between the two. Changes that meet become one.
pub fn combine<'a>(earlier: Vec<Change<'a>>, middle: &str, later: &[Change]) -> Vec<Change<'a>> {
    let (mut earlier, mut later, mut combined) =
        (earlier.into_iter().peekable(), later, Vec::new());
    // What to add to an offset in the original, for the same place in `middle`.
    let mut shift = 0;
    let in_middle = |change: &Change, shift| change.range.start.strict_add_signed(shift);
    loop {
        let next_later = later.first().map(|change| change.range.start);
        let next_earlier = earlier.peek().map(|change| in_middle(change, shift));
        let Some(start) = next_later.into_iter().chain(next_earlier).min() else { return combined };
        let (original_start, mut end, mut count) = (start.strict_add_signed(-shift), start, 0);
        loop {
            if let Some(change) = earlier.next_if(|change| in_middle(change, shift) <= end) {
                end = end.max(in_middle(&change, shift) + change.inserted.len());
                shift += change.inserted.len() as isize - change.range.len() as isize;
            } else if let Some(change) = later.get(count).filter(|it| it.range.start <= end) {
                (end, count) = (end.max(change.range.end), count + 1);
            } else {
                break;
            }
        }
        let inserted = apply(middle, start..end, &later[..count]).into();
        combined.push(Change { range: original_start..end.strict_add_signed(-shift), inserted });
        later = &later[count..];
    }
}
