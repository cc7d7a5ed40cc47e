//! Stores a file's new text the way that its old text was stored.

use encoding_rs::{Encoding, UTF_8};
use toolcrib_sdk::{Result, bail};

use crate::text::{self, Format};

/// This much of the old file decides.
pub const SAMPLE_BYTES: usize = 1 << 20;

/// The bytes to store, and the words for what was kept. `old` is empty for a new file.
pub fn encode(
    path: &str,
    content: &str,
    old: &[u8],
    encoding: &'static Encoding,
) -> Result<(Vec<u8>, Vec<&'static str>)> {
    let format = Format::of(old, encoding);
    // The sample may end inside a character.
    let cuts = if old.len() == SAMPLE_BYTES { 0..4 } else { 0..1 };
    let decode = |cut| format.decode(&old[format.bom_length..old.len() - cut]);
    let old_text = cuts.into_iter().find_map(decode).filter(|_| !format.is_binary(old));
    let Some(old_text) = old_text else {
        bail!(
            "{path} isn't {} text. Pass its `encoding`, such as {}, or convert=true to replace it with UTF-8.",
            format.encoding.name(),
            text::EXAMPLES
        );
    };
    let mut kept = Vec::from_iter((format.encoding != UTF_8).then(|| format.encoding.name()));
    let mut content = std::borrow::Cow::from(content);
    if format.bom_length > 0 {
        kept.push("a byte order mark");
        content =
            format!("\u{feff}{}", content.strip_prefix('\u{feff}').unwrap_or(&content)).into();
    }
    if let Some((ending, name)) = line_ending(&old_text) {
        kept.push(name);
        content = text::with_lf(content).replace('\n', ending).into();
    }
    let Some(bytes) = format.encode(&content) else {
        bail!(
            "`content` has characters that {} can't store. Leave them out, or pass convert=true for UTF-8.",
            format.encoding.name()
        );
    };
    Ok((bytes, kept))
}

/// The ending of most lines, unless that is LF.
fn line_ending(text: &str) -> Option<(&'static str, &'static str)> {
    let (feeds, pairs) = (text.matches('\n').count(), text.matches("\r\n").count());
    if feeds == 0 {
        return text.contains('\r').then_some(("\r", "CR line endings"));
    }
    (2 * pairs > feeds).then_some(("\r\n", "CRLF line endings"))
}
