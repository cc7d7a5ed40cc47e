//! PDF files: the text of each page, then its form fields and comments.

mod content;
mod fonts;
mod layout;
mod streams;

use std::mem::ManuallyDrop;

use hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro_syntax::page::Page;
use hayro_syntax::{LoadPdfError, Pdf};
use toolcrib_sdk::Content;

use self::content::Interpreter;
use self::fonts::Fonts;
use self::streams::text_string;
use crate::lines::{Lines, may_continue_a_key};
use crate::page::count;
use crate::paging::{self, Document, Request};
use crate::problem::{Problem, Result};

/// A page that is mostly an image, with no more text than this, may be a scan with a stamp.
const MAX_STAMP_BYTES: usize = 200;
/// The longest private keys reach over this many page breaks.
const KEY_PAGES: usize = 2;

struct Pages<'a> {
    pages: &'a [Page<'a>],
    fonts: Fonts<'a>,
    /// The parser saves what it can of such a file, which mustn't pass for all of it.
    is_cut_short: bool,
}

pub fn read(bytes: Vec<u8>, request: &Request) -> Result<Vec<Content>> {
    let end = bytes.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
    let is_cut_short = memchr::memmem::find(&bytes[end.saturating_sub(4096)..], b"%%EOF").is_none();
    streams::check_object_streams(&bytes)?;
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Problem::Encrypted,
        LoadPdfError::Invalid => "no pages of a PDF were found in it".into(),
    })?;
    // The instance ends with the call, and freeing every page would only slow that.
    let pdf = ManuallyDrop::new(pdf);
    let mut document = Pages { pages: pdf.pages(), fonts: Fonts::default(), is_cut_short };
    if request.cursor.is_none() {
        document.check_for_text()?;
    }
    paging::read(&mut document, request)
}

impl Pages<'_> {
    /// The page's text, and the share of it that images cover.
    fn text(&mut self, index: usize) -> Result<(String, f64)> {
        let page = &self.pages[index];
        let (mut text, covered) = Interpreter::read(page, &mut self.fonts)?;
        let annotations = page.raw().get::<Array>("Annots");
        for annotation in annotations.iter().flat_map(Array::filter_iter::<Dict>) {
            let Some(line) = describe(&annotation).map(|line| line + "\n") else { continue };
            // Each button of a group has the group's name and value.
            let is_in_group = annotation.contains_key("AS") && !annotation.contains_key("T");
            if !(is_in_group && text.ends_with(&line)) {
                text += &line;
            }
        }
        Ok((text, covered))
    }

    /// A scan gets one answer, and not one for each page.
    fn check_for_text(&mut self) -> Result<()> {
        let mut is_scan = false;
        for index in 0..self.pages.len() {
            let (text, covered) = self.text(index)?;
            if !text.is_empty() {
                return Ok(());
            }
            is_scan |= covered > 0.0;
        }
        if self.is_cut_short {
            return Err("its end is missing".into());
        }
        let pages = count(self.pages.len(), "page");
        let cause = if is_scan { " It holds images, as a scan does, and needs OCR." } else { "" };
        Err(Problem::Described(format!("is a PDF of {pages} with no text.{cause}")))
    }
}

impl Document for Pages<'_> {
    fn parts(&self) -> (&'static str, usize) {
        ("page", self.pages.len())
    }

    fn write(&mut self, part: usize, lines: &mut Lines) -> Result<()> {
        let is_first = !lines.has_seen_text();
        if part == 0 && self.is_cut_short {
            lines.push("[The end of this file is missing, so some text may be too.]");
        }
        lines.push(&format!("[Page {} of {}]", part + 1, self.pages.len()));
        if lines.is_full() {
            return Ok(());
        }
        let (text, covered) = self.text(part)?;
        if is_first && may_continue_a_key(&text) {
            for earlier in part.saturating_sub(KEY_PAGES)..part {
                lines.watch(&self.text(earlier)?.0);
            }
        }
        match text.strip_suffix('\n') {
            Some(text) if covered > 0.5 && text.len() <= MAX_STAMP_BYTES => {
                lines.push(text);
                lines.push("[Most of this page is an image, as in a scan. Text in it needs OCR.]");
            }
            Some(text) => lines.push(text),
            None if covered > 0.0 => {
                lines.push("[No text, only an image, as in a scan. It needs OCR.]")
            }
            None => lines.push("[No text.]"),
        }
        let unknown = text.matches(char::REPLACEMENT_CHARACTER).count();
        if unknown > 0 {
            let glyphs = count(unknown, "glyph");
            lines.push(&format!("[The PDF gives no text for {glyphs} here, shown as \u{fffd}.]"));
        }
        Ok(())
    }
}

/// A field's value, which is a list where several choices are made.
fn words(object: Object) -> Option<String> {
    let text = match object {
        Object::String(text) => text_string(text.as_bytes()),
        Object::Name(name) => name.as_str().to_owned(),
        Object::Array(list) => {
            let choices = list.iter::<object::String>().map(|it| text_string(it.as_bytes()));
            choices.collect::<Vec<_>>().join(", ")
        }
        _ => return None,
    };
    Some(text).filter(|it| !it.is_empty())
}

/// A filled-in field or a comment.
fn describe(annotation: &Dict) -> Option<String> {
    let text = |dict: &Dict, key: &str| words(dict.get(key)?);
    let inherited = |key| text(annotation, key).or_else(|| text(&annotation.get("Parent")?, key));
    match annotation.get::<Name>("Subtype")?.as_str() {
        "Widget" => {
            let name = inherited("TU").or_else(|| inherited("T"))?;
            Some(format!("[Field {name}: {}]", inherited("V")?))
        }
        "Link" | "Popup" => None,
        _ => Some(format!("[Comment: {}]", text(annotation, "Contents")?)),
    }
}
