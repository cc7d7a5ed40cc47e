//! How much one reply may hold, and listings that stop there.

use std::borrow::Cow;
use std::fmt::Display;

pub const MAX_BYTES: usize = 50_000;
/// In quarters of a token. Clients refuse replies of 25,000 tokens.
pub const MAX_COST: usize = 4 * 22_000;
/// The most of one line that a listing shows.
const CLIP_BYTES: usize = 300;

/// An estimate of tokens, in quarters: prose is cheap, and digits, symbols and base64 are not.
pub fn cost(text: &str) -> usize {
    let is_dear = |byte: &u8| u8::from(!byte.is_ascii_lowercase() && *byte != b' ');
    // Sums that fit a byte are vectorized.
    let dear = text.as_bytes().chunks(128).map(|chunk| chunk.iter().map(is_dear).sum::<u8>());
    text.len() + 2 * dear.map(usize::from).sum::<usize>()
}

/// Lines of a reply, up to the limits.
#[derive(Default)]
pub struct Page {
    text: String,
    cost: usize,
}

impl Page {
    /// Adds a line, unless it doesn't fit.
    pub fn push(&mut self, line: &str) -> bool {
        let cost = self.cost + cost(line) + 3;
        let fits = cost <= MAX_COST && self.text.len() + line.len() < MAX_BYTES;
        if fits {
            self.cost = cost;
            self.text.extend([line, "\n"]);
        }
        fits
    }

    pub fn length(&self) -> usize {
        self.text.len()
    }

    /// Takes back the lines after an earlier `length`.
    pub fn end_at(&mut self, length: usize) {
        self.text.truncate(length);
    }

    pub fn note(&mut self, note: impl Display) {
        self.text += &format!("[{note}]\n");
    }

    pub fn finish(mut self) -> String {
        self.text.pop();
        self.text
    }
}

/// The part of a long line around the byte `focus`.
pub fn clip(line: &str, focus: usize) -> Cow<'_, str> {
    if line.len() <= CLIP_BYTES {
        return line.into();
    }
    let start = focus.saturating_sub(CLIP_BYTES / 3).min(line.len() - CLIP_BYTES);
    let (start, end) =
        (line.floor_char_boundary(start), line.floor_char_boundary(start + CLIP_BYTES));
    let mark = |is_cut| if is_cut { "[…]" } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat().into()
}

/// Quotes a name that could otherwise pass for several entries.
pub fn one_line(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) { format!("{name:?}").into() } else { name.into() }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
