//! Searching one file after another, until the page is full.

use std::ops::ControlFlow;

use encoding_rs::Encoding;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkMatch};

use super::Output;
use super::decoded::Decoded;
use super::flaws::{Flaw, Flaws, MAX_GZIP_BYTES};
use super::matches::Matches;
use crate::disk::{Descriptor, Io};
use crate::file::{Bookmark, File, Position};
use crate::listing::{Cursor, Listing};
use crate::{hidden, page, text};

pub struct Search {
    pub searcher: Searcher,
    pub matcher: RegexMatcher,
    pub encoding: &'static Encoding,
    pub output: Output,
    pub cursor: Option<Cursor>,
    pub listing: Listing,
    pub flaws: Flaws,
    /// The files that the host hid for what they hold.
    pub hidden: u32,
    /// The matches that were counted.
    pub total: usize,
}

impl Search {
    /// `path` is the one to show. `inner_path` is from the walk's start, and empty with no walk.
    pub fn file(&mut self, file: Io<Descriptor>, path: &str, inner_path: &str) -> ControlFlow<()> {
        if file.is_err()
            && let count @ 1.. = hidden::take_count()
        {
            self.hidden += count;
            return ControlFlow::Continue(());
        }
        let file =
            file.or(Err(Flaw::Unreadable)).and_then(|it| Ok(File::open(it, path, self.encoding)?));
        match file.and_then(|file| self.search(&file, inner_path)) {
            Ok(None) => {}
            Ok(Some((flaw, undecoded))) => self.flaws.add(flaw, path, undecoded),
            Err(flaw) => self.flaws.add(flaw, path, 0),
        }
        if self.listing.next.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Gives what kept a part of the file from being searched, with the count of undecoded bytes.
    fn search(&mut self, file: &File, inner_path: &str) -> Result<Option<(Flaw, u64)>, Flaw> {
        if file.is_binary {
            return Err(text::unmarked_utf16(&file.head).map_or(Flaw::Binary, Flaw::Utf16));
        } else if file.is_gzipped() && file.size > MAX_GZIP_BYTES && !inner_path.is_empty() {
            return Err(Flaw::LargeGzip);
        }
        let first = self.first_position(file, inner_path)?;
        let start = file.back(first, self.searcher.before_context() as u64)?;
        let mut text = Decoded::new(file, start.offset);
        let searched = if self.output == Output::Lines {
            let mut matches = Matches::new(
                &self.matcher,
                &mut self.listing,
                file.path,
                start.line - 1,
                first.line,
            );
            let searched = self.searcher.search_reader(&self.matcher, &mut text, &mut matches);
            if let Some(line) = matches.next_line {
                // With no bookmark, the next page starts this file again, and so skips nothing.
                let bookmark = file.forward_to(start, line).ok().flatten();
                let bookmark = bookmark.and_then(|position| Bookmark::new(file, position).ok());
                self.listing.next = Some(Cursor { path: inner_path.to_owned(), bookmark });
            }
            searched
        } else {
            let mut count = Count { matches: 0, wants_all: self.output == Output::Count };
            let searched = self.searcher.search_reader(&self.matcher, &mut text, &mut count);
            if count.matches > 0 {
                self.total += count.matches;
                let number =
                    if count.wants_all { format!(":{}", count.matches) } else { String::new() };
                _ = self
                    .listing
                    .add(inner_path, || page::one_line(file.path).into_owned() + &number);
            }
            searched
        };
        // The reader never fails, which leaves only the searcher's own limit.
        let flaw = searched.err().map(|_| Flaw::LongLine).or(text.flaw);
        let undecodable =
            (text.undecoded > 0).then(|| Flaw::Undecodable(file.format.encoding.name()));
        Ok(flaw.or(file.damage().map(Flaw::BadGzip)).or(undecodable).map(|it| (it, text.undecoded)))
    }

    /// Where the previous page stopped, if that was in this file.
    fn first_position(&mut self, file: &File, inner_path: &str) -> Result<Position, Flaw> {
        let cursor =
            self.cursor.take_if(|it| it.path == inner_path && self.output == Output::Lines);
        let Some(bookmark) = cursor.and_then(|it| it.bookmark) else { return Ok(file.start()) };
        Ok(bookmark.find(file)?.unwrap_or_else(|| {
            let path = page::one_line(file.path);
            self.listing
                .page
                .push(&format!("[{path} has changed, so it is searched from its start.]"));
            file.start()
        }))
    }
}

struct Count {
    matches: usize,
    wants_all: bool,
}

impl Sink for Count {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, _: &SinkMatch) -> std::io::Result<bool> {
        self.matches += 1;
        Ok(self.wants_all)
    }
}
