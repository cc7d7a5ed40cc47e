//! How much one reply may hold, and listings that stop there.

use std::borrow::Cow;
use std::fmt::Display;

/// Counted as JSON. Codex and Gemini CLI cut a reply at 40,000, and the notes need room too.
pub const MAX_BYTES: usize = 36_000;
/// opencode cuts a reply at 2,000 lines.
pub const MAX_LINES: usize = 1900;
/// In quarters of a token. Clients refuse replies of 25,000 tokens.
pub const MAX_COST: usize = 4 * 22_000;
/// The most of one line that a listing shows.
const CLIP_BYTES: usize = 300;

/// An estimate of tokens, in quarters: prose is cheap, and digits, symbols and base64 are not.
pub fn cost(text: &str) -> usize {
    let is_dear = |word| nonzero((word & each(0xe0)) ^ each(0x60)) & nonzero(word ^ each(b' '));
    text.len() + 2 * count_bytes(text, is_dear)
}

/// The length of `text` in a JSON string.
pub fn json_length(text: &str) -> usize {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    let controls = count_bytes(text, |word| nonzero(word & each(0xe0)) ^ each(0x80));
    let lines = count(b'\n');
    // Other control characters take six bytes, as `\u001b` does.
    let short = if controls == lines { lines } else { lines + count(b'\t') + count(b'\r') };
    text.len() + count(b'"') + count(b'\\') + short + 5 * (controls - short)
}

/// `mark` takes eight bytes at a time, and sets the top bit of those that count. Byte by byte, this
/// takes a fifth of a `cat`.
fn count_bytes(text: &str, mark: impl Fn(u64) -> u64) -> usize {
    let (words, rest) = text.as_bytes().as_chunks();
    let mut last = [b' '; 8];
    last[..rest.len()].copy_from_slice(rest);
    let marked = |word: &[u8; 8]| mark(u64::from_ne_bytes(*word)).count_ones() as usize;
    words.iter().map(&marked).sum::<usize>() + marked(&last)
}

const fn each(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Sets the top bit of each byte that isn't zero.
fn nonzero(word: u64) -> u64 {
    (((word & each(0x7f)) + each(0x7f)) | word) & each(0x80)
}

/// Lines of a reply, up to the limits.
#[derive(Default)]
pub struct Page {
    text: String,
    cost: usize,
    bytes: usize,
    lines: usize,
}

impl Page {
    /// Adds a line, unless it doesn't fit.
    pub fn push(&mut self, line: &str) -> bool {
        let cost = self.cost + cost(line) + 3;
        let bytes = self.bytes + json_length(line) + 2;
        let lines = self.lines + 1 + memchr::memchr_iter(b'\n', line.as_bytes()).count();
        let fits = cost <= MAX_COST && bytes <= MAX_BYTES && lines <= MAX_LINES;
        if fits {
            (self.cost, self.bytes, self.lines) = (cost, bytes, lines);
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
