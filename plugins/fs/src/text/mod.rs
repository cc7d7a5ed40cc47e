//! Between a file's bytes and its text.

mod names;
mod sniff;

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};

pub use self::names::{encoding_named, mark_named};
pub use self::sniff::{STATE_BYTES, unmarked_utf16};

/// An optional argument, unless it holds one of the fillers that small models put in every field.
pub fn given(argument: Option<&str>) -> Option<&str> {
    argument.filter(|text| !matches!(text.trim(), "" | "0" | "false"))
}

pub const EXAMPLES: &str = "shift_jis, gbk, euc-kr, windows-1252 or utf-16le";
pub const NUL_ADVICE: &str =
    "It holds NULs. If it is UTF-16 text, pass encoding=\"utf-16le\"; UTF-32 isn't supported.";

/// How one file's text is stored.
#[derive(Clone, Copy)]
pub struct Format {
    pub encoding: &'static Encoding,
    pub bom_length: usize,
    /// Whether a lone CR ends a line, as on old Macs.
    pub has_cr_endings: bool,
}

impl Format {
    pub fn of(head: &[u8], unless_marked: &'static Encoding) -> Self {
        let (encoding, bom_length) = Encoding::for_bom(head).unwrap_or((unless_marked, 0));
        let format = Self { encoding, bom_length, has_cr_endings: false };
        Self { has_cr_endings: format.lines_end_in_cr(&head[bom_length..]), ..format }
    }

    /// `None` if any byte doesn't decode.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        self.encoding.decode_without_bom_handling_and_without_replacement(bytes)
    }

    /// The text with U+FFFD for the bytes that don't decode, and how many those are.
    pub fn decode_lossy(self, bytes: &[u8]) -> (Cow<'_, str>, usize) {
        let (text, had_errors) = self.encoding.decode_without_bom_handling(bytes);
        let count = || self.malformed(bytes).map(|it| it.len()).sum();
        (text, if had_errors { count() } else { 0 })
    }

    /// As `decode_lossy`, but NULs count as undecoded too, and each run of them gets one mark.
    pub fn decode_to_show(self, bytes: &[u8]) -> (Cow<'_, str>, usize) {
        let (text, undecoded) = self.decode_lossy(bytes);
        let mut nuls = memchr::memchr_iter(0, text.as_bytes()).peekable();
        if nuls.peek().is_none() {
            return (text, undecoded);
        }
        let (mut marked, mut copied, mut count) = (String::new(), 0, 0);
        for at in nuls {
            if at > copied || count == 0 {
                marked.extend([&text[copied..at], "\u{fffd}"]);
            }
            (copied, count) = (at + 1, count + 1);
        }
        ((marked + &text[copied..]).into(), undecoded + count * self.unit())
    }

    /// The bytes behind each replacement mark.
    pub fn malformed(self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let (mut read, mut scratch) = (0, [0; 1024]);
        let next = move || loop {
            let (result, more_read, _) =
                decoder.decode_to_utf8_without_replacement(&bytes[read..], &mut scratch, true);
            read += more_read;
            match result {
                DecoderResult::InputEmpty => return None,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(length, read_past) => {
                    let end = read - usize::from(read_past);
                    return Some(end - usize::from(length)..end);
                }
            }
        };
        std::iter::from_fn(next).fuse()
    }

    /// What a reply says about text with `count` undecoded bytes.
    pub fn undecoded_note(self, count: u64) -> String {
        format!(
            "{} didn't decode as {} text; \u{fffd} marks where. \
             If the file has another encoding, pass its `encoding`, such as {EXAMPLES}.",
            if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") },
            self.encoding.name()
        )
    }

    /// `None` if the text wouldn't read back the same.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let bytes = match self.newline() {
            [b'\n', 0] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0, b'\n'] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => self.encoding.encode(text).0.into_owned(),
        };
        (self.decode(&bytes)? == text).then_some(bytes)
    }

    /// The bytes of a line feed.
    pub fn newline(self) -> &'static [u8] {
        match self.encoding {
            encoding if encoding == UTF_16LE => b"\n\0",
            encoding if encoding == UTF_16BE => b"\0\n",
            _ => b"\n",
        }
    }

    /// The size of a code unit. The functions below take bytes that start on one.
    pub fn unit(self) -> usize {
        self.newline().len()
    }

    /// The code unit that starts at `offset`.
    pub fn unit_at(self, bytes: &[u8], offset: usize) -> Option<u16> {
        match (self.newline(), bytes.get(offset..)?) {
            ([_], &[byte, ..]) => Some(byte.into()),
            ([_, 0], &[low, high, ..]) | ([0, _], &[high, low, ..]) => {
                Some(u16::from_le_bytes([low, high]))
            }
            _ => None,
        }
    }

    /// Where each of two control characters starts.
    pub fn find(
        self,
        bytes: &[u8],
        [one, other]: [u8; 2],
    ) -> impl DoubleEndedIterator<Item = usize> {
        let (unit, low_byte) = (self.unit(), usize::from(self.encoding == UTF_16BE));
        memchr::memchr2_iter(one, other, bytes).filter_map(move |at| {
            let start = at & !(unit - 1);
            (unit == 1 || at == start + low_byte && self.unit_at(bytes, start)? < 0x20)
                .then_some(start)
        })
    }

    /// The offset after each line feed.
    pub fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let unit = self.unit();
        self.find(bytes, [b'\n'; 2]).map(move |at| at + unit)
    }

    pub fn count_lines(self, bytes: &[u8]) -> usize {
        match self.unit() {
            // Counting is quicker than finding each.
            1 => memchr::memchr_iter(b'\n', bytes).count(),
            _ => self.line_ends(bytes).count(),
        }
    }

    /// Whether the code unit at `offset` is a CR with no LF after it.
    pub fn is_lone_cr(self, bytes: &[u8], offset: usize) -> bool {
        self.unit_at(bytes, offset) == Some(b'\r'.into())
            && self.unit_at(bytes, offset + self.unit()) != Some(b'\n'.into())
    }

    /// Turns each lone CR into an LF, which moves no offset.
    pub fn cr_to_lf(self, bytes: &[u8]) -> Vec<u8> {
        let mut changed = bytes.to_vec();
        for at in self.find(bytes, [b'\r'; 2]).filter(|&at| self.is_lone_cr(bytes, at)) {
            changed[at..at + self.unit()].copy_from_slice(self.newline());
        }
        changed
    }

    /// The length of the whole lines in a part of a file, or else of its whole characters.
    pub fn whole_length(self, bytes: &[u8]) -> usize {
        self.line_ends(bytes).next_back().unwrap_or_else(|| {
            let cut = self.malformed(bytes).last().filter(|last| last.end == bytes.len());
            let length = cut.map_or(bytes.len(), |cut| cut.start);
            // A CR must stay with the LF that may follow.
            let last = length.saturating_sub(self.unit());
            if self.is_lone_cr(bytes, last) { last } else { length }
        })
    }
}

pub fn with_lf(text: Cow<'_, str>) -> Cow<'_, str> {
    let (mut changed, mut copied) = (String::new(), 0);
    // This is quicker than `str::replace`.
    for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
        if text.as_bytes().get(at + 1) == Some(&b'\n') {
            changed.reserve_exact(text.len() - changed.len());
            changed.push_str(&text[copied..at]);
            copied = at + 1;
        }
    }
    if copied == 0 { text } else { (changed + &text[copied..]).into() }
}
