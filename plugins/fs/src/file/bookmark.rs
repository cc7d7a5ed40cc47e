//! A place in a file that can be found again after the file has changed.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use super::{BLOCK, File, Outcome, Position};

/// How much of the text on each side is digested.
const BEFORE_BYTES: u64 = 256;
const AFTER_BYTES: usize = 128;

/// Written as `BYTE:LINE:REST:DIGESTS`.
pub struct Bookmark {
    pub position: Position,
    /// The distance to the end. In a gzip file, only as far as was digested.
    rest: u64,
    before: u32,
    after: u32,
}

impl Bookmark {
    pub fn new(file: &File, position: Position) -> Outcome<Self> {
        let before = digest_before(file, position.offset)?;
        let after = file.read(position.offset, AFTER_BYTES)?;
        let rest = file.length().map_or(after.len() as u64, |length| length - position.offset);
        Ok(Self { position, rest, before, after: digest(&after) })
    }

    /// Takes its four fields from `fields`.
    pub fn parse<'a>(fields: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        // No file is longer, and sums of these can't overflow.
        let mut number =
            || fields.next()?.parse::<i64>().ok().filter(|it| it.unsigned_abs() < 1 << 60);
        let position = Position { offset: number()?.try_into().ok()?, line: number()? };
        let rest = number()?.try_into().ok()?;
        let digests = u64::from_str_radix(fields.next()?, 16).ok()?;
        Some(Self { position, rest, before: (digests >> 32) as u32, after: digests as u32 })
    }

    /// Where the place is now. `None` if the text on both sides has changed or is ambiguous.
    pub fn find(&self, file: &File) -> Outcome<Option<Position>> {
        let is_in_place = digest_before(file, self.position.offset)? == self.before;
        let has_shrunk = file.length().is_some_and(|it| it < self.position.offset + self.rest);
        // Among lines that are all alike, a deletion would pass for no change.
        if is_in_place && !has_shrunk {
            return Ok(Some(self.position));
        }
        // An edit of what was already read keeps the distance to the end.
        let shifted = file.length().and_then(|length| length.checked_sub(self.rest));
        let offset = match shifted.filter(|&offset| offset >= file.start().offset) {
            Some(offset) if self.is_before(&file.read(offset, AFTER_BYTES)?) => Some(offset),
            _ if is_in_place => return Ok(Some(self.position)),
            _ => self.search(file)?,
        };
        offset.map(|offset| file.position(offset)).transpose()
    }

    /// Whether `bytes` start with what followed the place.
    fn is_before(&self, bytes: &[u8]) -> bool {
        let length = self.rest.min(AFTER_BYTES as u64) as usize;
        bytes.get(..length).is_some_and(|bytes| digest(bytes) == self.after)
    }

    /// The one line that starts with what followed the place.
    fn search(&self, file: &File) -> Outcome<Option<u64>> {
        let (mut offset, mut found) = (file.start().offset, None);
        loop {
            let block = file.read(offset, BLOCK + AFTER_BYTES)?;
            let first = (offset == file.start().offset).then_some(0);
            let starts =
                first.into_iter().chain(file.format.line_ends(&block[..block.len().min(BLOCK)]));
            for start in starts.filter(|&start| self.is_before(&block[start..])) {
                if found.replace(offset + start as u64).is_some() {
                    return Ok(None);
                }
            }
            if block.len() <= BLOCK {
                return Ok(found);
            }
            offset += BLOCK as u64;
        }
    }
}

impl fmt::Display for Bookmark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { position: Position { offset, line }, rest, before, after } = self;
        write!(formatter, "{offset}:{line}:{rest}:{before:x}{after:08x}")
    }
}

fn digest_before(file: &File, offset: u64) -> Outcome<u32> {
    let length = offset.min(BEFORE_BYTES);
    Ok(digest(&file.read(offset - length, length as usize)?))
}

fn digest(bytes: &[u8]) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish() as u32
}
