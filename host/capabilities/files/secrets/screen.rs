//! Keeps private keys out of what is read from one open file.
//!
//! The start of the file is checked when it is opened. The rest is checked as it is read, so a key
//! in a huge log costs only the pages around it, and nobody waits for the whole log to be searched.

use std::fs::File;
use std::io;
use std::ops::Range;

use super::keys::{HEADER_BYTES, holds_key, is_key_file};
use super::suspects::is_secret_git_config;
use crate::capabilities::files::os;

const HEAD_BYTES: usize = 64 << 10;
/// A read that starts this close after a key's header may be inside the key.
const MAX_KEY_BYTES: u64 = 8 << 10;

pub struct Screen {
    /// A range that no key overlaps.
    clean: Range<u64>,
    /// The bytes that were checked on opening. Most readers ask for them next.
    head: Option<Vec<u8>>,
}

impl Screen {
    /// `None` if the file is a key, or has one near its start.
    pub fn open(file: &File, length: u64) -> io::Result<Option<Self>> {
        let expected = length.min(HEAD_BYTES as u64) as usize;
        let head = os::read(file, 0, expected + HEADER_BYTES)?;
        let clean = 0..head.len().min(expected) as u64;
        Ok((!is_key_file(&head) && !is_secret_git_config(&head) && !holds_key(&head))
            .then_some(Self { clean, head: Some(head) }))
    }

    /// For a call that may change the file before it reads it.
    pub fn forget_head(&mut self) {
        self.head = None;
    }

    /// Up to `length` bytes from `offset`, or `None` if a key overlaps them.
    pub fn read(&mut self, file: &File, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        if let Some(mut head) = self.head.take()
            && offset == 0
            && (length <= HEAD_BYTES || head.len() < HEAD_BYTES)
        {
            head.truncate(length);
            return Ok(Some(head));
        }
        let follows_on = (self.clean.start..=self.clean.end).contains(&offset);
        let before = if follows_on { 0 } else { offset.min(MAX_KEY_BYTES) as usize };
        let mut bytes = os::read(file, offset - before as u64, before + length + HEADER_BYTES)?;
        if holds_key(&bytes) {
            return Ok(None);
        }
        bytes.drain(..before.min(bytes.len()));
        bytes.truncate(length);
        let end = offset + bytes.len() as u64;
        self.clean =
            if follows_on { self.clean.start..end.max(self.clean.end) } else { offset..end };
        Ok(Some(bytes))
    }

    /// Whether no key overlaps `range`.
    pub fn is_clean(&mut self, file: &File, range: Range<u64>) -> io::Result<bool> {
        for offset in range.clone().step_by(HEAD_BYTES) {
            let length = (range.end - offset).min(HEAD_BYTES as u64) as usize;
            if self.read(file, offset, length)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
