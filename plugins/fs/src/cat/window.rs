//! The bytes for one page, without progress bars' earlier states, and with runs of NULs cut to one.

use crate::file::{File, Outcome};
use crate::page::MAX_BYTES;
use crate::text::{Format, STATE_BYTES};

/// One read fills the window, though its end is used only to see what comes next.
const READ_BYTES: usize = MAX_BYTES + 2 * STATE_BYTES;
/// One page passes over no more than this.
const MAX_SKIPPED_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub struct Window {
    pub bytes: Vec<u8>,
    /// Whether the file ends where `bytes` do.
    pub is_last: bool,
    /// The lone CRs that are still in `bytes`.
    pub lone_crs: u64,
    /// What was left out, and before which of `bytes`.
    gaps: Vec<(usize, Gap)>,
}

#[derive(Clone, Copy, Default)]
pub struct Gap {
    pub bytes: u64,
    pub nul_bytes: u64,
    pub states: u64,
}

impl Gap {
    fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            nul_bytes: self.nul_bytes + other.nul_bytes,
            states: self.states + other.states,
        }
    }
}

impl Window {
    /// Reads from `start` until there is a page's worth, or `limit` lines.
    pub fn read(file: &File, start: u64, limit: usize) -> Outcome<Self> {
        let (mut window, mut offset, mut lines) = (Self::default(), start, 0);
        loop {
            let (block, length) = (file.read(offset, READ_BYTES)?, window.bytes.len());
            window.is_last = block.len() < READ_BYTES;
            let end = if window.is_last { block.len() } else { safe_end(file.format, &block) };
            offset += window.add(file.format, &block, end) as u64;
            if window.is_last || window.bytes.len() >= MAX_BYTES {
                return Ok(window);
            }
            lines += file.format.count_lines(&window.bytes[length..]);
            if lines >= limit || offset - start > MAX_SKIPPED_BYTES {
                return Ok(window);
            }
        }
    }

    /// All that was left out of a page that shows the first `length` bytes.
    pub fn left_out(&self, length: usize) -> Gap {
        // A gap at the page's end belongs to the next page, if that has anything to show.
        let end = length + usize::from(length == 0 || length == self.bytes.len());
        let gaps = self.gaps.iter().take_while(|(at, _)| *at < end);
        gaps.fold(Gap::default(), |sum, (_, gap)| sum.plus(*gap))
    }

    /// Takes `block` at least up to `end`, and says how much it took.
    fn add(&mut self, format: Format, block: &[u8], end: usize) -> usize {
        let (unit, mut taken) = (format.unit(), 0);
        let next_mark = |from: usize| {
            let mut marks = format.find(&block[from.min(end)..end], *b"\r\0");
            marks.find(|at| {
                format.unit_at(block, from + at) == Some(0) || format.is_lone_cr(block, from + at)
            })
        };
        while let Some(at) = next_mark(taken) {
            let (before, at) = (&block[taken..taken + at], taken + at);
            taken = at + unit;
            if format.unit_at(block, at) == Some(0) {
                self.bytes.extend_from_slice(before);
                let run = block[at..].iter().take_while(|&&byte| byte == 0).count() & !(unit - 1);
                let last = self.bytes.len().saturating_sub(unit);
                let kept = if format.unit_at(&self.bytes, last) == Some(0) { 0 } else { unit };
                self.bytes.extend_from_slice(&block[at..at + kept]);
                let bytes = (run - kept) as u64;
                self.leave_out(Gap { bytes, nul_bytes: bytes, states: 0 });
                taken = at + run;
                continue;
            }
            let (lines, state) = before.split_at(format.line_ends(before).next_back().unwrap_or(0));
            if format.is_redrawn(state, &block[taken..]) {
                self.bytes.extend_from_slice(lines);
                let states = state.iter().any(u8::is_ascii_digit).into();
                self.leave_out(Gap { bytes: (state.len() + unit) as u64, nul_bytes: 0, states });
            } else {
                self.bytes.extend_from_slice(&block[at - before.len()..taken]);
                self.lone_crs += 1;
            }
        }
        self.bytes.extend_from_slice(&block[taken.min(end)..end]);
        taken.max(end)
    }

    fn leave_out(&mut self, gap: Gap) {
        match self.gaps.last_mut() {
            Some((at, last)) if *at == self.bytes.len() => *last = last.plus(gap),
            _ => self.gaps.push((self.bytes.len(), gap)),
        }
    }
}

/// Where to stop in a whole block so that no state is cut, and the one after it is in view.
fn safe_end(format: Format, block: &[u8]) -> usize {
    let last = format.find(&block[MAX_BYTES..MAX_BYTES + STATE_BYTES], *b"\r\n").next_back();
    MAX_BYTES + last.map_or(STATE_BYTES, |at| at + format.unit())
}
