//! A place to resume reading: a bookmark, and `:ENCODING` if that had to be given.

use encoding_rs::UTF_8;
use toolcrib_sdk::{Result, bail};

use crate::file::{Bookmark, File, Position};

pub struct Cursor<'a> {
    pub bookmark: Bookmark,
    pub encoding: Option<&'a str>,
}

impl<'a> Cursor<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut fields = text.split(':');
        let bookmark = Bookmark::parse(&mut fields)
            .ok_or("That `cursor` is not one that `cat` gave. For a line, pass `offset`.")?;
        Ok(Self { bookmark, encoding: fields.next() })
    }

    pub fn write(file: &File, position: Position) -> Result<String> {
        let mut cursor = Bookmark::new(file, position)?.to_string();
        if file.format.bom_length == 0 && file.format.encoding != UTF_8 {
            cursor.extend([":", file.format.encoding.name()]);
        }
        Ok(cursor)
    }

    pub fn position_in(&self, file: &File) -> Result<Position> {
        let Some(position) = self.bookmark.find(file)? else {
            bail!(
                "That `cursor` is from another file, or {} has changed there. \
                 Pass `offset` instead; it was at offset={}.",
                file.path,
                self.bookmark.position.line
            );
        };
        Ok(position)
    }
}
