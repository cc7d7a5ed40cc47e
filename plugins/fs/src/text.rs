//! Between a file's bytes and its text.

use std::borrow::Cow;

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};
use toolcrib_sdk::{Error, Result, bail};

/// An optional argument, unless it holds one of the fillers that small models put in every field.
pub fn given(argument: Option<&str>) -> Option<&str> {
    argument.filter(|text| !matches!(text.trim(), "" | "0" | "false"))
}

/// The encoding that an `encoding` argument names.
pub fn encoding_named(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = given(label) else { return Ok(UTF_8) };
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        // Its shift states rule out reading or editing from the middle.
        Some(encoding) if encoding != ISO_2022_JP => Ok(encoding),
        _ => bail!("The `encoding` {label:?} isn't supported. Try one such as {EXAMPLES}."),
    }
}

pub const EXAMPLES: &str = "shift_jis, gbk, euc-kr, windows-1252 or utf-16le";
pub const NUL_ADVICE: &str =
    "It holds NULs. If it is UTF-16 text, pass encoding=\"utf-16le\"; UTF-32 isn't supported.";

/// How one file's text is stored.
#[derive(Clone, Copy)]
pub struct Format {
    pub encoding: &'static Encoding,
    pub bom_length: usize,
}

impl Format {
    pub fn of(head: &[u8], unless_marked: &'static Encoding) -> Self {
        let (encoding, bom_length) = Encoding::for_bom(head).unwrap_or((unless_marked, 0));
        Self { encoding, bom_length }
    }

    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        self.encoding.decode_without_bom_handling_and_without_replacement(bytes)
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

    pub fn is_binary(self, head: &[u8]) -> bool {
        match self.newline().len() {
            1 => memchr::memchr(0, head).is_some(),
            // UTF-32 starts with UTF-16's byte order mark.
            _ => head.as_chunks().0.contains(&[0, 0]),
        }
    }

    /// The bytes of a line feed, which are also the size of a code unit.
    pub fn newline(self) -> &'static [u8] {
        match self.encoding {
            encoding if encoding == UTF_16LE => b"\n\0",
            encoding if encoding == UTF_16BE => b"\0\n",
            _ => b"\n",
        }
    }

    /// The offset after each line feed in `bytes`, which must start on a code unit.
    pub fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let newline = self.newline();
        memchr::memchr_iter(b'\n', bytes).filter_map(move |at| {
            let start = at & !(newline.len() - 1);
            (newline.len() == 1 || bytes[start..].starts_with(newline) && newline[at & 1] != 0)
                .then_some(start + newline.len())
        })
    }

    pub fn not_text(self, path: &str) -> Error {
        let name = self.encoding.name();
        format!("{path} is not valid {name} text. Pass its `encoding`, such as {EXAMPLES}.").into()
    }
}

pub fn with_lf(text: Cow<'_, str>) -> Cow<'_, str> {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").into(),
        None => text,
    }
}
