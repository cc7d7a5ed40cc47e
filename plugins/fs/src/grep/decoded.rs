//! A file as a stream of UTF-8, which remembers why it fell short.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use encoding_rs::{Decoder, Encoding};

use crate::disk::Descriptor;

const BLOCK: u64 = 64 * 1024;

#[derive(Clone, Copy)]
pub enum Flaw {
    Binary,
    Undecodable,
    Unreadable,
    LongLine,
}

pub struct Decoded<'a> {
    file: Descriptor,
    offset: u64,
    has_ended: bool,
    decoder: Decoder,
    block: Cursor<Vec<u8>>,
    flaw: &'a Cell<Option<Flaw>>,
}

impl<'a> Decoded<'a> {
    pub fn new(
        file: Descriptor,
        encoding: &'static Encoding,
        flaw: &'a Cell<Option<Flaw>>,
    ) -> Self {
        let (decoder, block) = (encoding.new_decoder(), Cursor::default());
        Self { file, offset: 0, has_ended: false, decoder, block, flaw }
    }

    fn next_block(&mut self) -> Result<Vec<u8>, Flaw> {
        let (bytes, is_last) = self.file.read(BLOCK, self.offset).or(Err(Flaw::Unreadable))?;
        self.offset += bytes.len() as u64;
        self.has_ended = is_last;
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).ok_or(Flaw::Unreadable)?;
        let mut text = String::with_capacity(room);
        let (_, _, had_errors) = self.decoder.decode_to_string(&bytes, &mut text, is_last);
        if memchr::memchr(0, text.as_bytes()).is_some() {
            return Err(Flaw::Binary);
        }
        if had_errors {
            self.flaw.set(Some(Flaw::Undecodable));
        }
        Ok(text.into_bytes())
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 && !self.has_ended {
            match self.next_block() {
                Ok(block) => self.block = Cursor::new(block),
                Err(flaw) => {
                    self.flaw.set(Some(flaw));
                    self.has_ended = true;
                }
            }
        }
        self.block.read(buffer)
    }
}
