//! A change as a unified diff. The places are known, so nothing needs to be compared.

use std::ops::Range;

use super::{Change, count_newlines};
use crate::page::{self, Page};

const CONTEXT: usize = 2;

pub(super) fn show(page: &mut Page, text: &str, changes: &[Change]) {
    let mut blocks = blocks(text, changes).peekable();
    let (mut line, mut counted_to, mut shift) = (1, 0, 0);
    while let Some(first) = blocks.next() {
        let start = lines_before(text, first.range.start, CONTEXT);
        line += count_newlines(&text[counted_to..start]);
        counted_to = start;
        // Each part of the hunk: its mark, its lines, and the byte to keep in view of the first.
        let mut parts = Vec::new();
        let mut shown_to = start;
        let mut next = Some(first);
        while let Some(Block { range, replacement, focus }) = next {
            parts.push((' ', text[shown_to..range.start].into(), 0));
            parts.push(('-', text[range.clone()].into(), focus));
            parts.push(('+', replacement, focus));
            shown_to = range.end;
            let reach = lines_after(text, shown_to, 2 * CONTEXT);
            next = blocks.next_if(|block| block.range.start <= reach && parts.len() < 10_000);
        }
        parts.push((' ', text[shown_to..lines_after(text, shown_to, CONTEXT)].into(), 0));
        let height = |without| -> usize {
            let side = parts.iter().filter(|(mark, ..)| *mark != without);
            side.map(|(_, lines, _)| lines.lines().count()).sum()
        };
        let (old, new) = (height('+'), height('-'));
        let new_line = line.saturating_add_signed(shift) - usize::from(new == 0);
        shift += new as isize - old as isize;
        let lines = parts.iter().flat_map(|(mark, lines, focus)| marked(*mark, lines, *focus));
        let header = format!("@@ -{line},{old} +{new_line},{new} @@");
        if !std::iter::once(header).chain(lines).all(|line| page.push(&line)) {
            return page.note("The rest of the diff is left out. See the file with `cat`.");
        }
    }
}

/// Whole lines, and what they become.
struct Block {
    range: Range<usize>,
    replacement: String,
    /// Where the change begins in the first line.
    focus: usize,
}

fn blocks(text: &str, changes: &[Change]) -> impl Iterator<Item = Block> {
    let mut changes = changes.iter().peekable();
    std::iter::from_fn(move || {
        let first = changes.peek()?.range.start;
        let start = lines_before(text, first, 0);
        let mut replacement = String::new();
        let (mut copied, mut end) = (start, first + 1);
        // An insertion at the very end belongs to the last line.
        while let Some(change) = changes.next_if(|it| it.range.start < end || end == text.len()) {
            let at = change.range.start;
            replacement.extend([&text[copied..at], &change.inserted]);
            copied = change.range.end;
            let ends_lines = |text: &str| text.is_empty() || text.ends_with('\n');
            if ends_lines(&text[start..copied]) && ends_lines(&replacement) {
                end = copied;
            } else if at == first || end <= copied {
                end = lines_after(text, copied, 1);
            }
        }
        replacement.push_str(&text[copied..end]);
        Some(Block { range: start..end, replacement, focus: first - start })
    })
}

fn marked(mark: char, lines: &str, focus: usize) -> impl Iterator<Item = String> {
    lines.split_inclusive('\n').enumerate().map(move |(index, line)| {
        let clipped = page::clip(line.trim_end_matches('\n'), if index == 0 { focus } else { 0 });
        let warning = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file" };
        format!("{mark}{clipped}{warning}")
    })
}

/// The start of the line that is `count` lines above the one with `offset`.
fn lines_before(text: &str, offset: usize, count: usize) -> usize {
    memchr::memrchr_iter(b'\n', &text.as_bytes()[..offset]).nth(count).map_or(0, |at| at + 1)
}

/// The end of `count` lines from `offset`.
fn lines_after(text: &str, offset: usize, count: usize) -> usize {
    let end = memchr::memchr_iter(b'\n', &text.as_bytes()[offset..]).nth(count - 1);
    end.map_or(text.len(), |at| offset + at + 1)
}
