//! The account of the files that couldn't be searched in full.

use crate::file::Fault;
use crate::page::{self, Page};
use crate::walk::Skipped;

pub const MAX_LINE_BYTES: usize = 32 << 20;
/// A larger gzip file takes seconds, so it is searched only when it is asked for by name.
pub const MAX_GZIP_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    Binary,
    /// With the `encoding` to try.
    Utf16(&'static str),
    /// With the encoding that was used.
    Undecodable(&'static str),
    Unreadable,
    LongLine,
    HoldsKey,
    /// With what is wrong.
    BadGzip(&'static str),
    LargeGzip,
    Bomb,
}

impl From<Fault> for Flaw {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Io(_) | Fault::Shrank => Self::Unreadable,
            Fault::HoldsKey => Self::HoldsKey,
            Fault::Bomb => Self::Bomb,
        }
    }
}

#[derive(Default)]
pub struct Flaws(Vec<Group>);

struct Group {
    flaw: Flaw,
    files: Skipped,
    undecoded: u64,
}

impl Flaws {
    pub fn add(&mut self, flaw: Flaw, path: &str, undecoded: u64) {
        let index = self.0.iter().position(|group| group.flaw == flaw).unwrap_or_else(|| {
            self.0.push(Group { flaw, files: Skipped::default(), undecoded: 0 });
            self.0.len() - 1
        });
        self.0[index].files.add(path);
        self.0[index].undecoded += undecoded;
    }

    pub fn note(&self, page: &mut Page) {
        let parts: Vec<_> = self.0.iter().map(Group::describe).collect();
        if !parts.is_empty() {
            let files = page::count(self.0.iter().map(|group| group.files.count).sum(), "file");
            page.note(format!("Couldn't search {files} in full: {}.", parts.join("; ")));
        }
    }
}

impl Group {
    fn describe(&self) -> String {
        let reason = match self.flaw {
            Flaw::Binary => "binary".to_owned(),
            Flaw::Utf16(name) => format!("likely UTF-16, so pass encoding=\"{name}\""),
            Flaw::Undecodable(name) => {
                let bytes = page::count(self.undecoded.try_into().unwrap_or(usize::MAX), "byte");
                format!("with {bytes} not valid as {name} text, so pass `encoding`")
            }
            Flaw::Unreadable => "unreadable".to_owned(),
            Flaw::LongLine => format!("with a line over {} MiB", MAX_LINE_BYTES >> 20),
            Flaw::HoldsKey => "holding a private key".to_owned(),
            Flaw::BadGzip(damage) => format!("with gzip data that is {damage}"),
            Flaw::LargeGzip => {
                format!("gzipped and over {} MiB, so pass it as `path`", MAX_GZIP_BYTES >> 20)
            }
            Flaw::Bomb => "unpacking like a decompression bomb".to_owned(),
        };
        format!("{} {reason} ({})", self.files.count, self.files.examples())
    }
}
