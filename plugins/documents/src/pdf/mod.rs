//! PDF files: the text of each page, then its form fields and comments.

mod content;
mod fonts;
mod layout;
mod streams;

use std::mem::ManuallyDrop;

use hayro_syntax::object::{Array, Dict, Name, Object};
use hayro_syntax::page::Page;
use hayro_syntax::{LoadPdfError, Pdf};
use toolcrib_sdk::Content;

use self::content::Interpreter;
use self::fonts::Fonts;
use self::streams::text_string;
use crate::lines::Lines;
use crate::page::count;
use crate::paging::{self, Document, Request};
use crate::problem::{Problem, Result};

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
    /// The page's text, and whether it has an image.
    fn text(&mut self, index: usize) -> Result<(String, bool)> {
        let page = &self.pages[index];
        let (mut text, has_image) = Interpreter::read(page, &mut self.fonts)?;
        let annotations = page.raw().get::<Array>("Annots");
        for annotation in annotations.iter().flat_map(Array::filter_iter::<Dict>) {
            text.extend(describe(&annotation).map(|line| line + "\n"));
        }
        Ok((text, has_image))
    }

    /// A scan gets one answer, and not one for each page.
    fn check_for_text(&mut self) -> Result<()> {
        let mut is_scan = false;
        for index in 0..self.pages.len() {
            let (text, has_image) = self.text(index)?;
            if !text.is_empty() {
                return Ok(());
            }
            is_scan |= has_image;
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
        if part == 0 && self.is_cut_short {
            lines.push("[The end of this file is missing, so some text may be too.]");
        }
        lines.push(&format!("[Page {} of {}]", part + 1, self.pages.len()));
        let (text, has_image) = self.text(part)?;
        match text.strip_suffix('\n') {
            Some(text) => lines.push(text),
            None if has_image => {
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

/// A filled-in field or a comment.
fn describe(annotation: &Dict) -> Option<String> {
    let text = |dict: &Dict, key: &str| match dict.get::<Object>(key)? {
        Object::String(text) => Some(text_string(text.as_bytes())).filter(|it| !it.is_empty()),
        Object::Name(name) => Some(name.as_str().to_owned()),
        _ => None,
    };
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
