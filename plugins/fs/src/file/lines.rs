//! Finding lines by their numbers, from either end.

use std::ops::Range;

use super::{BLOCK, File, Outcome, gzip};

#[derive(Clone, Copy)]
pub struct Position {
    pub offset: u64,
    /// From 1. If negative, it counts from the end.
    pub line: i64,
}

impl File<'_> {
    pub fn start(&self) -> Position {
        Position { offset: self.format.bom_length as u64, line: 1 }
    }

    /// The position of a byte, for which the lines before it are counted.
    pub fn position(&self, offset: u64) -> Outcome<Position> {
        Ok(Position { offset, line: 1 + self.count_lines(0..offset)?.0 })
    }

    /// The start of a later line. `None` if the file ends before it.
    pub fn forward_to(&self, from: Position, line: i64) -> Outcome<Option<Position>> {
        let (mut offset, mut left) = (from.offset, (line - from.line).max(0));
        while left > 0 {
            let block = self.read(offset, BLOCK)?;
            if block.is_empty() {
                return Ok(None);
            }
            let count = left.min(self.format.count_lines(&block) as i64);
            left -= count;
            let end = (left == 0).then(|| self.format.line_ends(&block).nth(count as usize - 1));
            offset += end.flatten().unwrap_or(block.len()) as u64;
        }
        Ok((!self.read(offset, 1)?.is_empty()).then_some(Position { offset, line }))
    }

    /// The start of the line that is `count` before `from`, or else of the file.
    pub fn back(&self, from: Position, count: u64) -> Outcome<Position> {
        if count == 0 {
            return Ok(from);
        }
        let mut left = count;
        for index in (0..from.offset.div_ceil(BLOCK as u64)).rev() {
            let offset = index * BLOCK as u64;
            // The last byte may be the end of the line before.
            let block = self.read(offset, (from.offset - 1 - offset).min(BLOCK as u64) as usize)?;
            for end in self.format.line_ends(&block).rev() {
                left -= 1;
                if left == 0 {
                    let line = from.line - count as i64;
                    return Ok(Position { offset: offset + end as u64, line });
                }
            }
        }
        Ok(self.start())
    }

    /// The start of the last `count` lines.
    pub fn tail(&self, count: u64) -> Outcome<Position> {
        if let Some(offset) = self.length() {
            return self.back(Position { offset, line: 0 }, count);
        }
        let end = self.end()?;
        let kept = end.offset.saturating_sub(gzip::KEPT_BYTES as u64) & !1;
        if self.count_lines(kept..end.offset)?.0.unsigned_abs() > count {
            return self.back(end, count);
        }
        let line = end.line.saturating_sub_unsigned(count).max(1);
        Ok(self.forward_to(self.start(), line)?.unwrap_or(self.start()))
    }

    /// Where a line after the last would start. This reads the whole file.
    pub fn end(&self) -> Outcome<Position> {
        let (count, offset) = self.count_lines(0..u64::MAX)?;
        let last = self.read(offset.saturating_sub(self.format.unit() as u64), 2)?;
        Ok(Position { offset, line: count + 1 + i64::from(*last != *self.format.newline()) })
    }

    /// The number of line feeds in `range`, and where the range or the file ended.
    fn count_lines(&self, Range { start: mut offset, end }: Range<u64>) -> Outcome<(i64, u64)> {
        let mut count = 0;
        loop {
            let block = self.read(offset, (end - offset).min(BLOCK as u64) as usize)?;
            if block.is_empty() {
                return Ok((count, offset));
            }
            count += self.format.count_lines(&block) as i64;
            offset += block.len() as u64;
        }
    }
}
