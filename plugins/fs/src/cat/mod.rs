//! `cat`: one page of a file, at a cost that doesn't depend on the file's size.

mod binary;
mod cursor;
mod window;

use std::borrow::Cow;

use toolcrib_sdk::{Content, Result, bail, tool};

use self::cursor::Cursor;
use self::window::Window;
use crate::disk::{Disk, Kind};
use crate::file::{File, Position};
use crate::page::{self, MAX_BYTES, MAX_COST, MAX_LINES};
use crate::{handover, text};

/// Read text, PDF, Office, notebook, image or audio. A long text ends with how to get more.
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
    /// Show line numbers.
    numbers: Option<bool>,
) -> Result<Content> {
    let limit = limit.filter(|&limit| limit > 0).unwrap_or(MAX_LINES).min(MAX_LINES);
    let cursor = text::given(cursor.as_deref()).map(Cursor::parse).transpose();
    let text_cursor = cursor.as_ref().ok().and_then(Option::as_ref);
    let is_raw = encoding.as_deref().is_some_and(|label| label.eq_ignore_ascii_case("raw"));
    let label = text::given(encoding.as_deref()).filter(|_| !is_raw);
    let label = label.or(text_cursor.and_then(|it| it.encoding));
    let encoding = text::encoding_named(label)?;
    let descriptor = Disk::for_path(&path)?.open(&path)?;
    if descriptor.get_type() == Ok(Kind::Directory) {
        bail!("{path} is a folder. List it with `ls`.");
    }
    let mut file = File::open(descriptor, &path, encoding)?;
    if !is_raw && text_cursor.is_none() && binary::is_document_or_image(&file) {
        handover::hand_over();
        return Ok(Content::text(""));
    }
    let cursor = cursor?;
    if file.is_binary
        && let Some(name) = text::unmarked_utf16(&file.head)
    {
        let advice = format!("[{path} is binary, or UTF-16 text. Pass encoding=\"{name}\".]");
        return Ok(Content::text(advice));
    } else if file.is_binary || starts_as_binary(&file) {
        return binary::show(&file);
    }
    let at = |start: Position| Window::read(&file, start.offset, limit).map(|it| (start, it));
    let (mut start, window) = match (&cursor, offset.unwrap_or(1)) {
        (Some(cursor), _) => at(cursor.position_in(&file)?)?,
        (None, count @ ..0) => tail(&mut file, count.unsigned_abs(), limit)?,
        (None, 0 | 1) => at(file.start())?,
        (None, line) => at(line_start(&file, line)?)?,
    };
    let numbers = numbers == Some(true);
    if numbers && start.line < 1 {
        start = file.position(start.offset)?;
    }
    Ok(Content::text(page(&file, start, &window, limit, numbers)?))
}

/// Some formats have few NULs or none, but a known signature and then bytes that aren't text.
fn starts_as_binary(file: &File) -> bool {
    let (_, undecoded) = file.format.decode_to_show(&file.head[..file.head.len().min(16)]);
    undecoded >= 3 && !file.is_gzipped() && binary::is_known(&file.head)
}

fn line_start(file: &File, line: i64) -> Result<Position> {
    let Some(start) = file.forward_to(file.start(), line)? else {
        let last = file.end()?.line - 1;
        bail!("`offset` {line} is past the end: {} ends at line {last}.", file.path);
    };
    Ok(start)
}

fn tail(file: &mut File, count: u64, limit: usize) -> Result<(Position, Window)> {
    let start = file.tail(count)?;
    let window = Window::read(file, start.offset, limit)?;
    if window.bytes.len() < MAX_BYTES || window.lone_crs <= count {
        return Ok((start, window));
    }
    // Lone CRs that aren't a progress bar's would keep the end out of view, so they count as lines.
    file.format.has_cr_endings = true;
    let start = Position { line: -(count as i64), ..file.tail(count)? };
    file.format.has_cr_endings = false;
    Ok((start, Window::read(file, start.offset, limit)?))
}

/// The text from `start`, what it leaves out, and how to go on.
fn page(
    file: &File,
    start: Position,
    window: &Window,
    limit: usize,
    numbers: bool,
) -> Result<String> {
    let format = file.format;
    let mut bytes = &window.bytes[..window.bytes.len().min(MAX_BYTES)];
    if format.count_lines(bytes) >= limit {
        bytes = &bytes[..format.line_ends(bytes).nth(limit - 1).unwrap_or(bytes.len())];
    }
    let is_last = |bytes: &[u8]| window.is_last && bytes.len() == window.bytes.len();
    let (text, undecoded) = loop {
        if !is_last(bytes) {
            bytes = &bytes[..format.whole_length(bytes)];
        }
        let (text, undecoded) = format.decode_to_show(bytes);
        let text = text::with_lf(text);
        let text = if numbers { numbered(&text, start.line) } else { text };
        let excess =
            (page::cost(&text) * 100 / MAX_COST).max(page::json_length(&text) * 100 / MAX_BYTES);
        if excess <= 100 {
            break (text, undecoded as u64);
        }
        bytes = &bytes[..bytes.len() * 98 / excess];
    };

    let (left_out, mut notes) = (window.left_out(bytes.len()), Vec::new());
    if undecoded > 0 {
        notes.push(format.undecoded_note(undecoded + left_out.nul_bytes));
    }
    if left_out.states > 0 {
        let states = page::count(left_out.states as usize, "earlier state");
        notes.push(format!("Left out {states} of progress bars, which `grep` can search."));
    }
    if !is_last(bytes) {
        let offset = start.offset + bytes.len() as u64 + left_out.bytes;
        let next = Position { offset, line: start.line + format.count_lines(bytes) as i64 };
        notes.push(stop_note(file, next, text.ends_with('\n'))?);
    } else if let Some(damage) = file.damage() {
        notes.push(format!("The gzip data is {damage}. This is as far as it can be read."));
    } else if text.is_empty() {
        notes.push(if start.line == 1 { "The file is empty." } else { "No more text." }.to_owned());
    }
    Ok(notes.iter().fold(text.into_owned(), |page, note| {
        let is_alone = page.is_empty() && is_last(bytes);
        page + if is_alone { "[" } else { "\n[" } + note + "]"
    }))
}

fn numbered(text: &str, first: i64) -> Cow<'static, str> {
    let lines = (first..).zip(text.split_inclusive('\n'));
    lines.map(|(number, line)| format!("{number}\t{line}")).collect::<String>().into()
}

fn stop_note(file: &File, next: Position, is_at_line: bool) -> Result<String> {
    Ok(format!(
        "Stopped {} line {}{}, at byte {} of {}. For more, pass cursor=\"{}\".",
        if is_at_line { "before" } else { "inside" },
        next.line.abs(),
        if next.line < 0 { " from the end" } else { "" },
        next.offset,
        file.length().map_or("the unpacked text".to_owned(), |length| length.to_string()),
        Cursor::write(file, next)?,
    ))
}
