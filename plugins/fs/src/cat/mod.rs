//! `cat`: one page of a file, at a cost that doesn't depend on the file's size.

mod binary;
mod cursor;

use std::borrow::Cow;

use toolcrib_sdk::{Content, Result, bail, tool};

use self::cursor::Cursor;
use crate::disk::{self, Descriptor, Disk, ErrorCode, Kind};
use crate::page::{self, MAX_BYTES, MAX_COST, MAX_LINES};
use crate::text::{self, Format};

/// How much is read at a time when counting lines.
const BLOCK: usize = 64 * 1024;

/// Read a text, image or audio file. A long text ends with a note on how to get the next page.
#[tool(read_only, requires = "read")]
pub fn cat(
    /// Absolute, or relative to the first granted folder.
    path: String,
    /// Line number to start at, from 1. -20 gives the last 20 lines. Ignored with cursor.
    offset: Option<i64>,
    /// Most lines to return. Omit for a full page.
    #[schemars(extend("x-units" = ["line", "lines"]))]
    limit: Option<usize>,
    /// Only if the file isn't UTF-8, e.g. shift_jis.
    encoding: Option<String>,
    /// Copied from the note that ends the previous page. Omit for the first.
    cursor: Option<String>,
) -> Result<Content> {
    let limit = limit.filter(|&limit| limit > 0).unwrap_or(MAX_LINES).min(MAX_LINES);
    let cursor = text::given(cursor.as_deref()).map(Cursor::parse).transpose()?;
    let label = text::given(encoding.as_deref()).or(cursor.as_ref().and_then(|it| it.encoding));
    let encoding = text::encoding_named(label)?;
    let disk = Disk::for_path(&path)?;
    let descriptor = disk.open(&path)?;
    let stat = descriptor.stat().map_err(disk.cannot("read", &path))?;
    if stat.type_ == Kind::Directory {
        bail!("{path} is a folder. List it with `ls`.");
    }
    let head = disk::read(&descriptor, 0, BLOCK).map_err(disk.cannot("read", &path))?;
    let format = Format::of(&head, encoding);
    let file = File { descriptor, path: &path, size: stat.size, head, format };
    if format.is_binary(&file.head) {
        return binary::show(&file);
    }
    let (start, line) = match (&cursor, offset.unwrap_or(1)) {
        (Some(cursor), _) => (cursor.offset_in(&file)?, cursor.line),
        (None, line @ ..0) => file.line_from_end(line.unsigned_abs())?,
        (None, line) => (file.line_from_start(line.max(1).unsigned_abs())?, line.max(1)),
    };
    match file.page(start, line, limit)? {
        Some(page) => Ok(Content::text(page)),
        None if binary::is_known(&file.head) => binary::show(&file),
        None => Err(format.not_text(&path)),
    }
}

struct File<'a> {
    descriptor: Descriptor,
    path: &'a str,
    size: u64,
    /// The first block, which is all of most files.
    head: Vec<u8>,
    format: Format,
}

impl File<'_> {
    fn read(&self, offset: u64, length: usize) -> Result<Cow<'_, [u8]>> {
        let end = offset.saturating_add(length as u64).min(self.size);
        let offset = offset.min(end);
        if end <= self.head.len() as u64 {
            return Ok(self.head[offset as usize..end as usize].into());
        }
        let failed =
            |code: ErrorCode| format!("Can't read {}: {}.", self.path, disk::explain(code));
        let bytes =
            disk::read(&self.descriptor, offset, (end - offset) as usize).map_err(failed)?;
        if offset + (bytes.len() as u64) < end {
            bail!("{} shrank while it was being read. Try again.", self.path);
        }
        Ok(bytes.into())
    }

    fn line_from_start(&self, wanted: u64) -> Result<u64> {
        let mut offset = self.format.bom_length as u64;
        if wanted == 1 {
            return Ok(offset);
        }
        let mut line = 1;
        while offset < self.size {
            let block = self.read(offset, BLOCK)?;
            let starts = self.format.line_ends(&block).map(|end| offset + end as u64);
            for start in starts.filter(|&start| start < self.size) {
                line += 1;
                if line == wanted {
                    return Ok(start);
                }
            }
            offset += block.len() as u64;
        }
        bail!("`offset` {wanted} is past the end: {} ends at line {line}.", self.path)
    }

    /// The offset and number of the line. The number stays negative unless the start was reached.
    fn line_from_end(&self, wanted: u64) -> Result<(u64, i64)> {
        let mut found = 0;
        for index in (0..self.size.div_ceil(BLOCK as u64)).rev() {
            let offset = index * BLOCK as u64;
            let block = self.read(offset, BLOCK)?;
            let starts = self.format.line_ends(&block).rev().map(|end| offset + end as u64);
            for start in starts.filter(|&start| start < self.size) {
                found += 1;
                if found == wanted {
                    return Ok((start, -(found as i64)));
                }
            }
        }
        Ok((self.format.bom_length as u64, 1))
    }

    /// The text from `start`, and how to go on. `None` if it isn't text in this encoding.
    fn page(&self, start: u64, line: i64, limit: usize) -> Result<Option<String>> {
        if self.size == self.format.bom_length as u64 {
            return Ok(Some("[The file is empty.]".to_owned()));
        }
        let window = self.read(start, MAX_BYTES)?;
        // Counting the lines is quicker than finding each.
        let has_too_many = memchr::memchr_iter(b'\n', &window).count() >= limit;
        let by_limit =
            has_too_many.then(|| self.format.line_ends(&window).nth(limit - 1)).flatten();
        let mut bytes = &window[..by_limit.unwrap_or(window.len())];
        let (length, text) = loop {
            let is_last = start + bytes.len() as u64 == self.size;
            let Some((length, text)) = self.decode_most(bytes, is_last) else { return Ok(None) };
            let excess = (page::cost(&text) * 100 / MAX_COST)
                .max(page::json_length(&text) * 100 / MAX_BYTES);
            if excess <= 100 {
                break (length, text::with_lf(text));
            }
            bytes = &bytes[..length * 98 / excess];
        };
        let end = start + length as u64;
        if end >= self.size {
            return Ok(Some(text.into_owned()));
        }
        let next_line = line + memchr::memchr_iter(b'\n', text.as_bytes()).count() as i64;
        let place = if text.ends_with('\n') { "before" } else { "inside" };
        let from_end = if next_line < 0 { " from the end" } else { "" };
        Ok(Some(format!(
            "{text}\n[Stopped {place} line {}{from_end}, at byte {end} of {}. \
             For more, pass cursor=\"{}\".]",
            next_line.abs(),
            self.size,
            Cursor::write(self, end, next_line)?,
        )))
    }

    /// Decodes the whole lines of `bytes`, or else its whole characters, and says how many bytes.
    fn decode_most<'b>(&self, bytes: &'b [u8], is_last: bool) -> Option<(usize, Cow<'b, str>)> {
        let decode = |length: usize| Some((length, self.format.decode(&bytes[..length])?));
        if is_last {
            return decode(bytes.len());
        }
        if let Some(end) = self.format.line_ends(bytes).next_back() {
            return decode(end);
        }
        // A character has at most four bytes, and a CR must stay with the LF that may follow.
        let (length, text) = (0..4).find_map(|cut| decode(bytes.len().checked_sub(cut)?))?;
        match text.ends_with('\r') {
            true => decode(length - self.format.newline().len()),
            false => Some((length, text)),
        }
    }
}
