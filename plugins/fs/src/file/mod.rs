//! An open file as the bytes of its text: unpacked if it is gzipped, and with LF ending its lines.

mod bookmark;
mod gzip;
mod lines;

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;

use encoding_rs::Encoding;
use toolcrib_sdk::bail;

pub use self::bookmark::Bookmark;
use self::gzip::Gzip;
pub use self::lines::Position;
use crate::disk::{self, Descriptor, ErrorCode};
use crate::text::Format;

/// How much is read at a time.
pub const BLOCK: usize = 64 * 1024;

pub type Outcome<T> = Result<T, Fault>;

pub enum Fault {
    Io(ErrorCode),
    Shrank,
    HoldsKey,
    Bomb,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let cause = match self {
            Self::Io(code) => disk::explain(*code),
            Self::Shrank => "it shrank while it was being read. Try again",
            Self::HoldsKey => "it holds a private key",
            Self::Bomb => gzip::BOMB,
        };
        write!(formatter, "Can't read the file: {cause}.")
    }
}

/// For the tools that change text. Since `cat` unpacks a file, its reader may not know it is packed.
pub fn refuse_gzip(path: &str, head: &[u8]) -> toolcrib_sdk::Result<()> {
    if head.starts_with(gzip::MAGIC) {
        bail!("{path} is gzipped, so its text can be read but not changed. Write another file.");
    }
    Ok(())
}

pub struct File<'a> {
    descriptor: Descriptor,
    pub path: &'a str,
    /// As stored.
    pub size: u64,
    /// The first block as stored, which is all of most files.
    pub head: Vec<u8>,
    pub format: Format,
    /// If so, `read` gives the bytes as stored.
    pub is_binary: bool,
    gzip: Option<RefCell<Gzip>>,
}

impl<'a> File<'a> {
    pub fn open(
        descriptor: Descriptor,
        path: &'a str,
        encoding: &'static Encoding,
    ) -> Outcome<Self> {
        let head = disk::read(&descriptor, 0, BLOCK).map_err(Fault::Io)?;
        let size = match head.len() {
            BLOCK => descriptor.stat().map_err(Fault::Io)?.size,
            length => length as u64,
        };
        let mut gzip = head.starts_with(gzip::MAGIC).then(Gzip::new);
        let unpacked = gzip.as_mut().map(|gzip| gzip.read(&descriptor, 0, BLOCK)).transpose()?;
        let start = unpacked.as_ref().unwrap_or(&head);
        let mut format = Format::of(start, encoding);
        let mut is_binary = format.is_binary(start);
        // A log that was emptied under its writer starts with a hole, so its end decides.
        if is_binary && size > BLOCK as u64 && head.iter().all(|&byte| byte == 0) {
            let end = disk::read(&descriptor, (size - BLOCK as u64) & !1, BLOCK);
            is_binary = format.is_binary(&end.map_err(Fault::Io)?);
        }
        format.has_cr_endings &= !is_binary;
        let gzip = gzip.filter(|_| !is_binary).map(RefCell::new);
        Ok(Self { descriptor, path, size, head, format, is_binary, gzip })
    }

    pub fn is_gzipped(&self) -> bool {
        self.gzip.is_some()
    }

    /// The length of the text's bytes. Gzip doesn't tell it beforehand.
    pub fn length(&self) -> Option<u64> {
        self.gzip.is_none().then_some(self.size)
    }

    /// What was wrong with the gzip data, if reading has come to that.
    pub fn damage(&self) -> Option<&'static str> {
        self.gzip.as_ref()?.borrow().damage
    }

    /// `length` bytes from `offset`, or fewer at the end.
    pub fn read(&self, offset: u64, length: usize) -> Outcome<Cow<'_, [u8]>> {
        if !self.format.has_cr_endings {
            return self.read_unchanged(offset, length);
        }
        // Whether the last CR is a lone one depends on what follows.
        let bytes = self.read_unchanged(offset, length + self.format.unit())?;
        let mut bytes = self.format.cr_to_lf(&bytes);
        bytes.truncate(length);
        Ok(bytes.into())
    }

    fn read_unchanged(&self, offset: u64, length: usize) -> Outcome<Cow<'_, [u8]>> {
        if let Some(gzip) = &self.gzip {
            return Ok(gzip.borrow_mut().read(&self.descriptor, offset, length)?.into());
        }
        let end = offset.saturating_add(length as u64).min(self.size);
        if offset >= end {
            return Ok(Cow::default());
        } else if end <= self.head.len() as u64 {
            return Ok(self.head[offset as usize..end as usize].into());
        }
        let length = (end - offset) as usize;
        let bytes = disk::read(&self.descriptor, offset, length).map_err(Fault::Io)?;
        if bytes.len() < length { Err(Fault::Shrank) } else { Ok(bytes.into()) }
    }
}
