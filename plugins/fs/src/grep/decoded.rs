//! A file as a stream of UTF-8, which remembers why it fell short.

use std::borrow::Cow;
use std::io::{self, Read};

use super::flaws::Flaw;
use crate::file::{BLOCK, File};

pub struct Decoded<'a> {
    file: &'a File<'a>,
    offset: u64,
    has_ended: bool,
    block: io::Take<io::Cursor<Cow<'a, [u8]>>>,
    pub undecoded: u64,
    /// What ended the stream early.
    pub flaw: Option<Flaw>,
}

impl<'a> Decoded<'a> {
    pub fn new(file: &'a File<'a>, offset: u64) -> Self {
        let block = io::Cursor::default().take(0);
        Self { file, offset, has_ended: false, block, undecoded: 0, flaw: None }
    }

    fn read_block(&mut self) -> Result<(), Flaw> {
        let (format, bytes) = (self.file.format, self.file.read(self.offset, BLOCK)?);
        self.has_ended = bytes.len() < BLOCK;
        let length = if self.has_ended { bytes.len() } else { format.whole_length(&bytes) };
        self.offset += length as u64;
        let (text, undecoded) = format.decode_to_show(&bytes[..length]);
        // An installer, for one, is a script and then an archive.
        if undecoded > 0 && format.is_binary(&bytes) && format.is_noise(&bytes) {
            return Err(Flaw::Binary);
        }
        self.undecoded += undecoded as u64;
        let length = text.len() as u64;
        let text = if let Cow::Owned(text) = text { text.into_bytes().into() } else { bytes };
        self.block = io::Cursor::new(text).take(length);
        Ok(())
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.limit() == 0 && !self.has_ended {
            self.flaw = self.read_block().err();
            self.has_ended |= self.flaw.is_some();
        }
        self.block.read(buffer)
    }
}
