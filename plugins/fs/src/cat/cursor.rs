//! A place to resume reading: `BYTE:LINE:CHECK`, and `:ENCODING` if that had to be given.

use std::hash::{DefaultHasher, Hasher};

use encoding_rs::UTF_8;
use toolcrib_sdk::{Result, bail};

use super::File;

pub struct Cursor<'a> {
    offset: u64,
    pub line: i64,
    check: &'a str,
    pub encoding: Option<&'a str>,
}

impl<'a> Cursor<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut parts = text.split(':');
        let mut parse = || {
            Some(Self {
                offset: parts.next()?.parse().ok()?,
                line: parts.next()?.parse().ok()?,
                check: parts.next()?,
                encoding: parts.next(),
            })
        };
        Ok(parse().ok_or("That `cursor` is not one that `cat` gave. For a line, pass `offset`.")?)
    }

    pub(super) fn write(file: &File, offset: u64, line: i64) -> Result<String> {
        let mut cursor = format!("{offset}:{line}:{}", check(file, offset)?);
        if file.format.bom_length == 0 && file.format.encoding != UTF_8 {
            cursor.extend([":", file.format.encoding.name()]);
        }
        Ok(cursor)
    }

    pub(super) fn offset_in(&self, file: &File) -> Result<u64> {
        if self.offset > file.size || check(file, self.offset)? != self.check {
            bail!(
                "That `cursor` is from another file, or {} has changed. Pass offset={} instead.",
                file.path,
                self.line
            );
        }
        Ok(self.offset)
    }
}

/// A digest of what comes just before: a log may grow, but text that has shifted is noticed.
fn check(file: &File, offset: u64) -> Result<String> {
    let length = offset.min(256);
    let mut hasher = DefaultHasher::new();
    hasher.write(&file.read(offset - length, length as usize)?);
    Ok(format!("{:04x}", hasher.finish() as u16))
}
