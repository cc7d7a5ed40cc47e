//! A place to resume reading: `pPART:LINE:BYTE:NUMBER:VERSION`.
//!
//! `fs` tells it from a text file's cursor by the letter.

use std::fmt;

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// The page, sheet, slide or cell, from 0.
    pub part: usize,
    /// How many lines of that part come before.
    pub line: u64,
    /// How many bytes of that line come before.
    pub byte: usize,
    /// The line's number in the whole document, unless earlier parts were jumped over.
    pub number: Option<u64>,
    pub version: u16,
}

impl Cursor {
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.strip_prefix('p')?.split(':');
        Some(Self {
            part: fields.next()?.parse().ok()?,
            line: fields.next()?.parse::<u32>().ok()?.into(),
            byte: fields.next()?.parse().ok()?,
            number: Some(fields.next()?.parse::<u32>().ok()?.into()).filter(|&number| number > 0),
            version: u16::from_str_radix(fields.next()?, 16).ok()?,
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { part, line, byte, number, version } = self;
        write!(out, "p{part}:{line}:{byte}:{}:{version:04x}", number.unwrap_or(0))
    }
}
