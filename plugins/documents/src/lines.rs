//! Takes a document's lines in order, and keeps those that belong in this reply.

use std::fmt::Write;

use toolcrib_sdk::Content;

use crate::cursor::Cursor;
use crate::keys;
use crate::page::{self, MAX_BYTES, MAX_COST, MAX_LINES};
use crate::picture::{self, Picture};
use crate::problem::Result;

/// Clients count an image as about 1,600 tokens.
const IMAGE_COST: usize = 4 * 1600;
/// As base64, these and one more image stay under the host's 16 MiB for a reply.
const MAX_IMAGE_BYTES: usize = 7_000_000;
/// More lines than a private key has, so a reply that starts inside one meets its header.
const KEY_LINES: u64 = 128;

#[derive(Default)]
pub struct Lines {
    /// Where the next line is. Once the reply is full, where the next reply starts.
    pub at: Cursor,
    /// How many more lines come before the reply's first.
    pub to_skip: u64,
    pub text: String,
    pub images: Vec<Content>,
    lines_left: usize,
    numbers: bool,
    cost: usize,
    bytes: usize,
    image_bytes: usize,
    is_full: bool,
    /// The end of the text so far, since a key spans lines.
    recent: Vec<u8>,
    /// The host can't see a private key that is packed into a document.
    pub has_met_key: bool,
}

impl Lines {
    /// Starts at the top of `start`'s part, and keeps what comes from `start` on.
    pub fn new(start: Cursor, limit: usize, numbers: bool) -> Self {
        let (at, to_skip) = (Cursor { line: 0, ..start }, start.line);
        Self { at, to_skip, lines_left: limit.min(MAX_LINES), numbers, ..Self::default() }
    }

    /// Keeps nothing, for counting lines or for looking at what comes before a reply.
    pub fn discarding() -> Self {
        Self::new(Cursor { line: u64::MAX, ..Cursor::default() }, 0, false)
    }

    /// Whether a line has been turned away, so that there is more to read.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Counts the next line if it comes well before the reply, which spares making it.
    pub fn skip(&mut self) -> bool {
        self.to_skip > KEY_LINES && self.pass()
    }

    /// Counts the next line if it comes before the reply.
    fn pass(&mut self) -> bool {
        let skips = self.to_skip > 0;
        if skips {
            self.to_skip -= 1;
            self.at.line += 1;
        }
        skips
    }

    pub fn has_seen_text(&self) -> bool {
        !self.recent.is_empty()
    }

    /// Looks for a private key in the text that comes next, without counting its lines.
    pub fn watch(&mut self, text: &str) {
        // The marks of tables and tracked changes would hide where a key's lines end.
        let is_mark = |byte| matches!(byte, b'<' | b'>' | b'{' | b'}' | b'[' | b']' | b'~');
        self.recent.drain(..self.recent.len().saturating_sub(keys::HEADER_BYTES));
        self.recent.extend(text.bytes().map(|byte| if is_mark(byte) { b' ' } else { byte }));
        self.recent.push(b'\n');
        self.has_met_key |= keys::holds_key(&self.recent);
    }

    pub fn push(&mut self, text: &str) {
        if self.is_full {
            return;
        }
        self.watch(text);
        for line in text.split('\n') {
            if !self.is_full && !self.pass() {
                self.push_line(line.strip_suffix('\r').unwrap_or(line));
            }
        }
    }

    /// A line that stands for an image, which follows the reply's text.
    pub fn push_image(&mut self, bytes: impl FnOnce() -> Result<Vec<u8>>) {
        if self.is_full || self.pass() {
            return;
        }
        if self.cost + IMAGE_COST > MAX_COST || self.image_bytes > MAX_IMAGE_BYTES {
            self.is_full = true;
            return;
        }
        match bytes().and_then(|bytes| picture::prepare(&bytes)) {
            Ok(Picture { bytes, mime_type, .. }) => {
                self.push_line(&format!("[Image {} of this reply]", self.images.len() + 1));
                if !self.is_full {
                    self.cost += IMAGE_COST;
                    self.image_bytes += bytes.len();
                    self.images.push(Content::image(&bytes, mime_type));
                }
            }
            Err(problem) => self.push_line(&format!("[This output {}]", problem.words())),
        }
    }

    fn push_line(&mut self, line: &str) {
        let rest = &line[line.floor_char_boundary(self.at.byte)..];
        let is_first = self.text.is_empty();
        let mut shown = &rest[..rest.floor_char_boundary(MAX_BYTES)];
        // Only a line that no reply could hold is cut.
        while is_first && self.totals_with(shown).is_none() {
            shown = &shown[..shown.floor_char_boundary(shown.len() * 9 / 10)];
        }
        let Some(totals) = self.totals_with(shown).filter(|_| self.lines_left > 0) else {
            self.is_full = true;
            return;
        };
        (self.cost, self.bytes) = totals;
        if let Some(number) = self.at.number.filter(|_| self.numbers) {
            let _ = write!(self.text, "{number}\t");
        }
        self.text += shown;
        if shown.len() < rest.len() {
            self.at.byte += shown.len();
            self.is_full = true;
            return;
        }
        self.text.push('\n');
        self.lines_left -= 1;
        self.at.byte = 0;
        self.at.line += 1;
        self.at.number = self.at.number.map(|number| number + 1);
    }

    /// The reply's cost and bytes with one more line, if it fits.
    fn totals_with(&self, line: &str) -> Option<(usize, usize)> {
        let extra = if self.numbers { 11 } else { 2 };
        let cost = self.cost + page::cost(line) + 2 * extra;
        let bytes = self.bytes + page::json_length(line) + extra;
        (cost <= MAX_COST && bytes <= MAX_BYTES).then_some((cost, bytes))
    }
}

/// Only for such text is it worth reading the pages or slides before it.
pub fn may_continue_a_key(text: &str) -> bool {
    let is_encoded = |word: &str| {
        word.len() >= 60
            && word.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it))
    };
    text.contains("PRIVATE KEY") || text.split_ascii_whitespace().any(is_encoded)
}
