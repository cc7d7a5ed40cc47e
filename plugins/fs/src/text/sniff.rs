//! Telling text from binary data, and a line ending from a progress bar's return.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Format;

/// This much of a file decides what it is.
const SAMPLE_BYTES: usize = 64 << 10;
/// Archives and other containers may hold plain text, but start with a header that is not.
const HEADER_BYTES: usize = 512;
/// The longest text that passes for one state of a progress bar.
pub const STATE_BYTES: usize = 4096;

impl Format {
    /// Binary data has a NUL, and more NULs and control characters than a damaged log has.
    pub fn is_binary(self, head: &[u8]) -> bool {
        let head = &head[..head.len().min(SAMPLE_BYTES)];
        if self.find(head, [0; 2]).next().is_none() {
            return false;
        }
        let Some(start) = head.iter().position(|&byte| byte != 0) else { return true };
        let header = &head[..head.len().min(start + HEADER_BYTES)];
        let (marks, others) = self.count_marks(header);
        2 * marks > others
            || self.is_noise(header)
            || self.is_noise(head)
            || self.has_wide_lines(head)
    }

    /// Whether lines end as in UTF-16, though that isn't the encoding. Chinese has no other NULs.
    fn has_wide_lines(self, head: &[u8]) -> bool {
        let count = |encoding| Self { encoding, ..self }.count_lines(head);
        let wide = count(UTF_16LE).max(count(UTF_16BE));
        self.unit() == 1 && wide > 1 && 2 * wide > self.count_lines(head)
    }

    /// Whether a part of a file has too many NULs and control characters to be text.
    pub fn is_noise(self, bytes: &[u8]) -> bool {
        let (marks, others) = self.count_marks(bytes);
        marks > 4 + others / 32
    }

    /// Counts the runs of NULs and the controls that terminals don't use; and all but the NULs.
    fn count_marks(self, bytes: &[u8]) -> (usize, usize) {
        let (mut marks, mut others, mut previous) = (0, 0, 1);
        for unit in (0..bytes.len()).step_by(self.unit()).filter_map(|at| self.unit_at(bytes, at)) {
            let is_control = matches!(unit, 1..=6 | 0x0e..=0x1a | 0x1c..=0x1f);
            marks += usize::from(is_control || unit == 0 && previous != 0);
            others += usize::from(unit != 0);
            previous = unit;
        }
        (marks, others)
    }

    /// Whether the first line and most others end in a lone CR, and are not a progress bar.
    pub(super) fn lines_end_in_cr(self, head: &[u8]) -> bool {
        let head = &head[..head.len().min(SAMPLE_BYTES)];
        let Some(first) = self.find(head, *b"\r\n").next().filter(|&at| self.is_lone_cr(head, at))
        else {
            return false;
        };
        let (line, rest) = (&head[..first], &head[first + self.unit()..]);
        let is_bar = (line.is_empty() || line.contains(&b'%')) && self.is_redrawn(line, rest);
        !is_bar && self.find(head, [b'\r'; 2]).count() > 4 * self.count_lines(head)
    }

    /// Whether `state`, which a lone CR and then `rest` follow, is a progress bar's earlier state.
    ///
    /// A terminal would overwrite any such text. Here the next state must look like it, so that a
    /// stray CR in a document hides nothing.
    pub fn is_redrawn(self, state: &[u8], rest: &[u8]) -> bool {
        let rest = &rest[..rest.len().min(STATE_BYTES)];
        let is_blank = |byte: &u8| matches!(byte, 0 | b' ' | b'\r');
        let next = &rest[rest.iter().take_while(|byte| is_blank(byte)).count()..];
        let next = &next[..memchr::memchr2(b'\r', b'\n', next).unwrap_or(next.len())];
        state.len() <= STATE_BYTES
            && bar_label(next)
                .is_some_and(|label| state.iter().all(is_blank) || bar_label(state) == Some(label))
    }
}

/// What stays the same as a bar advances: the first two bytes that aren't part of its numbers.
fn bar_label(state: &[u8]) -> Option<(u8, Option<u8>)> {
    let is_numeric =
        |byte: &u8| matches!(byte, b'0'..=b'9' | 0 | b' ' | b'\t' | b','..=b'.' | b':' | b';');
    let mut label = state.iter().copied().filter(|byte| !is_numeric(byte));
    Some((label.next()?, label.next())).filter(|_| state.iter().any(u8::is_ascii_digit))
}

/// The `encoding` to suggest for a file that seems binary, if it reads well as UTF-16.
pub fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
    let ascii_count = |encoding: &'static Encoding| {
        let format = Format { encoding, bom_length: 0, has_cr_endings: false };
        let sample = &head[..head.len().min(HEADER_BYTES)];
        let length =
            if sample.len() < head.len() { format.whole_length(sample) } else { head.len() };
        let text = format.decode(&sample[..length]).filter(|_| !format.is_binary(head));
        let is_odd = |letter: char| letter.is_control() && !"\t\n\r\x0c\x1b".contains(letter);
        let text = text.filter(|text| !text.contains(is_odd));
        text.map_or(0, |text| text.bytes().filter(u8::is_ascii).count())
    };
    match (ascii_count(UTF_16LE), ascii_count(UTF_16BE)) {
        (0, 0) => None,
        (little, big) => Some(if little >= big { "utf-16le" } else { "utf-16be" }),
    }
}
