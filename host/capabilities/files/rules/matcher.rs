//! Matches many patterns against a path, one name at a time.

use crate::capabilities::files::pattern::{Part, Pattern};

/// A pattern that has matched the last few names of a path, and may match the next one too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Progress {
    pub rule: usize,
    parts_matched: usize,
}

pub struct Matcher {
    patterns: Vec<Pattern>,
    /// For each byte, the unanchored patterns whose first name may end in it, each with the byte
    /// that the name must start with. This rules out nearly all of them without a comparison.
    by_last_byte: Vec<Vec<(Option<u8>, usize)>>,
    /// The unanchored patterns whose first name may end in any byte.
    by_any_byte: Vec<(Option<u8>, usize)>,
}

impl Matcher {
    pub fn new(patterns: Vec<Pattern>) -> Self {
        let (mut by_last_byte, mut by_any_byte) = (vec![Vec::new(); 256], Vec::new());
        for (rule, pattern) in patterns.iter().enumerate().filter(|(_, it)| !it.is_anchored) {
            match pattern.parts[0].outer_bytes() {
                [first, Some(last)] => by_last_byte[usize::from(last)].push((first, rule)),
                [first, None] => by_any_byte.push((first, rule)),
            }
        }
        Self { patterns, by_last_byte, by_any_byte }
    }

    /// The anchored patterns, before any name has been matched.
    pub fn start(&self) -> Vec<Progress> {
        let patterns = self.patterns.iter().enumerate();
        let anchored = patterns.filter(|(_, it)| it.is_anchored && !it.parts.is_empty());
        anchored.map(|(rule, _)| Progress { rule, parts_matched: 0 }).collect()
    }

    /// Matches one more name. Calls `matched` with each pattern that ends at this name, and returns
    /// those that go on.
    pub fn advance(
        &self,
        progress: &[Progress],
        folded: &str,
        mut matched: impl FnMut(usize),
    ) -> Vec<Progress> {
        let (first, last) = (folded.bytes().next(), folded.bytes().last().unwrap_or_default());
        let unanchored = self.by_last_byte[usize::from(last)].iter().chain(&self.by_any_byte);
        let starting = unanchored.filter(|(start, _)| start.or(first) == first);
        let starting = starting.map(|&(_, rule)| Progress { rule, parts_matched: 0 });
        let mut next = Vec::new();
        for current in progress.iter().copied().chain(starting) {
            let Progress { rule, mut parts_matched } = current;
            let parts = &self.patterns[rule].parts;
            // `**` may take this name, or leave it to the part that follows.
            if let Part::AnyNames = parts[parts_matched] {
                next.push(current);
                parts_matched += 1;
            }
            match parts[parts_matched].matches(folded) {
                true if parts_matched + 1 == parts.len() => matched(rule),
                true => next.push(Progress { rule, parts_matched: parts_matched + 1 }),
                false => {}
            }
        }
        next
    }
}
