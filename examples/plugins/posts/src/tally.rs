//! Counting the posts that have each word, in bounded memory.

use compact_str::CompactString;
use foldhash::HashMap;

const MAX_WORDS: usize = 400_000;

struct Count {
    posts: u32,
    last_line: u64,
}

#[derive(Default)]
pub struct Tally {
    /// Short words are stored in the table itself, which spares a cache miss for each.
    counts: HashMap<CompactString, Count>,
    /// The most that any word's count has lost.
    pub undercount: u32,
}

impl Tally {
    pub fn add(&mut self, word: &str, line: u64) {
        if let Some(count) = self.counts.get_mut(word) {
            count.posts += u32::from(count.last_line != line);
            count.last_line = line;
        } else {
            if self.counts.len() == MAX_WORDS {
                self.forget_the_rarer_half();
            }
            self.counts.insert(word.into(), Count { posts: 1, last_line: line });
        }
    }

    fn forget_the_rarer_half(&mut self) {
        let mut posts: Vec<_> = self.counts.values().map(|count| count.posts).collect();
        let median = *posts.select_nth_unstable(MAX_WORDS / 2).1;
        self.counts.retain(|_, count| count.posts > median);
        self.undercount += median;
    }

    /// The commonest first, and ties in the order of their code points.
    pub fn ranked(self) -> impl Iterator<Item = (String, u32)> {
        let mut words: Vec<(String, u32)> =
            self.counts.into_iter().map(|(word, count)| (word.into(), count.posts)).collect();
        words.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        words.into_iter()
    }
}
