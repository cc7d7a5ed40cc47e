//! One page of what a walk finds, and the cursor that leads to the next.
//!
//! A cursor names the next entry, so a page neither repeats the work of those before it nor shifts
//! when their files change.

use std::ops::ControlFlow;

use toolcrib_sdk::Result;

use crate::file::Bookmark;
use crate::page::Page;
use crate::text;

/// Written as `@PATH`, or `BOOKMARK@PATH` inside a file.
pub struct Cursor {
    /// From where the walk began.
    pub path: String,
    pub bookmark: Option<Bookmark>,
}

impl Cursor {
    pub fn parse(argument: Option<&str>) -> Result<Option<Self>> {
        let parse = |text: &str| {
            let (bookmark, path) = text.split_once('@')?;
            let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?.into_owned();
            let bookmark = match bookmark {
                "" => None,
                _ => Some(
                    Bookmark::parse(&mut bookmark.split(':')).filter(|it| it.position.line > 0)?,
                ),
            };
            Some(Self { path, bookmark })
        };
        let wrong = "That `cursor` is not one that this tool gave. Omit it for the first page.";
        Ok(text::given(argument).map(|text| parse(text).ok_or(wrong)).transpose()?)
    }

    /// As an argument, with nothing in it that a model might copy wrongly.
    pub fn to_argument(&self) -> String {
        let bookmark = self.bookmark.as_ref().map(Bookmark::to_string).unwrap_or_default();
        let mut text = format!("cursor=\"{bookmark}@");
        for letter in self.path.chars() {
            if letter.is_alphanumeric() || "/.-_".contains(letter) {
                text.push(letter);
            } else {
                text.extend(letter.to_string().bytes().map(percent_encoding::percent_encode_byte));
            }
        }
        text + "\""
    }
}

pub struct Listing {
    pub page: Page,
    /// Items skipped or shown.
    pub seen: usize,
    /// How many to skip.
    pub offset: usize,
    pub is_resumed: bool,
    /// Set once the page is full.
    pub next: Option<Cursor>,
    max_items: usize,
}

impl Listing {
    pub fn new(max_items: usize, offset: Option<usize>, cursor: Option<&Cursor>) -> Self {
        let (offset, is_resumed) =
            (offset.filter(|_| cursor.is_none()).unwrap_or(0), cursor.is_some());
        Self { page: Page::default(), seen: 0, offset, is_resumed, next: None, max_items }
    }

    pub fn has_room(&self) -> bool {
        self.seen - self.offset < self.max_items
    }

    /// Adds the line for the entry at `path`, or ends the page before it.
    pub fn add(&mut self, path: &str, line: impl FnOnce() -> String) -> ControlFlow<()> {
        if self.seen >= self.offset && !(self.has_room() && self.page.push(&line())) {
            self.next = Some(Cursor { path: path.to_owned(), bookmark: None });
            return ControlFlow::Break(());
        }
        self.seen += 1;
        ControlFlow::Continue(())
    }
}
