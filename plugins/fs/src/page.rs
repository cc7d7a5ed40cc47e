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
    // Eight bytes at a time: byte by byte, this takes a fifth of a `cat`.
    let each = |byte| u64::from_ne_bytes([byte; 8]);
    let nonzero = |word: u64| (((word & each(0x7f)) + each(0x7f)) | word) & each(0x80);
    let (words, rest) = text.as_bytes().as_chunks();
    let dear = words.iter().map(|&word| {
        let word = u64::from_ne_bytes(word);
        let (not_lowercase, not_space) = ((word & each(0xe0)) ^ each(0x60), word ^ each(b' '));
        (nonzero(not_lowercase) & nonzero(not_space)).count_ones() as usize
    });
    text.len() + 2 * (dear.sum::<usize>() + rest.len())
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
