//! One reply from a document, which reads only the parts that the reply needs.

use std::ops::Range;

use toolcrib_sdk::Content;

use crate::cursor::Cursor;
use crate::lines::Lines;
use crate::page::count;
use crate::problem::{Problem, Result};

pub struct Request<'a> {
    pub offset: i64,
    pub limit: usize,
    pub cursor: Option<&'a str>,
    pub numbers: bool,
    pub version: u16,
}

/// Text in parts that can be read apart from each other.
pub trait Document {
    /// What a part is called, and how many there are.
    fn parts(&self) -> (&'static str, usize);

    fn part_named(&self, _name: &str) -> Option<usize> {
        None
    }

    /// Gives the same lines each time. It may stop once `lines` is full.
    fn write(&mut self, part: usize, lines: &mut Lines) -> Result<()>;
}

pub fn read(document: &mut dyn Document, request: &Request) -> Result<Vec<Content>> {
    let (noun, total) = document.parts();
    let mut start = start(document, request)?;
    if request.numbers && start.number.is_none() {
        start.number = Some(count_lines(document, 0..start.part)? + start.line + 1);
    }
    let mut lines = Lines::new(start, request.limit, request.numbers);
    for part in start.part..total {
        (lines.at.part, lines.at.line) = (part, 0);
        document.write(part, &mut lines)?;
        if lines.has_met_key {
            let words = format!("holds a private key, so {noun} {} isn't shown.", part + 1);
            return Err(Problem::Refused(words));
        } else if lines.is_full() {
            break;
        }
    }
    let (is_full, skipped) = (lines.is_full(), start.line - lines.to_skip);
    let Lines { at, mut text, images, .. } = lines;
    if text.is_empty() && start.line > 0 {
        let words = format!(
            "has only {} from there: `offset` is past the end.",
            count(skipped as usize, "line")
        );
        return Err(Problem::Refused(words));
    } else if text.is_empty() {
        return Err(Problem::Described("has no text.".to_owned()));
    } else if is_full {
        let side = if at.byte > 0 { "inside" } else { "before" };
        let line = at.number.map_or("a line".to_owned(), |number| format!("line {number}"));
        let next = Cursor { version: request.version, ..at };
        let (place, jump) = match total {
            1 => Default::default(),
            _ => (
                format!(", in {noun} {} of {total}", at.part + 1),
                format!(" To jump, pass one such as cursor=\"{noun} {total}\"."),
            ),
        };
        text +=
            &format!("\n[Stopped {side} {line}{place}. For more, pass cursor=\"{next}\".{jump}]");
    }
    Ok([Content::text(text)].into_iter().chain(images).collect())
}

fn start(document: &mut dyn Document, request: &Request) -> Result<Cursor> {
    let (noun, total) = document.parts();
    let parts = match request.cursor.map(|text| (text, Cursor::parse(text))) {
        None => 0..total,
        Some((_, Some(cursor))) if cursor.version == request.version && cursor.part < total => {
            return Ok(cursor);
        }
        Some((_, Some(Cursor { part, number, .. }))) => {
            let instead = match number {
                Some(number) => format!("offset={number}"),
                None => format!("cursor=\"{noun} {}\"", part.saturating_add(1)),
            };
            let words = "has changed, or that `cursor` is from another file";
            return Err(Problem::Refused(format!("{words}. Pass {instead} instead.")));
        }
        Some((text, None)) => jump(document, text).map(|part| part..part + 1)?,
    };
    let mut wanted = request.offset.unsigned_abs();
    if request.offset > 0 {
        let number = (parts.start == 0).then_some(wanted);
        return Ok(Cursor { part: parts.start, line: wanted - 1, number, ..Cursor::default() });
    }
    for part in parts.clone().rev() {
        let length = count_lines(document, part..part + 1)?;
        if length >= wanted || part == parts.start {
            let line = length.saturating_sub(wanted);
            let number = (part == 0).then_some(line + 1);
            return Ok(Cursor { part, line, number, ..Cursor::default() });
        }
        wanted -= length;
    }
    Ok(Cursor::default())
}

/// The part that a cursor such as `page 12` or `sheet Sales` names.
fn jump(document: &dyn Document, text: &str) -> Result<usize> {
    let (noun, total) = document.parts();
    let rest =
        text.split_at_checked(noun.len()).filter(|(word, _)| word.eq_ignore_ascii_case(noun));
    let name = rest.map(|(_, name)| name.trim_start_matches([' ', ':', '=']));
    let numbered = name.and_then(|name| name.parse::<usize>().ok()?.checked_sub(1));
    let named =
        || document.part_named(name?).or(document.part_named(name?.trim_matches(['"', '\''])));
    let part = numbered.filter(|&part| part < total).or_else(named);
    part.or_else(|| document.part_named(text)).ok_or_else(|| {
        if total == 1 && noun == "part" {
            let words = "doesn't record where its pages end. For a line, pass `offset`.";
            return Problem::Refused(format!("has no place {text:?}: a Word file {words}"));
        }
        Problem::Refused(format!(
            "has {}, and no place {text:?}. Pass a `cursor` that `cat` gave, or one such as \
             \"{noun} 1\". For a line, pass `offset`.",
            count(total, noun)
        ))
    })
}

fn count_lines(document: &mut dyn Document, parts: Range<usize>) -> Result<u64> {
    let mut lines = Lines::discarding();
    for part in parts {
        document.write(part, &mut lines)?;
    }
    Ok(lines.at.line)
}
