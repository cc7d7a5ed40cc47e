//! Stores a file's new text the way that its old text was stored.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use toolcrib_sdk::{Result, bail};

use crate::file::refuse_gzip;
use crate::text::{self, Format};

/// This much of the old file decides.
pub const SAMPLE_BYTES: usize = 1 << 20;

/// The bytes to store, and the words for what was kept.
type Encoded = (Vec<u8>, Vec<&'static str>);

/// `old` is empty for a new file.
pub fn encode(
    path: &str,
    content: &str,
    old: &[u8],
    encoding: &'static Encoding,
) -> Result<Encoded> {
    refuse_gzip(path, old)?;
    let format = Format::of(old, encoding);
    let Some(old_text) = decode(old, format).filter(|_| !format.is_binary(old)) else {
        bail!(
            "{path} isn't {} text. Pass its `encoding`, such as {}, or convert=true to replace it with UTF-8.",
            format.encoding.name(),
            text::EXAMPLES
        );
    };
    let content = match format.bom_length {
        0 => content.into(),
        _ => format!("\u{feff}{}", without_mark(content)).into(),
    };
    let Some(encoded) = encode_like(&old_text, format, content, format.bom_length > 0) else {
        bail!(
            "`content` has characters that {} can't store. Leave them out, or pass convert=true for UTF-8.",
            format.encoding.name()
        );
    };
    Ok(encoded)
}

/// For the end of a file that starts with `head`. `is_named` says that the call gave the encoding.
pub fn encode_addition(
    path: &str,
    content: &str,
    head: &[u8],
    format: Format,
    is_named: bool,
    keeps_endings: bool,
) -> Result<Encoded> {
    refuse_gzip(path, head)?;
    let name = format.encoding.name();
    let content = if head.is_empty() { content } else { without_mark(content) };
    if format.is_binary(head) {
        bail!("{path} is a binary file. {}", text::NUL_ADVICE);
    }
    // ASCII is right whether the file has a stray byte or another encoding.
    if !is_named && format.bom_length == 0 && !content.is_ascii() && decode(head, format).is_none()
    {
        bail!(
            "{path} isn't all {name}. Pass its `encoding`: utf-8, or one such as {}.",
            text::EXAMPLES
        );
    }
    let model = if keeps_endings { &[] } else { head };
    let old_text = format.encoding.decode_with_bom_removal(model).0;
    let Some(encoded) = encode_like(&old_text, format, content.into(), false) else {
        bail!("`content` has characters that {name} can't store. Leave them out.");
    };
    Ok(encoded)
}

fn decode(sample: &[u8], format: Format) -> Option<Cow<'_, str>> {
    // The sample may end inside a character.
    let cuts = if sample.len() == SAMPLE_BYTES { 0..4 } else { 0..1 };
    cuts.into_iter().find_map(|cut| format.decode(&sample[format.bom_length..sample.len() - cut]))
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn encode_like(
    old_text: &str,
    format: Format,
    mut content: Cow<str>,
    is_marked: bool,
) -> Option<Encoded> {
    let mut kept = Vec::from_iter((format.encoding != UTF_8).then(|| format.encoding.name()));
    kept.extend(is_marked.then_some("a byte order mark"));
    if let Some((ending, name)) = line_ending(old_text, format) {
        kept.push(name);
        content = text::with_lf(content).replace('\n', ending).into();
    }
    Some((format.encode(&content)?, kept))
}

/// The ending of most lines, unless that is LF.
fn line_ending(text: &str, format: Format) -> Option<(&'static str, &'static str)> {
    let (feeds, pairs) = (text.matches('\n').count(), text.matches("\r\n").count());
    if feeds == 0 {
        // The CRs of a progress bar end no line.
        return (format.has_cr_endings && text.contains('\r')).then_some(("\r", "CR line endings"));
    }
    (2 * pairs > feeds).then_some(("\r\n", "CRLF line endings"))
}
