//! A PDF's streams and strings.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::Encoding;
use flate2::read::ZlibDecoder;
use hayro_syntax::Filter;
use hayro_syntax::object::Stream;
use memchr::memmem;

use crate::problem::{Problem, Result};

/// The parser's buffer doubles as it fills, so more wouldn't fit in a call's memory.
pub const MAX_BYTES: u64 = 60 << 20;
/// The most that deflate can shrink anything.
const MAX_RATIO: u64 = 1032;
/// PDFDocEncoding from 0x80 to 0xA0. The rest of it is Latin-1.
const HIGH_CHARACTERS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// The parser unpacks a stream with no limit, so one that could be too large is measured first.
pub fn check(stream: &Stream) -> Result<()> {
    let layers = stream.filters().iter().take_while(|it| **it == Filter::FlateDecode).count();
    measure(&stream.raw_data(), layers)
}

/// The same for the streams that hold a file's objects, which are unpacked as it is opened.
pub fn check_object_streams(mut file: &[u8]) -> Result<()> {
    let after = |bytes: &[u8], word: &[u8]| memmem::find(bytes, word).map(|at| at + word.len());
    while let Some(name_end) = after(file, b"/ObjStm") {
        file = &file[name_end..];
        file = &file[after(file, b"stream").unwrap_or(0)..];
        let raw;
        (raw, file) = file.split_at(after(file, b"endstream").unwrap_or(file.len()));
        measure(raw.trim_ascii_start(), 1)?;
    }
    Ok(())
}

/// `raw` was deflated `layers` times.
fn measure(raw: &[u8], layers: usize) -> Result<()> {
    if MAX_RATIO.saturating_pow(layers as u32).saturating_mul(raw.len() as u64) <= MAX_BYTES {
        return Ok(());
    }
    let mut reader: Box<dyn Read> = Box::new(raw);
    for _ in 0..layers.min(8) {
        reader = Box::new(ZlibDecoder::new(reader));
    }
    // Damage is left to the parser, which saves what it can.
    match io::copy(&mut reader.take(MAX_BYTES + 1), &mut io::sink()) {
        Ok(length) if length > MAX_BYTES => Err(Problem::Bomb(MAX_BYTES)),
        _ => Ok(()),
    }
}

/// `None` if it is damaged, or packed in an unknown way.
pub fn unpack<'a>(stream: &Stream<'a>) -> Result<Option<Cow<'a, [u8]>>> {
    check(stream)?;
    let is_empty = || stream.raw_data().trim_ascii().is_empty();
    Ok(stream.decoded_data().ok().or_else(|| is_empty().then(Cow::default)))
}

/// A string outside a page's content, which has no font to say what its bytes mean.
pub fn text_string(bytes: &[u8]) -> String {
    let character = |&byte: &u8| {
        let high = byte.checked_sub(0x80).and_then(|at| HIGH_CHARACTERS.chars().nth(at.into()));
        high.unwrap_or(byte.into())
    };
    let text: String = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into(),
        None => bytes.iter().map(character).collect(),
    };
    text.replace(['\r', '\n'], " ")
}
