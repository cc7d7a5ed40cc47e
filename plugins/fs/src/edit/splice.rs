//! Making a change in the file's own bytes. Only the inserted text is ever encoded.

use std::iter::Peekable;
use std::str::{Utf8Chunk, Utf8Chunks};

use encoding_rs::{Decoder, UTF_8};
use memchr::memmem;
use toolcrib_sdk::{Result, bail};

use super::change::{self, Change};
use crate::text::Format;

/// `stored` is what `bytes` decode to, with the file's own line endings, but LF for CR endings.
pub(super) fn apply(
    changes: &[Change],
    bytes: &[u8],
    stored: &str,
    format: Format,
    has_bad_bytes: bool,
) -> Result<Vec<u8>> {
    let (bom, body) = bytes.split_at(format.bom_length);
    let mut in_stored = stored_offsets(stored);
    let mut in_body = BodyOffsets::new(body, format, has_bad_bytes);
    let growth = change::growth(changes).max(0) as usize;
    let mut edited = Vec::with_capacity(bytes.len() + growth);
    edited.extend(bom);
    let mut copied = 0;
    let (mut line_end, mut usual) = (0, "\n");
    for Change { range, inserted } in changes {
        let (start, end) = (in_stored(range.start), in_stored(range.end));
        if line_end <= start {
            line_end = stored[start..].find('\n').map_or(stored.len(), |at| start + at + 1);
            // The last line may have no ending, and then borrows the one before it.
            usual = stored[..line_end].rfind('\n').map_or("\n", |at| ending(stored, at));
        }
        let inserted = match format.has_cr_endings {
            true => inserted.replace('\n', "\r"),
            false => with_endings(inserted, &stored[start..end], usual),
        };
        let Some(inserted) = format.encode(&inserted) else {
            let name = format.encoding.name();
            bail!("`new` has a character that {name} can't hold; nothing was changed.");
        };
        edited.extend(&body[copied..in_body.of(start)]);
        edited.extend(inserted);
        copied = in_body.of(end);
    }
    edited.extend(&body[copied..]);
    Ok(edited)
}

/// Gives each new line the ending of the line that it replaces, or else the `usual` one.
fn with_endings(inserted: &str, removed: &str, usual: &str) -> String {
    let mut endings = removed.match_indices('\n').map(|(at, _)| ending(removed, at));
    let mut lines = inserted.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |text, line| text + endings.next().unwrap_or(usual) + line)
}

fn ending(text: &str, line_feed: usize) -> &'static str {
    if text[..line_feed].ends_with('\r') { "\r\n" } else { "\n" }
}

/// Maps rising offsets in the text with LF endings to offsets in `stored`.
fn stored_offsets(stored: &str) -> impl FnMut(usize) -> usize {
    let mut pairs = memmem::find_iter(stored.as_bytes(), "\r\n").peekable();
    let mut dropped = 0;
    move |offset| {
        while pairs.next_if(|&at| at < offset + dropped).is_some() {
            dropped += 1;
        }
        offset + dropped
    }
}

/// Maps rising offsets in the decoded text to offsets in the file. Encoding the text again would
/// not do: several encodings have two spellings of one character.
struct BodyOffsets<'a> {
    body: &'a [u8],
    decoder: Decoder,
    /// If it is UTF-8 with bad bytes.
    chunks: Option<Peekable<Utf8Chunks<'a>>>,
    read: usize,
    written: usize,
}

impl<'a> BodyOffsets<'a> {
    fn new(body: &'a [u8], format: Format, has_bad_bytes: bool) -> Self {
        let decoder = format.encoding.new_decoder_without_bom_handling();
        let chunks = has_bad_bytes.then(|| body.utf8_chunks().peekable());
        Self { body, decoder, chunks, read: 0, written: 0 }
    }

    fn of(&mut self, offset: usize) -> usize {
        if self.decoder.encoding() == UTF_8 {
            let ends_before = |chunk: &Utf8Chunk, written| written + chunk.valid().len() < offset;
            while let Some(chunks) = &mut self.chunks
                && let Some(chunk) = chunks.next_if(|chunk| ends_before(chunk, self.written))
            {
                self.read += chunk.valid().len() + chunk.invalid().len();
                self.written += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
            }
            return self.read + offset - self.written;
        }
        let mut scratch = [0; 1024];
        while self.written < offset {
            // A byte yields at most four, so this never runs past the offset.
            let step = ((offset - self.written) / 4).clamp(1, scratch.len() / 8);
            let bytes = &self.body[self.read..self.body.len().min(self.read + step)];
            let (_, read, written, _) = self.decoder.decode_to_utf8(bytes, &mut scratch, false);
            (self.read, self.written) = (self.read + read, self.written + written);
        }
        self.read
    }
}
