//! Finding `old`, and saying where to look when it is ambiguous or absent.

use std::collections::VecDeque;

use memchr::memmem;
use toolcrib_sdk::bail;

use super::count_newlines;
use crate::page;

const MAX_LINES_SHOWN: usize = 20;
pub const MAX_OCCURRENCES: usize = 1_000_000;

/// Where each occurrence to replace starts.
pub fn matches(text: &str, old: &str, new: &str, all: bool) -> Result<Vec<usize>, String> {
    if old.is_empty() {
        bail!("`old` is empty. Give the text to replace, or create a file with `write`.");
    }
    if old == new {
        bail!(
            "`old` and `new` are the same, line endings aside, so there is nothing to change. To change a file's line endings, use `write` with convert=true."
        );
    }
    let found = memmem::find_iter(text.as_bytes(), old);
    let mut starts: Vec<_> = found.take(MAX_OCCURRENCES + 1).collect();
    match starts[..] {
        [] => bail!("`old` is not in the file; nothing was changed.{}", nearest(text, old)),
        // A second occurrence may overlap the first.
        [first] if !all => {
            let overlapping = memmem::find(&text.as_bytes()[first + 1..], old.as_bytes());
            starts.extend(overlapping.map(|at| first + 1 + at));
        }
        _ if starts.len() > MAX_OCCURRENCES => bail!("`old` occurs over {MAX_OCCURRENCES} times."),
        _ => {}
    }
    if all || starts.len() == 1 {
        return Ok(starts);
    }
    let line_of = |&start: &usize| (count_newlines(&text[..start]) + 1).to_string();
    let lines: Vec<_> = starts.iter().take(MAX_LINES_SHOWN).map(line_of).collect();
    bail!(
        "`old` occurs {} times, at lines {}{}; nothing was changed. \
         Add nearby text to single one out, or pass all=true.",
        starts.len(),
        lines.join(", "),
        if starts.len() > lines.len() { ", …" } else { "" }
    )
}

/// Shows the run of lines that shares the most pairs of letters with `old`, spaces aside.
fn nearest(text: &str, old: &str) -> String {
    let mut in_old = vec![false; 1 << 16];
    let old_size = old.lines().flat_map(pairs).map(|pair| in_old[pair] = true).count();
    let height = old.lines().count();
    let mut window = VecDeque::new();
    let (mut shared, mut size) = (0, 0);
    let mut best = (0.0, 0);
    for (index, line) in text.lines().enumerate() {
        let counts = pairs(line)
            .fold((0, 0), |(shared, size), pair| (shared + usize::from(in_old[pair]), size + 1));
        window.push_back(counts);
        let left = if window.len() > height { window.pop_front() } else { None };
        let left = left.unwrap_or_default();
        (shared, size) = (shared + counts.0 - left.0, size + counts.1 - left.1);
        let score = shared.min(old_size) as f32 / (size + old_size) as f32;
        if score > best.0 {
            best = (score, index + 1 - window.len());
        }
    }
    if best.0 == 0.0 {
        return String::new();
    }
    let lines = text.lines().skip(best.1).take(height);
    let visible: String = lines.clone().flat_map(str::split_whitespace).collect();
    let cause = match visible.contains(&old.split_whitespace().collect::<String>()) {
        true => " Only white space differs: tabs, spaces or line breaks.",
        false => "",
    };
    let lines: Vec<_> = lines.take(MAX_LINES_SHOWN).map(|line| page::clip(line, 0)).collect();
    format!("{cause} The nearest text is at line {}:\n{}", best.1 + 1, lines.join("\n"))
}

fn pairs(line: &str) -> impl Iterator<Item = usize> {
    let letters = line.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let letters = letters.map(|byte| usize::from(byte.to_ascii_lowercase()));
    letters.clone().zip(letters.skip(1)).map(|(first, second)| first << 8 | second)
}
